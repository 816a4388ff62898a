package validate

import (
	"fmt"
	"maps"
	"slices"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var annotatedTemplate = Rule{
	Name: AnnotatedTemplate, Scope: ScopeState, Severity: "error",
	Summary: "A MachineSet's template has an annotation that the restored MachineDeployment will not have.",
	Cause: "From gardenlet 1.132, gardener.cloud/operation=rollout-workers permanently adds the annotation rollout-workers to " +
		"the template. The MachineSet is saved with the annotation, but the restore creates the MachineDeployment without it.",
	Consequence: "After the restore no MachineSet matches the deployment, so all its VMs are replaced at the same time, " +
		"regardless of maxSurge.",
	Remedy: "Run repair --apply. Before the migration, it removes the annotations from the templates of the deployment and its " +
		"MachineSet without rolling a node. Later it removes them from the saved state, until the restore has created the MachineSet.",

	check: checkAnnotatedTemplate,
}

func checkAnnotatedTemplate(r *run) {
	if !r.hasCopy() {
		return
	}
	machines := r.machinesWith(inspect.FateReplaced, inspect.CauseTemplateAnnotation)
	if len(machines) == 0 {
		return
	}
	affected := map[string]bool{}
	for _, m := range machines {
		affected[m.Deployment] = true
	}
	deployments := slices.Sorted(maps.Keys(affected))
	h := hit{
		severity: Error, objects: words.Map(deployments, deploymentRef),
		problem: "Templates have an annotation that the restore drops, such as rollout-workers",
		detail:  words.List(words.Map(deployments, r.shortName), detailsShown),
		effect:  fmt.Sprintf("The VMs of %s would be replaced at the same time.", words.Count(len(machines), "machine")),
		remedy:  "Remove the annotations, which does not roll any node", command: r.Advisor.Repair(""),
	}
	switch {
	case r.Stage().InDestination() && r.Objects != nil &&
		slices.ContainsFunc(r.Objects.Sets, func(set *inspect.LiveSet) bool { return affected[set.Labels["name"]] }):
		h.setRemedy("Expect new nodes, because the restore has created the MachineSets. To keep the old nodes, remove the annotations " +
			"from their templates before machine-controller-manager starts.")
	case r.forecast.Saved:
	case r.Stage().EmptiesSource():
		h.remedy = "As soon as gardenlet has saved the state, remove the annotations from it"
	case slices.ContainsFunc(r.deployments, func(d *inspect.LiveDeployment) bool { return affected[d.Name] && d.IsRolling() }):
		h.remedy = "Wait for the rollout to finish, and then remove the annotations"
	}
	r.report(h)
}
