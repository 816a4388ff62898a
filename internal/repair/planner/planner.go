// Package planner plans how to fix a shoot's machine state. It reads and writes no cluster.
//
// The comment of package repair, in ../doc.go, explains the words and lists the steps of a plan with their files.
package planner

import (
	"fmt"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// New plans the repair of a shoot. The error is a *RefusalError if no plan is safe.
func New(s *inspect.Snapshot, options Options) (*Plan, error) {
	p := newPlanner(s, options)
	steps := []func() error{
		p.checkInputs, p.chooseRecord, p.extendTarget, p.rescue, p.checkProviderIDs, p.fixClasses, p.removeTemplateAnnotations,
		p.save, p.removeDuplicates, p.finishDeletion, p.checkNothingLost, p.exportRescue, p.clearGate,
	}
	switch {
	case len(options.Undo) > 0:
		steps = []func() error{p.checkInputs, p.undo, p.checkNothingLost}
	case options.From == inspect.SourceNodes && p.nodesWillReturn():
		p.plan.Wait = &advice.Step{Text: "Wait for the shoot's API server, to read the Nodes"}
		steps = []func() error{p.checkInputs}
	}
	if err := runSteps(steps...); err != nil {
		return nil, err
	}
	p.sortEdits()
	p.planWait()
	p.planMark()
	p.planConfirmation()
	p.planUnmark()
	p.planOverrideRemoval()
	p.noteNodes()
	p.planRelease()
	p.checkResult()
	p.tidyCasualties()
	return p.plan, nil
}

func runSteps(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// planner holds what the steps of a plan share.
type planner struct {
	options Options
	plan    *Plan
	advisor advice.Advisor

	// current is the shoot as it was read. No step changes it.
	current *inspect.Snapshot
	// forecast is that of current.
	forecast *inspect.Forecast
	// evidence is that of forecast, or after a restore that of the saved state.
	evidence inspect.Evidence
	// hasCompleteCopy says that a copy lists every VM. After a restore from a state that lacked some, the seed's Machines do not.
	hasCompleteCopy bool
	journal         journal

	// after is a simulation of the shoot as the plan leaves it. Each step applies its writes to it.
	after *inspect.Snapshot
	// objects are the machine objects of after. It is nil unless they were read and stay in that seed.
	objects *objectsDraft

	// record is the copy that target is taken from, or nil.
	record *inspect.Copy
	// target is the state that the restore should read.
	target *inspect.State
	// saveSummary is the summary of the edit that stores target. It is empty if the saved state can stay.
	saveSummary string
	// followsSeed says that the stored copies must describe the seed, so that a retry of the restore creates nothing.
	followsSeed bool
	// targetNeedsNodes says that target gets the machines that only the Nodes know.
	targetNeedsNodes bool

	// No Machine can be made for unprotectedNodes, and notReadyNodes get one only on request.
	unprotectedNodes, notReadyNodes []string
	// nodesKeepGateClosed says that only such Nodes stand in the way of a clearance.
	nodesKeepGateClosed bool
	// withoutProviderID names the rebuilt Machines whose providerID is not known.
	withoutProviderID []string
}

func newPlanner(s *inspect.Snapshot, options Options) *planner {
	p := &planner{options: options, plan: &Plan{discarded: Discarded{}}, advisor: options.Invocation.For(s), journal: journalOf(s)}
	p.recallWatchedState(s)
	p.current = s.WithWitnesses(p.witnesses()...)
	p.target = stateOf(p.saved())
	p.recallCasualties()
	p.forecast = p.forecastCurrent()
	p.weighEvidence()
	p.beginSimulation()
	return p
}

// witnesses returns the exports that the caller has passed.
func (p *planner) witnesses() (copies []*inspect.Copy) {
	for _, export := range []*inspect.Export{p.options.Export, p.options.Backup} {
		if export != nil {
			copies = append(copies, export.Copy())
		}
	}
	return copies
}

func (p *planner) forecastCurrent() *inspect.Forecast {
	// As a witness, the state that was restored shows what the autoscaler has removed since.
	if saved := p.saved(); saved != nil && p.current.RestoreEnded() {
		return p.current.WithWitnesses(saved).Forecast()
	}
	return p.current.Forecast()
}

// saved returns the saved state as it was read, or nil.
func (p *planner) saved() *inspect.Copy { return p.current.Copy(inspect.SourceShootState) }

// savedAfter returns the saved state as the plan leaves it, or nil.
func (p *planner) savedAfter() *inspect.Copy { return p.after.Copy(inspect.SourceShootState) }

func (p *planner) addNote(format string, args ...any) {
	p.plan.Notes = append(p.plan.Notes, fmt.Sprintf(format, args...))
}

func (p *planner) shortName(name string) string {
	return words.Short(name, p.current.ControlPlaneNamespace)
}

func (p *planner) shortNames(names []string) string {
	return words.List(words.Map(names, p.shortName), 4)
}
