package cluster

import (
	"context"
	"slices"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// place is the cluster that an input is read from.
type place int

const (
	garden place = iota
	// hostSeed is the seed that holds the shoot's machines.
	hostSeed
	otherSeeds
	// witnesses are read last, from the garden and the shoot's own cluster, when the copies have been decoded.
	witnesses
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
	// read fills in the batch's shoots, and its error becomes a gap in each. It is nil for an input of source.Kinds.
	read func(*batch, context.Context) error
	// phase is nil for mainPhase.
	phase func(shoots []*inspect.Snapshot) phase
	// tolerates, if set, picks the errors that only make the answer less exact.
	tolerates func(error) bool
	// tried, if set, returns the query's choice of the shoots for which the input is read although it is not required.
	tried func(*source.Query) func(*inspect.Snapshot) bool
	// always means that the input is read even if the query does not ask for it.
	always bool
}

// inputs lists everything that is read besides the Shoot.
func inputs() []input {
	all := orderedInputs()
	for _, kind := range source.Kinds {
		if slices.ContainsFunc(all, func(in input) bool { return in.name == kind.Input }) {
			continue
		}
		in := input{name: kind.Input, from: garden}
		if kind.Owner == source.ControlPlane {
			in.from = hostSeed
		}
		if kind.IsOptional {
			in.tolerates = kube.IsPermissionDenied
		}
		all = append(all, in)
	}
	return all
}

// orderedInputs lists the inputs that need a phase or a function of their own.
func orderedInputs() []input {
	return []input{
		{name: inspect.InputSeed, from: garden, read: (*batch).readSeedObjects, phase: fixedPhase(latePhase), always: true},
		{name: inspect.InputShootState, from: garden, phase: shootStatePhase},
		{name: inspect.InputManagedSeed, from: garden, read: (*batch).readManagedSeeds, phase: fixedPhase(lastPhase)},
		{name: inspect.InputWorker, from: hostSeed, phase: restorePhase},
		{name: inspect.InputWorker, from: hostSeed, read: (*batch).rereadWorkers, phase: fixedPhase(latePhase)},
		{name: inspect.InputController, from: hostSeed, phase: restorePhase},
		{name: inspect.InputPersisted, from: hostSeed, read: (*batch).readPersisted, tolerates: anyError},
		{name: inspect.InputOtherSeeds, from: otherSeeds, read: (*batch).readOtherSeeds},
		{
			name: inspect.InputSafetyCopy, from: witnesses, read: (*batch).readSafetyCopies,
			tried: func(q *source.Query) func(*inspect.Snapshot) bool { return q.SafetyCopy },
		},
		// A Node is deleted before its Machine, so one that is listed after the Machines is not left over from a deletion.
		{
			name: inspect.InputNodes, from: witnesses, read: (*batch).readNodes, phase: fixedPhase(latePhase),
			tried: func(q *source.Query) func(*inspect.Snapshot) bool { return q.Nodes },
		},
	}
}

func fixedPhase(p phase) func([]*inspect.Snapshot) phase {
	return func([]*inspect.Snapshot) phase { return p }
}

// shootStatePhase follows gardenlet, which saves the state and then empties the source seed. Read in the
// other order, a healthy shoot can look half deleted and not saved.
func shootStatePhase(shoots []*inspect.Snapshot) phase {
	if slices.ContainsFunc(shoots, func(s *inspect.Snapshot) bool { return s.Stage().EmptiesSource() }) {
		return latePhase
	}
	return mainPhase
}

// restorePhase follows the restore, which creates the Machines, starts the controller, and then reports on the Worker.
// Read in the other order, the controller can seem to have started too early.
func restorePhase(shoots []*inspect.Snapshot) phase {
	if slices.ContainsFunc(shoots, func(s *inspect.Snapshot) bool { return s.Stage().InDestination() }) {
		return earlyPhase
	}
	return mainPhase
}

func anyError(error) bool { return true }
