package flags

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// CancelOnInterrupt makes Ctrl-C cancel ctx. A second Ctrl-C ends the process.
func CancelOnInterrupt(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
