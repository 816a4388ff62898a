// Package webhook runs the webhook as a controller-runtime manager, with its handlers, limits and metrics.
package webhook

import (
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"runtime/debug"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	crlog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/machinestate/machinestate/internal/kube"
)

// Main runs the webhook until SIGTERM or SIGINT, and returns the exit code.
func Main(args []string, stderr io.Writer) int {
	o := &options{}
	err := o.parse(args, stderr)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return 0
	case o.version:
		fmt.Println("webhook", kube.AgentVersion()) //nolint:forbidigo // The webhook has no other output.
		return 0
	case err != nil:
		_, _ = fmt.Fprintln(stderr, "error:", err)
		return 2
	}

	logger := setUpLogging(stderr)
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}
	if err := run(signals.SetupSignalHandler(), o, logger); err != nil {
		logger.Error("Cannot serve", "error", err)
		return 1
	}
	return 0
}

func setUpLogging(out io.Writer) *slog.Logger {
	// The level stays at Info. At higher verbosity, the libraries log requests and responses.
	handler := slog.NewJSONHandler(out, nil)
	crlog.SetLogger(logr.FromSlogHandler(handler))
	// client-go can quote response bodies, and those of the garden hold secrets.
	klog.SetLogger(logr.Discard())
	// net/http logs every connection that is closed before its handshake, such as a TCP probe.
	log.SetOutput(io.Discard)
	return slog.New(handler)
}
