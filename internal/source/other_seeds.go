package source

import (
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// OtherSeed is the result of a look for a shoot's machine-controller-manager in a seed that does not hold the shoot.
type OtherSeed struct {
	Name string
	// IsConfigured is true if a flag or a context names the seed.
	IsConfigured bool
	Runs         bool
	// Unread is the error of an object that could not be read there, and may be a running controller.
	Unread error
	// Err is why the seed tells nothing. FailsInSource says that this is a failure if the shoot has come from it.
	Err           error
	FailsInSource bool
}

// SeedsToSearch returns the seeds that must not run the shoot's controller, and whether the shoot is known to have come
// from them. configured lists the seeds that a flag or a context names.
func (q *Query) SeedsToSearch(s *inspect.Snapshot, configured func() []string) (seeds []string, isSource bool) {
	source := ""
	if q.SourceSeed != nil {
		source = q.SourceSeed(s)
	}
	switch {
	case source != "" && source != s.SeedName():
		return []string{source}, true
	case s.Stage().EmptiesSource():
		return []string{s.BoundTo()}, false
	case s.Stage().InDestination():
		// After the hand-over no object names the source seed, so any configured seed may be it.
		return slices.DeleteFunc(slices.Sorted(slices.Values(configured())), func(seed string) bool { return seed == s.SeedName() }), false
	default:
		return nil, false
	}
}

// AddOtherSeeds records what the looks in the seeds of SeedsToSearch have found.
func AddOtherSeeds(s *inspect.Snapshot, found []OtherSeed, isSource bool) {
	if len(found) == 0 && s.Stage().InDestination() {
		Skip(s, "no other seed was read; an export names the source seed (--against)", inspect.InputOtherSeeds)
	}
	for _, seed := range found {
		switch {
		case seed.Unread != nil:
			Fail(s, fmt.Errorf("machine-controller-manager may run in %s: %w", seed.Name, seed.Unread), inspect.InputOtherSeeds)
		case seed.Runs:
			s.ControllersElsewhere = append(s.ControllersElsewhere, seed.Name)
		case seed.Err != nil && seed.FailsInSource && isSource:
			Fail(s, fmt.Errorf("machine-controller-manager may still run in the source seed: %w", seed.Err), inspect.InputOtherSeeds)
		case seed.Err != nil:
			Skip(s, seed.Err.Error(), inspect.InputOtherSeeds)
		}
	}
}
