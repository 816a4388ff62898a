package load

import (
	"context"
	"slices"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// place is the cluster that an input is read from.
type place int

const (
	garden place = iota
	// hostSeed is the seed that holds the shoot's machines.
	hostSeed
	otherSeeds
	shootCluster
)

// phase orders the reads of one place. The reads of a phase run at the same time, and the garden's main
// phase runs at the same time as the seeds.
type phase int

const (
	earlyPhase phase = iota - 1
	mainPhase
	latePhase
	lastPhase
)

// input says where, when and how one part of a Snapshot is read.
type input struct {
	name inspect.Input
	from place
	// read fills in the batch's shoots. Its error becomes a gap in each of them.
	read func(*batch, context.Context) error
	// phase is nil for mainPhase.
	phase func(shoots []*inspect.Snapshot) phase
	// tolerates, if set, picks the errors that only make the answer less exact.
	tolerates func(error) bool
	// discard removes what was read from a wrong seed. Each input from hostSeed needs it.
	discard func(*inspect.Snapshot)
	// always means that the input is read even if the query does not ask for it.
	always bool
	// noGapIfUnread is for an input whose absence no rule takes as a fact.
	noGapIfUnread bool
}

// inputs lists everything that is read besides the Shoot.
func inputs() []input {
	return []input{
		{name: inspect.InputSeed, from: garden, read: (*batch).readSeedObjects, phase: fixedPhase(latePhase), always: true, noGapIfUnread: true},
		{name: inspect.InputShootState, from: garden, read: (*batch).readShootStates, phase: shootStatePhase},
		{name: inspect.InputBastions, from: garden, read: (*batch).readBastions, tolerates: kube.IsPermissionDenied},
		{name: inspect.InputSafetyCopy, from: garden, read: (*batch).readSafetyCopies, phase: fixedPhase(lastPhase), noGapIfUnread: true},
		{name: inspect.InputManagedSeed, from: garden, read: (*batch).readManagedSeeds, phase: fixedPhase(lastPhase), noGapIfUnread: true},

		{name: inspect.InputWorker, from: hostSeed, read: (*batch).readWorkers, discard: discardWorker},
		{name: inspect.InputWorker, from: hostSeed, read: (*batch).rereadWorkers, discard: discardWorker, phase: fixedPhase(latePhase)},
		{name: inspect.InputObjects, from: hostSeed, read: (*batch).readObjects, discard: func(s *inspect.Snapshot) { s.Objects = nil }},
		{
			name: inspect.InputController, from: hostSeed, read: (*batch).readControllers, discard: func(s *inspect.Snapshot) { s.Controller = nil },
			phase: controllerPhase,
		},
		{name: inspect.InputPersisted, from: hostSeed, read: (*batch).readPersisted, discard: func(s *inspect.Snapshot) { s.Persisted = nil }, tolerates: anyError},

		{name: inspect.InputOtherSeeds, from: otherSeeds, read: (*batch).readOtherSeeds},
		{name: inspect.InputNodes, from: shootCluster, read: (*batch).readNodes, noGapIfUnread: true},
	}
}

func discardWorker(s *inspect.Snapshot) { s.Worker = nil }

func fixedPhase(p phase) func([]*inspect.Snapshot) phase {
	return func([]*inspect.Snapshot) phase { return p }
}

// shootStatePhase follows gardenlet, which saves the state and then empties the source seed. Read in the
// other order, a healthy shoot can look half deleted and not saved.
func shootStatePhase(shoots []*inspect.Snapshot) phase {
	if slices.ContainsFunc(shoots, func(s *inspect.Snapshot) bool { return s.Stage() == inspect.StageMigrating }) {
		return latePhase
	}
	return mainPhase
}

// controllerPhase follows the restore, which creates the Machines and then starts the controller. Read in
// the other order, the controller can seem to have started too early.
func controllerPhase(shoots []*inspect.Snapshot) phase {
	if slices.ContainsFunc(shoots, func(s *inspect.Snapshot) bool { return s.Stage().InDestination() }) {
		return earlyPhase
	}
	return mainPhase
}

func anyError(error) bool { return true }
