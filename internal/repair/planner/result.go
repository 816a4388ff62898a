package planner

import (
	"slices"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// checkResult runs check on the shoot as the plan leaves it.
func (p *planner) checkResult() {
	p.plan.GaveUp = p.forecast.GaveUp
	if p.plan.Wait != nil {
		return
	}
	p.simulateEnd()
	for _, finding := range validate.Check(p.after, validate.Options{Now: p.options.Now, Advisor: p.advisor}).Findings {
		if p.endangersMachines(finding) && !p.isAboutCasualties(finding) {
			p.plan.Remaining = append(p.plan.Remaining, p.withRemedy(finding))
		}
	}
	// The remedies go by whether these Nodes are given up, so the later plans must come to the same ones.
	if len(p.plan.Remaining) > 0 {
		p.discard(lossOfVMs, p.nodesWithVM(p.unprotectedNodes)...)
	}
	p.planUnknown()
	p.plan.Start = p.shouldStart()
}

// endangersMachines is false for an error that only keeps an idle shoot from starting a migration.
func (p *planner) endangersMachines(finding validate.Finding) bool {
	isBound := p.current.Stage().IsBound()
	if finding.Severity != validate.Error || (finding.Transient && !isBound) || finding.Rule == validate.UnhealthyShoot {
		return false
	}
	rule, _ := validate.Lookup(finding.Rule)
	if rule.Scope == validate.ScopeState || rule.Name == validate.ControllerRunning || rule.Name == validate.UnfinishedRepair {
		return true
	}
	return isBound && (rule.Scope == validate.ScopeStart || rule.Name == validate.EmptyPool)
}

// isOnlyAbout reports whether the finding has objects, and each is among these.
func isOnlyAbout(finding validate.Finding, objects []string) bool {
	return len(finding.Objects) > 0 && containsAll(objects, finding.Objects)
}

func (p *planner) isAboutCasualties(finding validate.Finding) bool {
	return isOnlyAbout(finding, words.Map(slices.Concat(p.plan.Gone, p.plan.Drained), machineRef))
}

// isAboutNodes reports whether the finding names only these Nodes, their Machines, or the deployments that are gone with them.
func (p *planner) isAboutNodes(finding validate.Finding, nodes []string) bool {
	var objects []string
	for _, m := range p.forecast.Machines {
		if p.mayHaveNode(&m) && slices.Contains(nodes, m.Node) {
			objects = append(objects, "Node/"+m.Node, machineRef(m.Name))
			if m.Cause == inspect.CauseNotWanted {
				objects = append(objects, inspect.KindMachineDeployment+"/"+m.Deployment)
			}
		}
	}
	return isOnlyAbout(finding, objects)
}

func machineRef(name string) string { return inspect.KindMachine + "/" + name }
