package source

import (
	"context"
	"time"

	"k8s.io/utils/clock"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Loader is a set of files, or a garden with its seeds. It is safe for concurrent use.
type Loader interface {
	// Snapshots returns the shoots that match, sorted. What cannot be read about a shoot is in its Gaps.
	Snapshots(ctx context.Context, query Query) ([]*inspect.Snapshot, error)
	// Destinations returns what is known about moving each of the shoots to the seed.
	Destinations(ctx context.Context, shoots []*inspect.Snapshot, seed string) []*inspect.Destination
	// SeedNames lists the seeds that can be read.
	SeedNames(ctx context.Context) []string
	// SeedShoots returns the names of the ManagedSeeds by their shoots.
	SeedShoots(ctx context.Context) (map[Key]string, error)
	// Surroundings returns what a dump of the shoots holds besides them.
	Surroundings(ctx context.Context, shoots []*inspect.Snapshot) *Surroundings
}

// Env is what a verb reads from.
type Env struct {
	Loader Loader
	// Access is nil if Loader reads files.
	Access *kube.Access
	// Namespace is the kubeconfig's, for a selection that names none.
	Namespace string
	Clock     clock.Clock
	// ServerTime, if set, tells the time in place of Clock, which then only paces the polls.
	ServerTime func() time.Time
	// AsOf, if set, is the time for judging ages and timeouts.
	AsOf time.Time
	// DumpTime, if set, returns when a shoot was dumped, or zero. That takes the place of Now for it.
	DumpTime func(*inspect.Snapshot) time.Time
	// Progress, if set, is told how many of the selected shoots have been read.
	Progress func(done, total int)
	// Invocation is repeated by the commands that are printed.
	Invocation advice.Invocation
	// ExportInFiles, if set, returns the path of a shoot's export among the files that Loader reads, or "".
	ExportInFiles func(*inspect.Snapshot) string

	pollsBegan time.Time
}

// ForPolls returns an Env that reports no progress, and whose AsOf moves on with the clock.
func (e *Env) ForPolls() *Env {
	polled := *e
	polled.Progress, polled.pollsBegan = nil, e.Clock.Now()
	return &polled
}

// InvocationFor returns the Invocation with what it has about that shoot.
func (e *Env) InvocationFor(s *inspect.Snapshot) advice.Invocation {
	in := e.Invocation
	if e.ExportInFiles != nil {
		in.ExportInFiles = e.ExportInFiles(s)
	}
	return in
}

// Advisor words the next steps for a shoot.
func (e *Env) Advisor(s *inspect.Snapshot) advice.Advisor { return e.InvocationFor(s).For(s) }

// Now is the time for judging ages and timeouts.
func (e *Env) Now() time.Time {
	switch {
	case !e.AsOf.IsZero() && !e.pollsBegan.IsZero():
		return e.AsOf.Add(e.Clock.Since(e.pollsBegan))
	case !e.AsOf.IsZero():
		return e.AsOf
	case e.ServerTime != nil:
		return e.ServerTime()
	default:
		return e.Clock.Now()
	}
}

// NowFor is Now for one shoot.
func (e *Env) NowFor(s *inspect.Snapshot) time.Time {
	if e.DumpTime != nil {
		if dumped := e.DumpTime(s); !dumped.IsZero() {
			return dumped
		}
	}
	return e.Now()
}

// TimeOfRead is the time for judging the timeouts of a shoot's objects. The Nodes of a fleet take minutes to read, and
// what was within its timeout before that must not look overdue afterwards.
func (e *Env) TimeOfRead(s *inspect.Snapshot) time.Time {
	if e.AsOf.IsZero() && e.ServerTime != nil && !s.ReadAt.IsZero() {
		return s.ReadAt
	}
	return e.NowFor(s)
}

// Stamp is the time for what is written. Later it is compared with the clusters' own times.
func (e *Env) Stamp() time.Time {
	if e.ServerTime != nil {
		return e.ServerTime()
	}
	return e.Now()
}
