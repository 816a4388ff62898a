package webhook

import (
	"bytes"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/machinestate/machinestate/internal/probe"
)

func TestOnlyAProblemThatLastsIsLoggedAndOnce(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	p := &prober{guard: &Guard{Log: slog.New(slog.NewJSONHandler(&log, nil))}}
	refused, now := errors.New("connection refused"), time.Now()
	for i, step := range []struct {
		after   time.Duration
		problem error
		pause   time.Duration
		logged  string
	}{
		{0, refused, probeRetry, ""},
		{probeGrace / 2, nil, probe.Interval, ""},
		{probeGrace, refused, probeRetry, ""},
		{probeGrace, refused, probe.Interval, "connection refused"},
		{probeGrace, refused, probe.Interval, ""},
		{probeGrace, errors.New("no route"), probe.Interval, "no route"},
		{probeGrace, nil, probe.Interval, "succeeds again"},
	} {
		log.Reset()
		now = now.Add(step.after)
		pause := p.note(step.problem, step.problem == nil, now)
		if pause != step.pause || !strings.Contains(log.String(), step.logged) || (log.Len() == 0) != (step.logged == "") {
			t.Errorf("step %d: got a pause of %s, and the log %q", i, pause, &log)
		}
	}
}
