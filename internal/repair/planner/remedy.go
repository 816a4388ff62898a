package planner

import (
	"slices"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// withRemedy gives a finding that the plan cannot fix a step that can.
func (p *planner) withRemedy(finding validate.Finding) validate.Finding {
	remedy := p.remedyForNodes(finding)
	if remedy == nil && p.leadsBackHere(finding) {
		remedy = p.remedyBeyondRepair()
	}
	if remedy != nil {
		finding.Remedy, finding.Command = remedy.String(), remedy.Command
	}
	return finding
}

// remedyForNodes returns nil unless the cause is a Node to which the plan gives no Machine.
func (p *planner) remedyForNodes(finding validate.Finding) *advice.Step {
	isAboutHold := finding.Rule == validate.UnfinishedRepair
	isAboutUnprotected := p.isAboutNodes(finding, p.unprotectedNodes)
	blocksStart := isAboutHold || (isAboutUnprotected && (p.plan.Hold || p.nodesKeepGateClosed))
	notReady := p.lostNodesThatAreNotReady()
	switch {
	case blocksStart && p.mustKeep(p.nodesWithVM(p.unprotectedNodes)):
		return &advice.Step{
			Text:    "Drain " + listAll(p.unprotectedNodes) + ". Once the Nodes without a Machine are drained, give them up",
			Command: p.discardCommand(),
		}
	case len(notReady) > 0 && (isAboutHold || p.isAboutNodes(finding, slices.Concat(p.unprotectedNodes, notReady))):
		return &advice.Step{
			Text:    "Delete each Node that is not ready and has no VM, and run repair again. To give the others a Machine",
			Command: p.advisor.Repair(inspect.SourceNodes),
		}
	case isAboutUnprotected:
		return &advice.Step{Text: "No Machine can be made for these Nodes, so drain them."}
	default:
		return nil
	}
}

func (p *planner) lostNodesThatAreNotReady() (names []string) {
	for _, m := range p.forecast.With(inspect.FateLost) {
		if m.NodeNotReady && (m.KnownFrom == inspect.SourceNodes || slices.Contains(p.notReadyNodes, m.Node)) {
			names = append(names, m.Node)
		}
	}
	return names
}

// leadsBackHere reports whether the finding advises a repair without a record, which has just left it unfixed.
func (p *planner) leadsBackHere(finding validate.Finding) bool {
	// These say themselves when a repair can help.
	if finding.Rule == validate.StuckMachine || finding.Rule == validate.EmptyPool {
		return false
	}
	// The command is what counts: most rules advise another for each cause.
	return finding.Command == p.advisor.Repair("")
}

func (p *planner) remedyBeyondRepair() *advice.Step {
	hibernates, _ := p.current.Hibernation()
	switch {
	case hibernates:
		return &advice.Step{
			Text: "No machine is rescued in a shoot that is to be hibernated. To keep the VMs, turn hibernation off and repair again.",
		}
	case p.awaitsSave():
		return &advice.Step{Text: "Once the migration has saved its state, add them to it", Command: p.advisor.Repair(inspect.SourceNodes)}
	default:
		return &advice.Step{
			Text:    "This needs a change by hand. See how the Machines differ from the Nodes",
			Command: p.advisor.Plugin("diff", string(inspect.SourceNodes), string(inspect.SourceLive)),
		}
	}
}

// repairFromBestRecord is the step that repairs the saved state without giving up on a machine.
func (p *planner) repairFromBestRecord() advice.Step {
	best := p.current.BestRecord(p.forecast)
	return advice.Step{Text: "To keep them, repair from " + best.String(), Command: p.advisor.Repair(best.Source)}
}

func (p *planner) discardCommand() string {
	return p.advisor.Plugin("repair", "--discard-missing", "--apply")
}

// applyFlag is empty for files, so that a command for the clusters first shows its plan.
func (p *planner) applyFlag() []string {
	if p.options.Invocation.FromFiles {
		return nil
	}
	return []string{"--apply"}
}
