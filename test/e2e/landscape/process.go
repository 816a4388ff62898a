package landscape

import (
	"context"
	"io"
	"os/exec"
	"sync"
)

// runInBackground calls run in a goroutine. stop cancels its context, and waits for it to return.
func runInBackground(ctx context.Context, run func(context.Context) error) (stop func() error) {
	ctx, cancel := context.WithCancel(ctx)
	result := make(chan error, 1)
	go func() { result <- run(ctx) }()
	return sync.OnceValue(func() error {
		cancel()
		return <-result
	})
}

// program returns a function that runs a program until its context ends.
func program(path string, log io.Writer, args ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		cmd := exec.CommandContext(ctx, path, args...)
		cmd.Stdout = log
		cmd.Stderr = log
		// The programs in cmd exit when this pipe closes, which also happens if this process is killed.
		if _, err := cmd.StdinPipe(); err != nil {
			return err
		}
		return cmd.Run()
	}
}

// supervisor runs processes that a test can kill.
type supervisor struct {
	stopper
	// processes has the running instances, as keys.
	processes sync.Map
}

type process struct {
	name string
	kill context.CancelFunc
}

// supervise runs a process until Stop, and runs it again after restart.
func (s *supervisor) supervise(ctx context.Context, name string, run func(context.Context) error) {
	s.onStop(runInBackground(ctx, func(ctx context.Context) error {
		for ctx.Err() == nil {
			processCtx, kill := context.WithCancel(ctx)
			p := &process{name: name, kill: kill}
			s.processes.Store(p, nil)
			err := run(processCtx)
			s.processes.Delete(p)
			wasKilled := processCtx.Err() != nil
			kill()
			if !wasKilled {
				return err
			}
		}
		return nil
	}))
}

func (s *supervisor) restart(name string) {
	for key := range s.processes.Range {
		if p, _ := key.(*process); p.name == name {
			p.kill()
		}
	}
}
