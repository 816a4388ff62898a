package validate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var annotatedTemplate = Rule{
	Name: AnnotatedTemplate, Scope: ScopeState, Severity: "error",
	Summary: "A MachineSet's template has an annotation that the restored MachineDeployment will not have.",
	Cause: "From gardenlet 1.132, gardener.cloud/operation=rollout-workers permanently adds the annotation rollout-workers to " +
		"the template. The MachineSet is saved with the annotation, but the restore creates the MachineDeployment without it.",
	Consequence: "After the restore no MachineSet matches the deployment, so all its VMs are replaced at the same time, " +
		"regardless of maxSurge.",
	Remedy: "Before the migration, pause the deployment, remove the annotations from the templates of the deployment and its " +
		"MachineSet, and resume it. This does not roll any node. The finding prints the commands.",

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
		remedy:  "Expect new nodes. To keep the old nodes, remove the annotations from the saved MachineSets before the restore creates them.",
	}
	if r.inScope(ScopeStart) && r.Objects != nil && !r.forecast.Saved {
		h.remedy = "Remove the annotations while the deployments are paused. This does not roll any node. In the seed, run"
		h.command = r.removeAnnotationsCommand(affected)
		if slices.ContainsFunc(r.deployments, func(d *liveDeployment) bool { return affected[d.Name] && d.rolling() }) {
			h.setRemedy("Wait for the rollout to finish. Then run check again to get the commands that remove the annotations.")
		}
	}
	r.report(h)
}

// removeAnnotationsCommand does not resume a deployment that was already paused.
func (r *run) removeAnnotationsCommand(affected map[string]bool) string {
	var deployments, sets, unpaused []string
	for _, d := range r.deployments {
		if !affected[d.Name] {
			continue
		}
		deployments = append(deployments, d.Name)
		if !d.Spec.Paused {
			unpaused = append(unpaused, d.Name)
		}
		for _, set := range d.nonEmptySets {
			sets = append(sets, set.Name)
		}
	}
	var commands []string
	patch := func(resource string, names []string, spec string) {
		if len(names) > 0 {
			commands = append(commands, fmt.Sprintf(`kubectl patch %s.machine.sapcloud.io %s -n %s --type merge -p '{"spec":%s}'`,
				resource, strings.Join(words.Map(names, words.ShellQuote), " "), words.ShellQuote(r.ControlPlaneNamespace), spec))
		}
	}
	const withoutAnnotations = `{"template":{"metadata":{"annotations":null}}}`
	patch("machinedeployments", unpaused, `{"paused":true}`)
	patch("machinesets", sets, withoutAnnotations)
	patch("machinedeployments", deployments, withoutAnnotations)
	patch("machinedeployments", unpaused, `{"paused":false}`)
	return strings.Join(commands, " && ")
}
