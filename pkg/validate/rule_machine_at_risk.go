package validate

import (
	"slices"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var machineAtRisk = Rule{
	Name: MachineAtRisk, Scope: ScopeAny, Severity: "error",
	Summary: "A machine is restored but may not stay, and no other error says so.",
	Cause: "Its Node is not ready or is gone, its Machine has a VM and no phase yet, or it has become unhealthy or begun to " +
		"terminate since the migration started.",
	Consequence: "A restored Machine that is not Running within its creation timeout is replaced. One that was being deleted " +
		"comes back as surplus, and any machine of its deployment may go instead.",
	Remedy: "Wait until the machine is Running on a ready Node, or is gone. If that does not happen, fix or delete it.",

	check: checkMachineAtRisk,
}

// checkMachineAtRisk runs after the rules that know the causes, and reports what they have left.
func checkMachineAtRisk(r *run) {
	if !r.hasCopy() {
		return
	}
	reported := map[string]bool{}
	for _, h := range r.earlier {
		for _, object := range h.objects {
			reported[object] = reported[object] || h.severity == Error
		}
	}
	atRisk := slices.DeleteFunc(r.forecast.With(inspect.FateComesBack), func(m *inspect.MachineForecast) bool {
		return !m.IsAtRisk() || !m.HasVM() || reported[machineRef(m.Name)] || reported[deploymentRef(m.Deployment)]
	})
	if len(atRisk) == 0 {
		return
	}
	remedy := "Wait until they have recovered or are gone, or fix or delete them."
	if r.Stage().UnderWay() {
		remedy = "Wait. Nodes take a moment to report after the shoot's API server has moved."
	}
	r.report(hit{
		severity: Error, transient: r.Stage().UnderWay() || !r.ControllerIsStopped(), objects: forecastRefs(atRisk),
		problem: "Machines are not Running on a ready Node", detail: words.Count(len(atRisk), "machine"),
		effect: "After the restore they are replaced unless they recover.",
		remedy: remedy,
	})
}
