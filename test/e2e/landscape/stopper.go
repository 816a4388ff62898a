package landscape

import (
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// stopper collects the functions that stop what a Landscape or a RunningShoot has started.
type stopper struct {
	stopMutex sync.Mutex
	stops     []func() error
}

func (s *stopper) onStop(stop func() error) {
	s.stopMutex.Lock()
	defer s.stopMutex.Unlock()
	s.stops = append(s.stops, stop)
}

// Stop stops all controllers and processes, in the reverse order of their start.
func (s *stopper) Stop() error {
	s.stopMutex.Lock()
	defer s.stopMutex.Unlock()
	var errs []error
	for _, stop := range slices.Backward(s.stops) {
		errs = append(errs, stop())
	}
	s.stops = nil
	return errors.Join(errs...)
}

// stopTogether is Stop for processes that do not depend on each other.
func (s *stopper) stopTogether() error {
	s.stopMutex.Lock()
	defer s.stopMutex.Unlock()
	var group errgroup.Group
	for _, stop := range s.stops {
		group.Go(stop)
	}
	s.stops = nil
	return group.Wait()
}
