package validate

import (
	"fmt"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var repeatedMachine = Rule{
	Name: RepeatedMachine, Scope: ScopeState, Severity: "warning",
	Summary: "A Machine is stored more than once.",
	Cause:   "gardenlet 1.82 to 1.128 adds the Machines of all earlier deployments to each deployment's entry.",
	Consequence: "The restore creates each Machine once, so nothing is lost. But the size of the state grows with the number of " +
		"deployments times the number of machines, and can reach etcd's limit.",
	Remedy: "Update gardenlet to 1.129 or later. repair removes the repeated records from the stored state.",

	check: checkRepeatedMachine,
}

func checkRepeatedMachine(r *run) {
	r.eachState(func(c *inspect.Copy) {
		repeats := c.State.Repeats()
		if len(repeats) == 0 {
			return
		}
		r.report(hit{
			severity: Warning, objects: machineRefs(repeats),
			problem: "Machines are stored more than once",
			detail:  fmt.Sprintf("%d records for %s", len(c.State.Machines)+len(repeats), words.Count(len(c.State.Machines), "machine")),
			effect:  "The restore creates each Machine once, but the state is larger than necessary.",
			remedy:  "Update gardenlet to 1.129 or later, or remove the repeated records", command: r.Advisor.Repair(""),
		})
	})
}
