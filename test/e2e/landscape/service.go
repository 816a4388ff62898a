package landscape

import (
	"context"
	"io"
	"net"
	"slices"
	"sync"
	"time"
)

// service simulates a Service. It spreads connections over the ready replicas and, like a real one,
// notices a change of readiness with a delay.
type service struct {
	listener net.Listener
	mutex    sync.Mutex
	ready    []*Replica
	next     int
}

const probePeriod = 500 * time.Millisecond

func newService(ctx context.Context) (*service, error) {
	listener, err := listen(ctx)
	if err != nil {
		return nil, err
	}
	s := &service{listener: listener}
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go s.forward(context.WithoutCancel(ctx), connection)
		}
	}()
	return s, nil
}

func (s *service) port() int {
	address, _ := s.listener.Addr().(*net.TCPAddr)
	return address.Port
}

// watch adds a replica that is ready, and removes it when its probe fails.
func (s *service) watch(replica *Replica) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.ready = append(s.ready, replica)
	go func() {
		for replica.Ready(context.Background()) == nil {
			time.Sleep(probePeriod)
		}
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.ready = slices.DeleteFunc(s.ready, func(r *Replica) bool { return r == replica })
	}()
}

func (s *service) pick() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.ready) == 0 {
		return ""
	}
	s.next++
	return s.ready[s.next%len(s.ready)].Address
}

func (s *service) forward(ctx context.Context, front net.Conn) {
	defer func() { _ = front.Close() }()
	address := s.pick()
	if address == "" {
		return
	}
	back, err := (&net.Dialer{}).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(back, front)
		_ = back.Close()
	}()
	_, _ = io.Copy(front, back)
}
