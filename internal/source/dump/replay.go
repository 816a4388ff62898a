package dump

import (
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Replay returns the Snapshot that the query would have read from the clusters. A dump has more than any one verb
// reads, and a read that the verb does not need must not fail it.
func (o *Opened) Replay(query *source.Query) *inspect.Snapshot {
	all := o.Snapshot
	s := &inspect.Snapshot{
		Namespace: all.Namespace, Name: all.Name, ControlPlaneNamespace: all.ControlPlaneNamespace, Redaction: all.Redaction,
		Shoot: all.Shoot, Seed: all.Seed, BoundSeed: all.BoundSeed, AppliedIPVS: all.AppliedIPVS,
		ShootState: all.ShootState, Worker: all.Worker, Objects: all.Objects, Controller: all.Controller, Copies: slices.Clone(all.Copies),
	}
	for _, input := range []inspect.Input{inspect.InputShoot, inspect.InputSeed, inspect.InputBoundSeed} {
		o.replayRead(s, input)
	}
	for _, input := range append(source.CopyInputs(""), inspect.InputController) {
		if gap := all.Gap(input); gap == nil || !gap.Failed || query.Wants(input) {
			o.replayRead(s, input)
		}
	}
	if query.Wants(inspect.InputManagedSeed) {
		s.ManagedSeed = all.ManagedSeed
		o.replayRead(s, inspect.InputManagedSeed)
	}
	if query.Wants(inspect.InputBastions) {
		s.Bastions = all.Bastions
		o.replayRead(s, inspect.InputBastions)
	}
	if query.Wants(inspect.InputPersisted) {
		s.Persisted = all.Persisted
		o.replayRead(s, inspect.InputPersisted)
	}
	if query.Wants(inspect.InputFiles) {
		o.replayRead(s, inspect.InputFiles)
	}
	if err := source.UndecodedShoot(s); err != nil {
		source.Fail(s, s.Gap(inspect.InputShoot).Err, query.Inputs...)
	} else {
		o.replayOtherSeeds(s, query)
		o.replayWitnesses(s, query)
	}
	slices.SortFunc(s.Gaps, source.CompareGaps)
	return s
}

// replayRead gives s the input's gap, or marks it as read.
func (o *Opened) replayRead(s *inspect.Snapshot, input inspect.Input) {
	if gap := o.recordedGap(input); gap != nil {
		s.AddGap(*gap)
	} else if o.Snapshot.Gap(input) == nil {
		s.MarkRead(input)
	}
}

func (o *Opened) recordedGap(input inspect.Input) *inspect.Gap {
	if !slices.ContainsFunc(o.Snapshot.Gaps, func(gap inspect.Gap) bool { return gap.Input == input }) {
		return nil
	}
	return new(*o.Snapshot.Gap(input))
}

func (o *Opened) replayWitnesses(s *inspect.Snapshot, query *source.Query) {
	all := o.Snapshot
	// A witness that is only tried does not fail, unless the dump was required to have it.
	replay := func(input inspect.Input) {
		if gap := o.recordedGap(input); gap != nil {
			gap.Failed = gap.Failed || (query.Wants(input) && (gap.Err != nil || input == inspect.InputNodes))
			s.AddGap(*gap)
		}
		o.replayRead(s, input)
	}
	if query.Wants(inspect.InputSafetyCopy) || (query.SafetyCopy != nil && query.SafetyCopy(s)) {
		s.Witnesses = slices.Clone(all.Witnesses)
		replay(inspect.InputSafetyCopy)
	}
	// The Nodes that a dump has can show a loss, so they count for every query.
	s.Nodes, s.AllNodes = slices.Clone(all.Nodes), all.AllNodes
	gap := o.recordedGap(inspect.InputNodes)
	wereRequired := gap != nil && gap.Failed && query.Nodes != nil
	triesNodes := query.Nodes != nil && query.Nodes(s)
	switch {
	case query.Wants(inspect.InputNodes), wereRequired, triesNodes && !s.SelfHosted():
		replay(inspect.InputNodes)
	case triesNodes:
		s.MarkRead(inspect.InputNodes)
	}
}

func (o *Opened) replayOtherSeeds(s *inspect.Snapshot, query *source.Query) {
	if !query.Wants(inspect.InputOtherSeeds) {
		return
	}
	if gap := o.recordedGap(inspect.InputOtherSeeds); gap != nil {
		s.AddGap(*gap)
		return
	}
	looked := map[string]OtherSeed{}
	var configured []string
	for _, seed := range o.Stored.OtherSeeds {
		if looked[seed.Name] = seed; seed.Configured {
			configured = append(configured, seed.Name)
		}
	}
	names, isSource := query.SeedsToSearch(s, func() []string { return configured })
	found := make([]source.OtherSeed, len(names))
	for i, name := range names {
		seed, has := looked[name]
		found[i] = source.OtherSeed{
			Name: name, Runs: seed.Runs, Unread: seed.Unread.Err(), Err: seed.Error.Err(), FailsInSource: seed.FailsInSource,
		}
		if !has {
			// The clusters might have shown a controller there, unless that seed has been deleted.
			found[i].Err = fmt.Errorf("the dump has not looked in seed %s", name)
			found[i].FailsInSource = o.Seeds[name] != nil || o.seedsUnread != nil
		}
	}
	source.AddOtherSeeds(s, found, isSource)
	s.MarkRead(inspect.InputOtherSeeds)
}

// Destination describes the seed as a destination for the shoot. incoming is as in inspect.Destination.
func (o *Opened) Destination(seed string, incoming int) *inspect.Destination {
	d := &inspect.Destination{Name: seed, Seed: o.Seeds[seed], Providers: o.Stored.SeedProviders, Incoming: incoming}
	if stored := o.Stored.Destination; stored != nil && stored.Name == seed {
		d.SeedUnknown, d.Refusal, d.BindingUnknown = stored.SeedUnknown, stored.Refusal, stored.BindingUnknown
		d.Leftovers, d.LeftoversUnknown = stored.Leftovers, stored.LeftoversUnknown
		d.Hosted, d.RoomUnknown, d.Failures = stored.Hosted, stored.RoomUnknown, slices.Clone(stored.Failures)
		return d
	}
	without := "the dump was made without --to " + seed
	d.BindingUnknown, d.LeftoversUnknown, d.RoomUnknown = without, without, without
	switch {
	case d.Seed != nil:
	case o.seedsUnread != nil:
		d.SeedUnknown, d.Failures = o.seedsUnread.Reason, []string{o.seedsUnread.Reason}
	default:
		d.SeedUnknown = "the dump has no Seed " + seed
	}
	return d
}
