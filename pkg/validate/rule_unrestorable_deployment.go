package validate

import (
	"slices"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var unrestorableDeployment = Rule{
	Name: UnrestorableDeployment, Scope: ScopeState, Severity: "error; warning for a backup",
	Summary: "The restore would panic on a deployment's entry, or pass over it.",
	Cause: "The entry is null, has machines but no set, or is not among the deployments that the Worker wants, as after " +
		"a pool was removed or renamed and the change was not reconciled.",
	Consequence: "A null entry makes gardenlet's restore step panic. The others are skipped without a word, and their VMs are deleted.",
	Remedy: "Before a migration, let the shoot reconcile. After the save, put an export back with repair --from-export; " +
		"without one, repair can drop a null entry.",

	check: checkUnrestorableDeployment,
}

func checkUnrestorableDeployment(r *run) {
	r.eachState(func(c *inspect.Copy) {
		for _, d := range c.State.Deployments {
			h := hit{
				severity: Error, about: r.about(c), detail: r.short(d.Name), objects: []string{deploymentRef(d.Name)},
				effect: "The restore would pass over the entry, and its VMs would be deleted.",
				remedy: "Put an export back", command: r.command("repair", "--from-export", "FILE"),
			}
			machines := len(d.Counted())
			switch {
			case d.Null:
				h.what, h.effect = "An entry is null", "gardenlet's restore step would panic on every retry."
				h.remedy, h.command = "Put an export back with --from-export or, if the deployment had no machines, drop the entry", r.command("repair", "--apply")
			case machines > 0 && len(d.Sets) == 0:
				h.what = "An entry has machines but no MachineSet"
			case machines > 0 && r.Worker != nil && len(r.Worker.Wanted) > 0 && !slices.Contains(r.Worker.Wanted, d.Name):
				h.what = "The Worker does not want a deployment that has machines"
				h.remedy, h.command = "Let the shoot reconcile until the old pool is gone, or give the pool its former name and zones.", ""
			default:
				continue
			}
			r.report(h)
		}
	})
}
