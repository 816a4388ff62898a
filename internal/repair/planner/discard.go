package planner

import (
	"slices"

	"github.com/machinestate/machinestate/internal/text/advice"
)

// Loss is a kind of thing that the user can give up with --discard-missing.
type Loss int

const (
	// lossOfVMs comes with the names of Machines or Nodes, or with providerIDs.
	lossOfVMs Loss = iota
	// lossOfNullEntries comes with the names of deployments.
	lossOfNullEntries
	// lossOfUnreadableState comes with the source of the duplicate that replaces it.
	lossOfUnreadableState
	lossOfOverwrittenState
	// lossOfProof is going on without a complete record.
	lossOfProof
)

// Discarded is what a plan gives up, with the names for those kinds that have any.
type Discarded map[Loss][]string

var orDiscard = advice.Step{Text: "If they are gone, run this command again with --discard-missing."}

// discardsAnything is true only for a run's first plan, so that the flag covers nothing that the user was not shown.
func (p *planner) discardsAnything() bool {
	return p.options.DiscardMissing && !p.options.Memory.HasTriedPlan
}

// mayDiscard reports whether the user accepts the loss. A step that then takes it calls discard.
func (p *planner) mayDiscard(loss Loss, names ...string) bool {
	accepted, isAccepted := p.options.Memory.Discarded[loss]
	return p.discardsAnything() || (isAccepted && containsAll(accepted, names))
}

// discard notes a loss that the first plan takes, so that the later plans of the run may take it too.
func (p *planner) discard(loss Loss, names ...string) {
	if p.discardsAnything() {
		p.plan.discarded[loss] = slices.Concat(p.plan.discarded[loss], names)
	}
}
