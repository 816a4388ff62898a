package flags

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/machinestate/machinestate/internal/source"
)

// Run does a verb's work on the input, and records its outcome. Ctrl-C cancels the work, so that it can end in order.
func Run[Options any, Result interface{ GetOutcome() source.Outcome }](ctx context.Context, g *Globals, input *Input,
	work func(context.Context, *source.Env, Options) (Result, error), options Options) (result Result, err error) {
	env, err := input.Env(ctx, g)
	if err != nil {
		return result, err
	}
	ctx, stop := CancelOnInterrupt(ctx)
	defer stop()
	if result, err = work(ctx, env, options); err == nil {
		g.SetOutcome(result.GetOutcome())
	}
	return result, err
}

// CancelOnInterrupt makes Ctrl-C, SIGTERM and the loss of the terminal cancel ctx. A second Ctrl-C ends the process.
func CancelOnInterrupt(ctx context.Context) (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	// To listen for it would undo nohup.
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
		// Both the shell and the system send one, and the second must not end the process.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(ctx, signals...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
