// Package redact makes a dump of what was read. It keeps only what an allow-list names: garden.go and machines.go have
// those of the objects, which are built from the rules in rules.go, labels.go and texts.go.
package redact

import (
	"fmt"
	"maps"
	"slices"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/dump"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Read is all that goes into a dump.
type Read struct {
	Time   time.Time
	Shoots []*inspect.Snapshot
	Around *source.Surroundings
	// Destinations is nil, or has an item for each shoot.
	Destinations []*inspect.Destination
}

// Dump returns the dump of what was read. The shoots must have no copy from an export.
func Dump(read Read) (*dump.Dump, error) {
	r := newRedactor()
	d := &dump.Dump{
		APIVersion: dump.APIVersion, Kind: dump.Kind, Time: read.Time.UTC().Truncate(time.Second), WrittenBy: kube.AgentVersion(),
		SeedsUnread: failure(read.Around.SeedsErr, "the Seeds"), Shoots: []*dump.Shoot{},
	}
	seeds := slices.Clone(read.Around.Seeds)
	for i, s := range read.Shoots {
		shoot, err := r.shoot(s, read.Around.Shoots[s], d.Time)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.ID(), err)
		}
		if read.Destinations != nil {
			shoot.Destination = r.destination(read.Destinations[i])
			seeds = append(seeds, read.Destinations[i].Seed)
		}
		d.Shoots = append(d.Shoots, shoot)
	}
	// Of two reads of a Seed, the one that belongs to a Snapshot counts.
	for _, s := range read.Shoots {
		seeds = append(seeds, s.BoundSeed, s.Seed)
	}
	byName := map[string]*gardencorev1beta1.Seed{}
	for _, seed := range seeds {
		if seed != nil {
			byName[seed.Name] = seed
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		d.Seeds = append(d.Seeds, apply(r, present(seedObject), byName[name]))
	}
	return d, nil
}

func (r *redactor) shoot(s *inspect.Snapshot, around *source.ShootSurroundings, now time.Time) (*dump.Shoot, error) {
	r.isMachineName = machineNamesOf(s)
	stored := &dump.Shoot{
		Namespace: s.Namespace, Name: s.Name, ControlPlaneNamespace: s.ControlPlaneNamespace, Absent: s.Absent(), Gaps: gaps(s),
		Seed: nameOf(s.Seed), BoundSeed: nameOf(s.BoundSeed), OnManagedSeed: s.ManagedSeed, AppliedIPVS: s.AppliedIPVS,
		RunsSeed: around.ManagedSeed, SeedProviders: around.SeedProviders, Nodes: nodes(s),
	}
	if s.Shoot != nil {
		override := func(r *redactor, value string) string { return r.override(inspect.Meta{Override: value}, now) }
		stored.Shoot = apply(r, present(shootObject(override)), s.Shoot)
	}
	if s.Controller != nil {
		stored.Controller = new(dump.Controller(*s.Controller))
	}
	stored.Bastions, stored.Live, stored.Persisted = s.Bastions, r.live(s), r.sizes(s.Persisted)
	copies := r.copies(s)
	stored.ShootState, stored.Worker = r.shootState(s.ShootState, copies, now), r.worker(s.Worker, copies[inspect.SourceWorker], now)
	if kept := s.SafetyCopyExport(); kept != nil {
		stored.SafetyCopy = &dump.SafetyCopy{
			Seed: kept.Shoot.Seed, Stage: kept.Shoot.Stage, Gardenlet: inspect.Gardenlet(version(r, string(kept.Shoot.Gardenlet))),
			Time: kept.Time, SavedAt: kept.SavedAt, Complete: kept.Complete, State: *copies[inspect.SourceSafetyCopy],
		}
		if !kept.Shoot.Stage.IsKnown() {
			stored.SafetyCopy.Stage = ""
		}
	}
	for _, seed := range around.OtherSeeds {
		stored.OtherSeeds = append(stored.OtherSeeds, dump.OtherSeed{
			Name: seed.Name, Configured: seed.IsConfigured, Runs: seed.Runs, FailsInSource: seed.FailsInSource,
			Unread: failure(seed.Unread, "an object"), Error: failure(seed.Err, "seed "+seed.Name),
		})
	}
	for _, events := range around.Events {
		if events.Err != nil || len(events.Items) > 0 {
			stored.Events = append(stored.Events, r.events(s, events))
		}
	}
	return stored, r.markRepair(s, stored, now)
}

func nameOf(seed *gardencorev1beta1.Seed) string {
	if seed == nil {
		return ""
	}
	return seed.Name
}

// nodes needs no allow-list: a Node of the model has only names, times and flags.
func nodes(s *inspect.Snapshot) *dump.Nodes {
	if s.Nodes == nil {
		return nil
	}
	stored := &dump.Nodes{All: s.AllNodes, Items: make([]dump.Node, len(s.Nodes))}
	for i, node := range s.Nodes {
		node.JoinedAt, node.ReportedAt = node.JoinedAt.UTC(), node.ReportedAt.UTC()
		stored.Items[i] = dump.Node(node)
	}
	return stored
}

var sizeKind = oneOf(append(source.StatefulKinds(),
	inspect.SizeMetadata, inspect.SizeMachineState, inspect.SizeSecret, inspect.SizeResource, extensionsv1alpha1.BackupEntryResource)...)

func (r *redactor) sizes(sizes []inspect.Size) (stored []dump.Size) {
	for _, size := range sizes {
		size.Kind, size.Name = sizeKind(r, size.Kind), r.standIn(size.Name)
		stored = append(stored, dump.Size(size))
	}
	return stored
}

func (r *redactor) shootState(state *inspect.ShootState, copies map[inspect.Source]*dump.Copy, now time.Time) *dump.ShootState {
	if state == nil {
		return nil
	}
	entry := func(e *inspect.Entry, source inspect.Source) *dump.Entry {
		if e == nil {
			return nil
		}
		return &dump.Entry{Index: e.Index, Mistyped: e.Mistyped, HasResources: e.HasResources, State: copies[source]}
	}
	authors := state.Authors
	return &dump.ShootState{
		Marks: r.marks(state.Meta, now), SpecWritten: state.SpecWritten,
		Authors:      dump.Authors{Shown: authors.IsShown, Edited: authors.HasEditor, EditedAt: authors.Edited, Gardenlet: authors.Saved},
		MachineState: entry(state.MachineState, inspect.SourceShootState),
		WorkerEntry:  entry(state.WorkerEntry, inspect.SourceShootStateWorker),

		GardenerEntries: state.GardenerEntries, ExtensionEntries: state.ExtensionEntries, Sizes: r.sizes(state.Sizes),
	}
}

func (r *redactor) worker(w *inspect.Worker, state *dump.Copy, now time.Time) *dump.Worker {
	if w == nil {
		return nil
	}
	stored := &dump.Worker{
		Name: w.Name, Marks: r.marks(w.Meta, now), Bytes: w.Bytes, State: state,
		Pools: apply(r, workerPools, w.Pools), LastOperation: apply(r, lastOperation, w.LastOperation), LastError: message(r, w.LastError),
	}
	stored.Marks.Complete = clearance(r, w.Complete)
	for _, name := range w.Wanted {
		wanted := dump.WantedDeployment{Name: name}
		if maximum, known := w.EnforcedMaximum(name); known {
			wanted.Maximum = &maximum
		}
		stored.Wanted = append(stored.Wanted, wanted)
	}
	return stored
}

// destination words the reasons anew, because they can quote a server.
func (r *redactor) destination(d *inspect.Destination) *dump.Destination {
	reword := func(reason, text string) string {
		if reason == "" {
			return ""
		}
		return text
	}
	stored := &dump.Destination{
		Name: d.Name, Refusal: message(r, d.Refusal), Leftovers: d.Leftovers, Hosted: d.Hosted,
		SeedUnknown:      reword(d.SeedUnknown, "the dump has not read Seed "+d.Name),
		BindingUnknown:   reword(d.BindingUnknown, "the dump has no dry run of the binding"),
		LeftoversUnknown: reword(d.LeftoversUnknown, "the dump has not looked for leftovers in "+d.Name),
		RoomUnknown:      reword(d.RoomUnknown, "the dump has not counted the shoots on "+d.Name),
	}
	if len(d.Failures) > 0 {
		stored.Failures = []string{"a request about the destination " + d.Name + " has failed when the dump was made"}
	}
	return stored
}
