package validate

import (
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var controllerRunning = Rule{
	Name: ControllerRunning, Scope: ScopeMigration, Severity: "error",
	Summary: "machine-controller-manager runs where it does not have all the Machines.",
	Cause: "It has started in the destination before the Machines are back, or it runs in a seed that the shoot has left " +
		"or is leaving. check looks for it in the seed of --against, and in the seeds that a flag or a context leads to.",
	Consequence: "It deletes every VM for which it has no Machine, undrained: seconds after its start, and every 30 minutes.",
	Remedy:      "Scale it to zero at once. In the destination, then run repair.",

	check: checkControllerRunning,
}

func checkControllerRunning(r *run) {
	if !r.has(inspect.InputShoot) || !r.applies(!r.Workerless()) {
		return
	}
	stop := words.StopController(r.ControlPlaneNamespace)
	for _, seed := range r.forecast.MisplacedControllers {
		what := "machine-controller-manager runs in " + seed + ", which does not keep the Machines"
		if r.forecast.ControllerRuns && seed != r.SeedName() {
			what = "machine-controller-manager runs in both " + seed + " and " + r.SeedName()
		}
		r.report(hit{
			severity: Error, objects: []string{controllerRef}, what: what,
			effect: "It deletes every VM for which it has no Machine, undrained.",
			remedy: "Stop it in " + seed + " at once", command: stop,
		})
	}

	missing := slices.DeleteFunc(r.forecast.With(inspect.FateLost), func(m *inspect.MachineForecast) bool {
		return m.InSeed || (m.Cause != inspect.CauseControllerRuns && !r.forecast.ControllerRuns)
	})
	if r.Stage().InDestination() && len(missing) > 0 {
		h := hit{
			severity: Error, objects: forecastRefs(missing),
			what:   fmt.Sprintf("machine-controller-manager has started in %s without %s", r.SeedName(), words.Count(len(missing), "machine")),
			effect: "It deletes their VMs, undrained.",
			remedy: "Stop it in " + r.SeedName() + " at once, then run repair", command: stop,
		}
		if r.controllerStopped() {
			h.effect = "It is stopped now, but has most likely deleted their VMs."
			h.remedy, h.command = "Ask the provider which VMs are left. Their Machines have to be there before it starts again.", ""
		}
		r.report(h)
	}
	r.has(inspect.InputController, inspect.InputOtherSeeds)
}
