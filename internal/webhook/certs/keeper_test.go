package certs

import (
	"bytes"
	"errors"
	"log/slog"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestOnlyAFailureThatLastsIsAWarning(t *testing.T) {
	var log bytes.Buffer
	failures := failureLog{log: slog.New(slog.NewTextHandler(&log, nil))}
	conflict := errors.New("conflict")
	now := time.Now()
	for _, err := range []error{conflict, nil, conflict, conflict, conflict, conflict, nil, conflict} {
		failures.record(err, now)
		now = now.Add(warnAfter / 2)
	}
	if got := strings.Join(regexp.MustCompile("INFO|WARN").FindAllString(log.String(), -1), " "); got != "INFO INFO WARN INFO" {
		t.Errorf("got:\n%s", &log)
	}
}
