package cluster

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// batch is a set of shoots that are read together, with one request per kind.
type batch struct {
	access *kube.Access
	// garden is nil if it cannot be reached.
	garden *kube.Client
	query  *source.Query
	// inputs is the table in inputs.go. A package variable would be an initialization cycle.
	inputs []input
	shoots []*inspect.Snapshot
	// undecoded has the selected shoots whose Shoot cannot be decoded. Nothing else is read about them.
	undecoded []*inspect.Snapshot
	// seed is set while the seed that holds these shoots is read.
	seed *kube.Seed
	// beganAt is the server's time before the seeds were read.
	beganAt time.Time
	// shootConnection is set if the connection to the only shoot's own cluster has been begun early.
	shootConnection *shootConnection
	// gaps guards what the shoots record as read or as a gap. Every other field of a Snapshot has one writer.
	gaps *sync.Mutex
}

func newBatch(seed *kube.Seed, shoots ...*inspect.Snapshot) *batch {
	return &batch{query: &source.Query{}, inputs: inputs(), shoots: shoots, seed: seed, gaps: &sync.Mutex{}}
}

// with returns a batch of some of the shoots.
func (b *batch) with(shoots ...*inspect.Snapshot) *batch {
	part := *b
	part.shoots = shoots
	return &part
}

// wanted returns the inputs to read from a place.
func (b *batch) wanted(from place) []input {
	return slices.DeleteFunc(slices.Clone(b.inputs), func(in input) bool {
		return in.from != from || (!b.requires(in) && b.tried(in) == nil)
	})
}

func (b *batch) requires(in input) bool { return in.always || b.query.Wants(in.name) }

// tried returns nil unless the input is optional.
func (b *batch) tried(in input) func(*inspect.Snapshot) bool {
	if in.tried == nil || b.requires(in) {
		return nil
	}
	return in.tried(b.query)
}

// read reads the wanted inputs of a place, one phase after another.
func (b *batch) read(ctx context.Context, from place, phases ...phase) {
	for _, current := range phases {
		var group sync.WaitGroup
		for _, in := range b.wanted(from) {
			inputPhase := mainPhase
			if in.phase != nil {
				inputPhase = in.phase(b.shoots)
			}
			if inputPhase == current {
				group.Go(func() { b.readInput(ctx, in) })
			}
		}
		group.Wait()
	}
}

func (b *batch) readInput(ctx context.Context, in input) {
	if picks := b.tried(in); picks != nil {
		b = b.with(slices.DeleteFunc(slices.Clone(b.shoots), func(s *inspect.Snapshot) bool { return !picks(s) })...)
	}
	var err error
	switch {
	case len(b.shoots) == 0:
	case in.read != nil:
		err = in.read(b, ctx)
	default:
		err = b.readKinds(ctx, in.name)
	}
	if err != nil {
		b.fail(err, in.name)
		return
	}
	b.markRead(in.name)
}

// markRead holds only for the shoots that have no gap of their own for the input.
func (b *batch) markRead(name inspect.Input) {
	b.gaps.Lock()
	defer b.gaps.Unlock()
	for _, s := range b.shoots {
		s.MarkRead(name)
	}
}

// fail records that an input could not be read.
func (b *batch) fail(err error, name inspect.Input) {
	tolerated := slices.ContainsFunc(b.inputs, func(in input) bool {
		return in.name == name && (b.tried(in) != nil || (in.tolerates != nil && in.tolerates(err)))
	})
	b.addGap(inspect.Gap{Input: name, Reason: err.Error(), Failed: !tolerated, Err: err})
}

// failEach gives each shoot the error that its own object has, if any.
func (b *batch) failEach(errs map[*inspect.Snapshot]error, name inspect.Input) {
	for s, err := range errs {
		b.with(s).fail(err, name)
	}
}

// skip records that an input was not looked for.
func (b *batch) skip(reason string, name inspect.Input) {
	b.addGap(inspect.Gap{Input: name, Reason: reason})
}

// skipPlace records that no input of a place was looked for.
func (b *batch) skipPlace(reason string, from place) {
	for _, in := range b.inputs {
		if in.from == from && !in.always {
			b.skip(reason, in.name)
		}
	}
}

// failPlace records that the wanted inputs of a place could not be read.
func (b *batch) failPlace(err error, from place) {
	for _, in := range b.wanted(from) {
		b.fail(err, in.name)
	}
}

func (b *batch) addGap(gap inspect.Gap) {
	b.gaps.Lock()
	defer b.gaps.Unlock()
	for _, s := range b.shoots {
		s.AddGap(gap)
	}
}

// common returns the value that all shoots share, or "". It narrows a list to one namespace or name.
func (b *batch) common(value func(*inspect.Snapshot) string) string {
	first := value(b.shoots[0])
	if slices.ContainsFunc(b.shoots, func(s *inspect.Snapshot) bool { return value(s) != first }) {
		return ""
	}
	return first
}

// bySeed groups the shoots that include accepts by the seed that holds them.
func (b *batch) bySeed(include func(*inspect.Snapshot) bool) []*batch {
	var batches []*batch
	byName := map[string]*batch{}
	for _, s := range b.shoots {
		if !include(s) {
			continue
		}
		if byName[s.SeedName()] == nil {
			byName[s.SeedName()] = b.with()
			batches = append(batches, byName[s.SeedName()])
		}
		hosted := byName[s.SeedName()]
		hosted.shoots = append(hosted.shoots, s)
	}
	return batches
}
