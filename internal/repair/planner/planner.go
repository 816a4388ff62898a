package planner

import (
	"cmp"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// planner holds what the steps of a plan share.
type planner struct {
	Options
	Plan
	advisor advice.Advisor
	// current is the shoot as it was read, and after is the shoot with the writes so far.
	current, after *inspect.Snapshot
	// forecast is that of current.
	forecast *inspect.Forecast
	// evidence is that of forecast, or after a restore that of the saved state.
	evidence inspect.Evidence
	// hasCompleteCopy says that a copy lists every VM. After a restore from a short state, the seed's Machines do not.
	hasCompleteCopy bool
	// goesWithoutProof says that the user does not ask for a complete record.
	goesWithoutProof bool
	journal          journal
	// seed has the machine objects of after. It is nil unless they were read and stay in that seed.
	seed *seed

	// record is the state that the restore should read.
	record *inspect.State
	// saveAs is the summary of the edit that stores record. It is empty if the saved state can stay.
	saveAs string
	// origin is the copy that record is taken from, or nil.
	origin *inspect.Copy
	// followsSeed says that the stored copies must describe the seed, so that a retry of the restore creates nothing.
	followsSeed bool
	// wantsNodes says that record gets the machines that only the Nodes know.
	wantsNodes bool
	// unprotected names the Nodes that no Machine can be made for, and notReady those that get one only on request.
	unprotected, notReady []string
	// keepsGateClosed says that only such Nodes stand in the way of a clearance.
	keepsGateClosed bool
	// withoutProviderID names the rebuilt Machines whose providerID is not known.
	withoutProviderID []string
}

func newPlanner(s *inspect.Snapshot, options Options) *planner {
	current := *s
	current.Witnesses = slices.Clone(s.Witnesses)
	if options.Export != nil {
		current.Witnesses = append(current.Witnesses, options.Export.Copy())
	}
	if options.BeforeHold != nil {
		current.Controller = options.BeforeHold
	} else if (options.Holds || s.WorkerHasHoldMark()) && s.Controller != nil {
		current.Controller = &inspect.Controller{Replicas: s.Controller.Replicas, Held: true}
	}
	journal := journalOf(s)
	if w := options.watched; w != nil && s.Saved() && !journal.isOpen && len(stateOf(s.Copy(inspect.SourceShootState)).Machines) < w.machines {
		journal.Machines, journal.Digest = w.machines, w.backup.Digest
		options.Backup = w.backup
	}
	if options.Backup != nil {
		current.Witnesses = append(current.Witnesses, options.Backup.Copy())
	}
	after := current
	after.Copies = slices.Clone(s.Copies)
	p := &planner{Options: options, current: &current, after: &after, journal: journal, advisor: options.Invocation.For(s)}
	p.Casualties = Casualties{Recreated: slices.Clone(p.earlier.Recreated), Gone: slices.Clone(p.earlier.Gone), Drained: slices.Clone(p.earlier.Drained)}
	p.recallRollouts()
	p.record = stateOf(s.Copy(inspect.SourceShootState))

	// As a witness, the state that was restored shows what the autoscaler has removed since.
	witnessed := current
	if saved := s.Copy(inspect.SourceShootState); saved != nil && p.current.RestoreEnded() {
		witnessed.Witnesses = append(slices.Clip(current.Witnesses), saved)
	}
	p.forecast = witnessed.Forecast()
	p.weighEvidence()
	staysInSeed := s.Stage().InDestination() || s.Stage().IsIdle() || (s.Stage().AwaitsMigrate() && !s.Saved())
	if staysInSeed && s.Objects != nil && s.Gap(inspect.InputObjects) == nil {
		p.seed = newSeed(s)
		after.Objects = p.seed.Objects
	}
	return p
}

// isOfMigration reports whether a start of machine-controller-manager can delete VMs that a migration has left out.
func (p *planner) isOfMigration() bool {
	return p.current.Saved() || (p.current.RestoreEnded() && p.current.SavedEvidence().Doubt.ShowsShort())
}

// isChosen reports whether the user has named the record.
func (p *planner) isChosen() bool { return p.Export != nil || p.From != "" }

// nodesWillReturn reports whether the shoot's API server is down only because it moves. The restore starts it
// before it deploys machine-controller-manager.
func (p *planner) nodesWillReturn() bool {
	s := p.current
	return slices.Contains(p.Unreachable, inspect.InputNodes) && s.Stage().UnderWay() && s.Controller == nil
}

func (p *planner) isSourceDown() bool {
	return slices.Contains(p.Unreachable, inspect.InputWorker) && slices.Contains(p.Unreachable, inspect.InputObjects) && !p.current.Stage().InDestination()
}

func (p *planner) checkInputs() error {
	s := p.current
	for _, gap := range s.Gaps {
		inSeed := gap.Input == inspect.InputWorker || gap.Input == inspect.InputObjects || gap.Input == inspect.InputSeed
		isAwaited := gap.Input == inspect.InputNodes && p.Wait != nil
		if gap.Failed && !isAwaited && (!inSeed || !p.isSourceDown()) {
			refusal := &RefusalError{Reason: "repair must read every copy: " + gap.Reason, Err: gap.Err}
			if gap.Input == inspect.InputNodes && p.From == inspect.SourceNodes && apierrors.IsForbidden(gap.Err) {
				refusal.Steps = []Step{Step(p.advisor.ToSettle("", "repair", append([]string{"--from", string(p.From)}, p.applyFlag()...)...))}
			}
			return refusal
		}
	}
	for _, c := range s.Copies {
		if c.PastLimit() {
			return &RefusalError{Reason: fmt.Sprintf("%s is %v, so nothing is known about its machines", c.Source, c.Err)}
		}
	}
	for _, export := range append([]*inspect.Export{p.Export}, p.Undo...) {
		if export != nil && !export.Of(s) {
			return &RefusalError{Reason: fmt.Sprintf("the export is of another shoot: %s/%s (uid %s), not %s",
				export.Shoot.Namespace, export.Shoot.Name, cmp.Or(export.Shoot.UID, "unknown"), s.ID())}
		}
	}
	if gap := s.Gap(inspect.InputShootState); gap != nil {
		if s.Stage().InDestination() {
			return &RefusalError{Reason: "a restore can only be repaired together with its ShootState, but " + gap.Reason}
		}
		p.addNote("The ShootState was not read: %s.", gap.Reason)
	}
	if gap := s.Gap(inspect.InputNodes); gap != nil && p.Wait == nil {
		p.addNote("Only the copies were compared, because %s.", gap.Reason)
	}
	return nil
}

func (p *planner) addNote(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// useBestRecord is the step that repairs the saved state without giving up on a machine.
func (p *planner) useBestRecord() Step {
	best := p.current.BestRecord(p.forecast)
	return Step{"To keep them, repair from " + best.String(), p.advisor.Repair(best.Source)}
}

func (p *planner) shortName(name string) string {
	return words.Short(name, p.current.ControlPlaneNamespace)
}

func (p *planner) shortNames(names []string) string {
	return words.List(words.Map(names, p.shortName), 4)
}

func namesOf(machines []*inspect.Machine) []string {
	return words.Map(machines, func(m *inspect.Machine) string { return m.Name })
}

func stateOf(c *inspect.Copy) *inspect.State {
	if c == nil {
		return &inspect.State{}
	}
	return c.State
}
