package validate

import "github.com/machinestate/machinestate/pkg/inspect"

var unrestorableDeployment = Rule{
	Name: UnrestorableDeployment, Scope: ScopeState, Severity: "error; warning for a backup",
	Summary: "The restore would panic on a deployment's entry, or skip it.",
	Cause: "The entry is null, has machines but no MachineSet, or does not belong to any pool or deployment that the shoot " +
		"wants. The last case occurs when a pool was removed or renamed and the change was not reconciled.",
	Consequence: "A null entry makes gardenlet's restore step panic. In the other cases the entry is skipped without any error, " +
		"and its VMs are deleted.",
	Remedy: "Before a migration, reconcile the shoot. If the state is already saved, restore it with repair --from or " +
		"--from-export; the finding names the best record. If a null entry had no machines, repair --discard-missing removes it.",

	check: checkUnrestorableDeployment,
}

func checkUnrestorableDeployment(r *run) {
	r.eachState(func(c *inspect.Copy) {
		for _, d := range c.State.Deployments {
			h := hit{
				severity: Error, about: r.about(c), detail: r.shortName(d.Name), objects: []string{deploymentRef(d.Name)},
				effect: "The restore would skip the entry, and its VMs would be deleted.",
			}
			machines := len(d.Counted())
			switch {
			case d.Null:
				h.problem = "An entry is null"
				h.effect = "gardenlet's restore step would panic on every retry."
			case machines > 0 && len(d.Sets) == 0:
				h.problem = "An entry has machines but no MachineSet"
			default:
				continue
			}
			h.remedy, h.command = r.restoreRemedy()
			if d.Null {
				h.remedy = "If the deployment had no machines, repair --discard-missing removes the entry. Otherwise " +
					lowerFirst(h.remedy)
			}
			if c == r.backup {
				h.setRemedy("Wait for the next backup, which replaces this copy.")
			}
			r.report(h)
		}
	})
	for _, m := range r.machinesWith(inspect.FateLost, inspect.CauseNotWanted) {
		r.report(hit{
			severity: Error, transient: r.reconciling(), about: aboutRestore, objects: []string{deploymentRef(m.Deployment)},
			problem: "The destination will not create a deployment that has machines", detail: r.shortName(m.Deployment),
			effect: "The restore would skip the entry, and its VMs would be deleted.",
			remedy: "Reconcile the shoot until the old pool is deleted, or give the pool its previous name and zones.",
		})
	}
}
