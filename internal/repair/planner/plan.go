// Package planner plans how to fix a shoot's machine state. It reads and writes no cluster.
//
// A plan is safe to stop after any write. What an interrupted repair has begun is marked in the clusters, so
// the next plan finishes it.
package planner

import (
	"time"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// Options are what the user has asked for, and what the planner cannot see in a Snapshot.
type Options struct {
	Now time.Time
	// Invocation is repeated by the commands in the plan.
	Invocation advice.Invocation
	// Export or From, if set, becomes the saved state.
	Export *inspect.Export
	From   inspect.Source
	// Undo are backups to put back where they came from. Nothing else is repaired then.
	Undo []*inspect.Export
	// DiscardMissing confirms that machines which no remaining copy would hold are gone, and goes on without a complete record.
	DiscardMissing bool
	// ProviderID, if set, says what a rebuilt Machine gets where the provider is not known.
	ProviderID ProviderIDChoice

	// Backup is the export with the digest that WantedBackup returns, if it was found.
	Backup *inspect.Export
	// EarlierRescue is the export of the rescue that this run, or an interrupted one, has begun.
	EarlierRescue *inspect.Export
	// Unreachable are the inputs whose cluster is down.
	Unreachable []inspect.Input
	// Holds says that this run holds machine-controller-manager, even if it could not mark that.
	Holds bool
	// BeforeHold is machine-controller-manager as it was, if this run has stopped it before it had a plan.
	BeforeHold *inspect.Controller
	// Precaution says that this run has begun a hold before it had a plan, and that no plan has called for it since.
	Precaution bool

	// confirmed is what DiscardMissing has applied to in the first plan of this run.
	confirmed []string
	// earlier is what the applied plans of this run have found out.
	earlier Casualties
	// watched is the complete state that this run has seen while gardenlet emptied the source seed.
	watched *watchedState
	// orphans are the Nodes that had no Machine when they were last read.
	orphans []inspect.Node
	// wereRolling is Plan.rolling of the last plan that was tried. Even one that fails can set the rollout going.
	wereRolling []string
}

// Next returns the options for the plan that follows. The user's confirmation holds only for what the first
// plan has shown. Once a copy or a machine object is written, the clusters hold what the user has chosen.
func (o Options) Next(plan *Plan, applied bool) Options {
	if o.DiscardMissing {
		o.confirmed = plan.discarded
		o.DiscardMissing = false
	}
	o.Precaution = o.Precaution && (!plan.Hold || plan.needlessHold)
	o.wereRolling = plan.rolling
	if applied && len(plan.Changes)+len(plan.Edits)+len(plan.Deletions) > 0 {
		o.earlier, o.watched = plan.Casualties, nil
		o.Export = nil
		o.From = ""
	}
	return o
}

// Plan is what a repair would do, in the order of its fields.
type Plan struct {
	// Backups are the copies to export before the first write.
	Backups []*inspect.Copy
	// Rescue, if set, is saved with them. It lists the machines from before the rescue.
	Rescue *inspect.Export
	// Hold stops machine-controller-manager, and keeps it stopped until Release.
	Hold    bool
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
	Wait *Step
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

	discarded []string
	// rolling are those of Drained that a rollout replaces.
	rolling []string
	// watched is set if nothing shows that gardenlet's own deletion has stopped.
	watched *watchedState
	// stops says that Hold has yet to be carried out.
	stops bool
	// needlessHold says that Hold is only a precaution of this run, which the Nodes do not call for.
	needlessHold bool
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

// HasWrites reports whether the plan changes a copy, a machine object, an override, the confirmation or the clearance.
func (p *Plan) HasWrites() bool {
	return len(p.Changes)+len(p.Edits)+len(p.Deletions)+len(p.Overrides) > 0 || p.Confirmation != "" || p.Clearance != ""
}

// Empty reports whether there is nothing to do.
func (p *Plan) Empty() bool {
	return !p.HasWrites() && p.Wait == nil && !p.stops && !p.Release && !p.Unmark
}

// Complete reports whether every VM is safe after the plan, and the user has nothing left to do.
func (p *Plan) Complete() bool {
	return len(p.Remaining)+len(p.Drained) == 0 && p.Unknown == nil && !p.GaveUp
}

// RefusalError says why a repair cannot go on, and what the user can do.
type RefusalError struct {
	Reason string
	Steps  []Step
	// Err is set if the reason is a failed read.
	Err error
}

// Step is a sentence, with an optional command.
type Step struct{ Text, Command string }

func (e *RefusalError) Error() string { return e.Reason }
func (e *RefusalError) Unwrap() error { return e.Err }

// New plans the repair of a shoot. The error is a *RefusalError if no plan is safe.
func New(s *inspect.Snapshot, options Options) (*Plan, error) {
	p := newPlanner(s, options)
	steps := []func() error{
		p.checkInputs, p.chooseRecord, p.completeRecord, p.rescue, p.checkProviderIDs, p.fixClasses, p.removeTemplateAnnotations, p.save,
		p.fixWorkerState, p.finishDeletion, p.checkNothingLost, p.exportRescue, p.clearGate,
	}
	switch {
	case len(options.Undo) > 0:
		steps = []func() error{p.checkInputs, p.undo, p.checkNothingLost}
	case options.From == inspect.SourceNodes && p.nodesWillReturn():
		p.Wait = &Step{Text: "Wait for the shoot's API server, to read the Nodes"}
		steps = []func() error{p.checkInputs}
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, err
		}
	}
	p.sortEdits()
	p.planMarks()
	// The gate judges the release as a start, so the plan must be for a stopped controller.
	if p.needlessHold && options.BeforeHold != nil {
		options.BeforeHold = nil
		return New(s, options)
	}
	p.checkResult()
	p.countCasualties()
	return &p.Plan, nil
}

// MustHold reports whether machine-controller-manager runs in a destination, and VMs are dying. It is faster than New,
// and does not insist on the Nodes.
func MustHold(s *inspect.Snapshot, options Options) bool {
	if !s.Stage().InDestination() || !s.Controller.Running() || len(options.Undo) > 0 {
		return false
	}
	if options.From == inspect.SourceNodes && s.Nodes == nil {
		options.From = ""
	}
	p := newPlanner(s, options)
	return p.checkInputs() == nil && p.chooseRecord() == nil && p.completeRecord() == nil && p.rescue() == nil &&
		p.Hold && (s.Nodes != nil || !p.looksReplaced())
}
