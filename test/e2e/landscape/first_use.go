package landscape

import (
	"context"
	"log"
	"sync"
)

// OnFirstUse starts a test package's servers when a test first asks for them, so that a package with no chosen
// test starts none. If that fails, it ends the process. Call stop after the last test.
func OnFirstUse[T interface{ Stop() error }](start func(context.Context) (T, error)) (get func() T, stop func()) {
	stopStarted := func() error { return nil }
	get = sync.OnceValue(func() T {
		servers, err := start(context.Background())
		if err != nil {
			log.Fatalf("FAIL: %v", err)
		}
		stopStarted = servers.Stop
		return servers
	})
	return get, func() { _ = stopStarted() }
}
