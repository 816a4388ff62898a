package cloud

import (
	"context"
	"sync"
)

// gate blocks requests while it is held.
type gate struct {
	mutex sync.Mutex
	holds int
	// opened is closed when the last hold is released.
	opened chan struct{}
}

func (g *gate) hold() (release func()) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.holds == 0 {
		g.opened = make(chan struct{})
	}
	g.holds++
	return sync.OnceFunc(func() {
		g.mutex.Lock()
		defer g.mutex.Unlock()
		g.holds--
		if g.holds == 0 {
			close(g.opened)
		}
	})
}

// wait blocks until the gate is open. It returns an error if ctx ends, so that a canceled request has no effect.
func (g *gate) wait(ctx context.Context) error {
	g.mutex.Lock()
	opened := g.opened
	g.mutex.Unlock()
	if opened != nil {
		select {
		case <-opened:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
