package landscape

import (
	"context"
	"fmt"
	"os"
	"sync"
)

// Servers is a Landscape, or embeds one.
type Servers interface {
	CheckWebhooks(ctx context.Context) error
	Stop() error
}

// OnFirstUse starts a test package's servers when a test first asks for them, so that a package with no chosen
// test starts none. If that fails, it ends the process. run is for TestMain: it runs the tests, checks what the
// webhooks have given away meanwhile, stops the servers, and returns the exit code.
func OnFirstUse[T Servers](start func(context.Context) (T, error)) (get func() T, run func(m interface{ Run() int }) int) {
	var started Servers
	get = sync.OnceValue(func() T {
		servers, err := start(context.Background())
		if err != nil {
			os.Exit(fail(err))
		}
		started = servers
		return servers
	})
	return get, func(m interface{ Run() int }) int {
		code := m.Run()
		if started == nil {
			return code
		}
		defer func() { _ = started.Stop() }()
		if err := started.CheckWebhooks(context.Background()); err != nil {
			return fail(err)
		}
		return code
	}
}

// fail reports an error and returns the exit code. Package log prints nothing once gardener-apiserver runs in this process.
func fail(err error) int {
	fmt.Fprintln(os.Stderr, "FAIL:", err)
	return 1
}
