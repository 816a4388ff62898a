package planner

import (
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// Plan is what a repair would do, in the order of its fields.
type Plan struct {
	// Hold stops machine-controller-manager, and keeps it stopped until Release.
	Hold bool
	// Backups are the copies to export before the first write.
	Backups []*inspect.Copy
	// Rescue, if set, is saved with them. It lists the machines from before the rescue.
	Rescue  *inspect.Export
	Changes []Change
	// Mark, if set, is written to the ShootState, and stays there until Unmark.
	Mark string
	// Confirmation, if set, says that the saved state is complete as it is. It cannot wait for Unmark, because the Nodes
	// prove that only until machine-controller-manager starts.
	Confirmation string
	Edits        []Edit
	// Deletions empty the source seed, and leave the VMs alone.
	Deletions []Change
	// Clearance, if set, is written to the Worker, and tells the gate that no VM lacks a Machine.
	Clearance string
	// Overrides names the copies whose object has an override that an interrupted repair has left.
	Overrides []inspect.Source
	// Wait, if set, is what has to happen before the repair can go on.
	Wait *advice.Step
	// Release and Unmark are carried out only by a plan without writes, which proves that the writes have held.
	Release, Unmark bool
	// Start makes Release start machine-controller-manager even if it was stopped before the repair.
	Start bool

	Notes []string
	Casualties
	// Remaining are the errors about state that will still be there afterwards.
	Remaining []validate.Finding
	// Unknown is the reason if it is not known whether the restore will then bring every machine back.
	Unknown *RefusalError
	// GaveUp says that gardenlet no longer retries the migration.
	GaveUp bool
	// Unproven says that no record is complete, and that the user has chosen to go on.
	Unproven bool

	// mustStop says that Hold has yet to be carried out.
	mustStop bool
	// isHoldNeedless says that Hold is only this run's precaution, which the Nodes do not call for.
	isHoldNeedless bool

	// The rest is for Memory.
	discarded Discarded
	rolledOut []string
	watched   *WatchedState
}

// Casualties says what has become of the machines that a rescue was about. The lists hold names.
type Casualties struct {
	// Recreated are the Machines that the repair creates for VMs that had none. Nothing shows yet that those VMs
	// are alive, because a Node stays ready for a while after its VM.
	Recreated []string
	// Gone are the machines whose VM was deleted before it could be rescued.
	Gone []string
	// NotReady are those of Recreated whose Node is not ready.
	NotReady []string
	// Drained are the machines that Gardener will drain and delete, for a rollout or a pool's maximum.
	Drained []string
}

// ChangesMachines reports whether the plan changes a copy or a machine object.
func (p *Plan) ChangesMachines() bool { return len(p.Changes)+len(p.Edits)+len(p.Deletions) > 0 }

// HasWrites reports whether the plan changes machines, an override, the confirmation or the clearance.
func (p *Plan) HasWrites() bool {
	return p.ChangesMachines() || len(p.Overrides) > 0 || p.Confirmation != "" || p.Clearance != ""
}

// Empty reports whether there is nothing to do.
func (p *Plan) Empty() bool {
	return !p.HasWrites() && p.Wait == nil && !p.mustStop && !p.Release && !p.Unmark
}

// Complete reports whether every VM is safe after the plan, and the user has nothing left to do.
func (p *Plan) Complete() bool {
	return len(p.Remaining)+len(p.Drained) == 0 && p.Unknown == nil && !p.GaveUp
}

// NeedsHold reports whether the plan has a reason of its own to hold machine-controller-manager.
func (p *Plan) NeedsHold() bool { return p.Hold && !p.isHoldNeedless }

// MayBeRoutine reports whether the plan only finishes a deletion that gardenlet may still be carrying out.
func (p *Plan) MayBeRoutine() bool { return p.watched != nil }

// RefusalError says why a repair cannot go on, and what the user can do.
type RefusalError struct {
	Reason string
	Steps  []advice.Step
	// Err is set if the reason is a failed read.
	Err error
}

// Refuse returns a RefusalError that no failed read has caused.
func Refuse(reason string, steps ...advice.Step) *RefusalError {
	return &RefusalError{Reason: reason, Steps: steps}
}

func (e *RefusalError) Error() string { return e.Reason }
func (e *RefusalError) Unwrap() error { return e.Err }
