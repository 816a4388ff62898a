package validate

import (
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var controllerRunning = Rule{
	Name: ControllerRunning, Scope: ScopeAny, Severity: "error",
	Summary: "machine-controller-manager is running in a seed that does not have all the Machines.",
	Cause: "It started in the destination before all Machines were restored, or it is running in a seed that the shoot has left " +
		"or is leaving. check looks for it in the seed that the --against export names, and in the seeds that it can reach through " +
		"a flag or a context.",
	Consequence: "It deletes every VM that has no Machine, without a drain. It does so seconds after it starts, and then every 30 minutes.",
	Remedy: "In the destination, run repair --apply immediately. It holds machine-controller-manager, creates the missing Machines, " +
		"and names the VMs that are gone. In any other seed, scale it to zero immediately.",

	check: checkControllerRunning,
}

func checkControllerRunning(r *run) {
	// After a migration, only an export leads to the seed that the shoot has left.
	isRelevant := r.inScope(ScopeMigration) || len(r.forecast.MisplacedControllers) > 0
	if !r.applies(isRelevant) || !r.has(inspect.InputShoot) || !r.applies(!r.Workerless()) {
		return
	}
	for _, seed := range r.forecast.MisplacedControllers {
		problem := "machine-controller-manager is running in " + seed + ", which the Machines have left or are leaving"
		if r.forecast.ControllerRuns && seed != r.SeedName() {
			problem = "machine-controller-manager is running in both " + seed + " and " + r.SeedName()
		}
		r.report(hit{
			severity: Error, objects: []string{controllerRef}, problem: problem,
			effect: "It deletes every VM that has no Machine in its seed, without a drain.",
			remedy: "Stop it in " + seed + " immediately", command: r.Advisor.StopController(seed),
		})
	}

	missing := slices.DeleteFunc(r.forecast.With(inspect.FateLost), func(m *inspect.MachineForecast) bool { return m.InSeed })
	if r.Stage().InDestination() && r.forecast.ControllerHasRun && len(missing) > 0 {
		h := hit{
			severity: Error, objects: forecastRefs(missing),
			problem: fmt.Sprintf("machine-controller-manager has started in %s without %s",
				r.SeedName(), words.Count(len(missing), "machine")),
			effect: "It deletes their VMs without a drain.",
			remedy: "Rescue the remaining VMs immediately", command: r.rescueCommand(missing),
		}
		if r.ControllerIsStopped() {
			h.effect = "It is stopped now, but it has probably deleted their VMs."
			h.remedy = "Rescue the remaining VMs before it starts again"
		}
		r.report(h)
	}
	r.has(inspect.InputController, inspect.InputOtherSeeds)
}
