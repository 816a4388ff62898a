package validate

import (
	"fmt"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var repeatedMachine = Rule{
	Name: RepeatedMachine, Scope: ScopeState, Severity: "warning",
	Summary:     "A Machine is stored more than once.",
	Cause:       "Gardenlets 1.82 to 1.128 add the Machines of all earlier deployments to each deployment's entry.",
	Consequence: "The restore creates each Machine once, so nothing is lost. But the state grows with deployments times machines, towards etcd's limit.",
	Remedy:      "Update gardenlet to 1.129 or later. repair drops the repeats from the stored state.",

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
			what:   "Machines are stored more than once",
			detail: fmt.Sprintf("%d records for %s", len(c.State.Machines)+len(repeats), words.Count(len(c.State.Machines), "machine")),
			effect: "The restore creates each once, but the state is larger than it need be.",
			remedy: "Update gardenlet to 1.129 or later, or drop the repeats", command: r.command("repair", "--apply"),
		})
	})
}
