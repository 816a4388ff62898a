package landscape

import (
	"context"
	"io"
	"net"
	"sync"
)

// endpoint is the advertised address of a shoot's API server. While it is not reachable it closes all
// connections, as a load balancer without a backend does.
type endpoint struct {
	listener net.Listener
	backend  string

	mutex sync.Mutex
	// down is closed while the endpoint is not reachable.
	down      chan struct{}
	reachable bool
}

func newEndpoint(ctx context.Context, backend string) (*endpoint, error) {
	listener, err := listen(ctx)
	if err != nil {
		return nil, err
	}
	e := &endpoint{listener: listener, backend: backend}
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go e.forward(ctx, connection)
		}
	}()
	return e, nil
}

// URL implements gardenlet.APIServer.
func (e *endpoint) URL() string { return "https://" + e.listener.Addr().String() }

// SetReachable implements gardenlet.APIServer.
func (e *endpoint) SetReachable(reachable bool) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if reachable == e.reachable {
		return
	}
	e.reachable = reachable
	if reachable {
		e.down = make(chan struct{})
	} else {
		close(e.down)
	}
}

// APIServerIsReachable reports whether the shoot's advertised address answers.
func (s *RunningShoot) APIServerIsReachable() bool {
	s.endpoint.mutex.Lock()
	defer s.endpoint.mutex.Unlock()
	return s.endpoint.reachable
}

func (e *endpoint) close() error {
	e.SetReachable(false)
	return e.listener.Close()
}

func (e *endpoint) forward(ctx context.Context, front net.Conn) {
	defer func() { _ = front.Close() }()
	e.mutex.Lock()
	reachable := e.reachable
	down := e.down
	e.mutex.Unlock()
	if !reachable {
		return
	}
	back, err := (&net.Dialer{}).DialContext(ctx, "tcp", e.backend)
	if err != nil {
		return
	}
	defer func() { _ = back.Close() }()

	ended := make(chan struct{}, 2)
	relay := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		ended <- struct{}{}
	}
	go relay(back, front)
	go relay(front, back)
	select {
	case <-ended:
	case <-down:
	}
}
