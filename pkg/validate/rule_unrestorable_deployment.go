package validate

import "github.com/machinestate/machinestate/pkg/inspect"

var unrestorableDeployment = Rule{
	Name: UnrestorableDeployment, Scope: ScopeState, Severity: "error; warning for a backup",
	Summary: "The restore would panic on a deployment's entry, or pass over it.",
	Cause: "The entry is null, has machines but no set, or is not among the pools and deployments that the shoot wants, as after " +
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
			default:
				continue
			}
			r.report(h)
		}
	})
	for _, m := range r.machinesWith(inspect.FateLost, inspect.CauseNotWanted) {
		r.report(hit{
			severity: Error, transient: r.reconciling(), about: aboutRestore, objects: []string{deploymentRef(m.Deployment)},
			what: "The destination will not ask for a deployment that has machines", detail: r.short(m.Deployment),
			effect: "The restore would pass over the entry, and its VMs would be deleted.",
			remedy: "Let the shoot reconcile until the old pool is gone, or give the pool its former name and zones.",
		})
	}
}
