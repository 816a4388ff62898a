package cloud

import (
	"context"
	"sync"
	"sync/atomic"
)

// gate blocks requests while it is held.
type gate struct {
	mutex sync.Mutex
	holds int
	// opened is closed when the requests that wait may go on.
	opened  chan struct{}
	waiting atomic.Int32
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

func (g *gate) isHeld() bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.holds > 0
}

// pass lets the requests through that wait now. Later ones wait again.
func (g *gate) pass() {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.holds > 0 {
		close(g.opened)
		g.opened = make(chan struct{})
	}
}

// wait blocks until the gate is open. It returns an error if ctx ends, so that a canceled request has no effect.
func (g *gate) wait(ctx context.Context) error {
	g.mutex.Lock()
	opened := g.opened
	g.mutex.Unlock()
	if opened != nil {
		g.waiting.Add(1)
		defer g.waiting.Add(-1)
		select {
		case <-opened:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
