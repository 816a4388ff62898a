package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/source"
)

// verb is the flags of a command that runs an operation with options O and result R.
type verb[O, R any] interface {
	toOptions(g *globals, args []string) (O, error)
	// env reads the files or connects to the clusters.
	env(ctx context.Context, g *globals) (*source.Env, error)
	print(ctx context.Context, c *console, options O, result R) error
}

type operation[O, R any] = func(context.Context, *source.Env, O) (R, error)

// runVerb turns the flags into options, runs the operation and prints its result.
func runVerb[O any, R interface{ GetOutcome() source.Outcome }](g *globals, v verb[O, R], run operation[O, R]) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		options, err := v.toOptions(g, args)
		if err != nil {
			return err
		}
		env, err := v.env(cmd.Context(), g)
		if err != nil {
			return err
		}
		result, err := run(cmd.Context(), env, options)
		g.status.clear()
		if err != nil {
			return err
		}
		g.outcome = result.GetOutcome()
		return v.print(cmd.Context(), g.console, options, result)
	}
}

// interruptible is for an operation that has something to clean up or to report after Ctrl-C.
func interruptible[O, R any](run operation[O, R]) operation[O, R] {
	return func(ctx context.Context, env *source.Env, options O) (R, error) {
		ctx, stop := cancelOnInterrupt(ctx)
		defer stop()
		return run(ctx, env, options)
	}
}

// cancelOnInterrupt makes Ctrl-C cancel ctx. A second Ctrl-C ends the process.
func cancelOnInterrupt(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
