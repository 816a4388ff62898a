package fakeapi

import (
	"testing"
	"time"

	"k8s.io/utils/clock"
	testingclock "k8s.io/utils/clock/testing"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/cluster"
	"github.com/machinestate/machinestate/test/fixture"
)

// Env returns what a verb reads the landscape through. Its clock starts at fixture.Now, and never waits.
func (l *Landscape) Env(t *testing.T, options kube.AccessOptions) *source.Env {
	t.Helper()
	access := l.Connect(t, options)
	return &source.Env{
		Loader: cluster.Loader{Access: access}, Access: access, Namespace: "garden-dev",
		Clock: steppingClock{testingclock.NewFakeClock(fixture.Now)},
	}
}

// steppingClock moves on to the end of each wait.
type steppingClock struct{ *testingclock.FakeClock }

func (c steppingClock) NewTimer(d time.Duration) clock.Timer {
	defer c.Step(d)
	return c.FakeClock.NewTimer(d)
}
