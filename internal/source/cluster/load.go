// Package cluster reads clusters into the model. The table in inputs.go says what is read from where, and in which order.
package cluster

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Loader reads the cluster of the current context and, if that is a garden, its seeds.
type Loader struct {
	Access *kube.Access
}

// Snapshots returns the shoots that match, sorted. What cannot be read about a shoot is in its Gaps.
func (l Loader) Snapshots(ctx context.Context, query source.Query) ([]*inspect.Snapshot, error) {
	b := newBatch(nil)
	b.access, b.garden, b.query = l.Access, l.Access.Garden, &query
	read := b.readFromGarden
	if l.Access.Garden == nil {
		read = b.readFromCurrentSeed
	}
	err := read(ctx)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, err
	}
	readAt := l.Access.Now()
	for _, s := range b.shoots {
		s.ReadAt = readAt
	}
	source.ForEach(b.shoots, runtime.GOMAXPROCS(0), (*inspect.Snapshot).DecodeCopies)
	b.read(ctx, witnesses, mainPhase, latePhase)
	for _, s := range b.undecoded {
		source.Fail(s, s.Gap(inspect.InputShoot).Err, query.Inputs...)
	}
	b.shoots = append(b.shoots, b.undecoded...)
	for _, s := range b.shoots {
		slices.SortFunc(s.Gaps, source.CompareGaps)
	}
	slices.SortFunc(b.shoots, source.Compare)
	return b.shoots, ctx.Err()
}

// SeedNames lists the garden's Seeds, or nothing if they cannot be read.
func (l Loader) SeedNames(ctx context.Context) []string {
	if l.Access.Garden == nil {
		return nil
	}
	names, _ := kube.List(ctx, l.Access.Garden, kube.Seeds, kube.Query{}, func(data []byte) (*string, error) {
		return new(apijson.KeyOf(data).Name), nil
	})
	return words.Map(names, func(name *string) string { return *name })
}

// maxRereads bounds how often a read starts again because a migration has reached its next stage meanwhile. One has five.
const maxRereads = 5

// readFromGarden makes sure that all that is read of a migrating shoot belongs to one stage. A Shoot that
// was pending, together with a source seed that has been emptied since, would look like a loss.
func (b *batch) readFromGarden(ctx context.Context) error {
	for rereads := 0; ; rereads++ {
		listed, err := b.listShoots(ctx)
		if only := b.query.Only; only != nil {
			listed = slices.DeleteFunc(listed, func(s *inspect.Snapshot) bool { return !only(s) })
		}
		b.setShoots(listed)
		if len(b.shoots) == 0 {
			return err
		}
		b.beganAt = b.access.Now()
		b.connectToShoot(ctx)
		var group sync.WaitGroup
		group.Go(func() { b.read(ctx, garden, mainPhase) })
		b.readHostSeeds(ctx)
		group.Wait()
		b.read(ctx, garden, latePhase, lastPhase)
		b.read(ctx, otherSeeds, mainPhase)
		if len(b.query.Inputs) == 0 {
			return nil
		}
		changed, err := b.withChangedStage(ctx)
		// A query by keys is not read again, or a busy fleet is never read to its end.
		if len(changed) == 0 || err != nil || b.query.Keys != nil || rereads == maxRereads {
			b.with(changed...).fail(cmp.Or(err, source.ErrStageChanged), inspect.InputShoot)
			return nil
		}
	}
}

// setShoots sets aside the shoots whose Shoot cannot be decoded.
func (b *batch) setShoots(listed []*inspect.Snapshot) {
	b.shoots, b.undecoded = nil, nil
	for _, s := range listed {
		if source.UndecodedShoot(s) != nil {
			b.undecoded = append(b.undecoded, s)
		} else {
			b.shoots = append(b.shoots, s)
		}
	}
}

// withChangedStage returns the shoots that are no longer in the stage in which they were read, or all that it has
// looked at if that cannot be read. An idle shoot is looked at only by name, which saves listing a fleet twice.
func (b *batch) withChangedStage(ctx context.Context) ([]*inspect.Snapshot, error) {
	moving := slices.DeleteFunc(slices.Clone(b.shoots), func(s *inspect.Snapshot) bool { return s.Stage().IsIdle() && b.query.Name == "" })
	if len(moving) == 0 {
		return nil, nil
	}
	current, err := b.listShoots(ctx)
	if err != nil {
		return moving, fmt.Errorf("reading the Shoot again: %w", err)
	}
	stages := map[string]inspect.Stage{}
	for _, s := range current {
		stages[s.ID()] = s.Stage()
	}
	return slices.DeleteFunc(moving, func(s *inspect.Snapshot) bool { return stages[s.ID()] == s.Stage() }), nil
}
