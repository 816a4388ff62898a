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
	Summary: "A MachineSet's template has an annotation, which the restored deployment will lack.",
	Cause: "From gardenlet 1.132, gardener.cloud/operation=rollout-workers leaves the annotation rollout-workers in the " +
		"template for good. The set is saved with it, but the deployment is created anew without it.",
	Consequence: "No set matches the deployment after the restore, so every VM of it is replaced: all at once, whatever maxSurge says.",
	Remedy: "Before the migration, pause the deployment, remove the annotations from the templates of the deployment and its " +
		"set, and resume it. That rolls no node. The finding has the commands.",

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
		what:   "Templates have an annotation that the restore drops, as rollout-workers leaves one",
		detail: words.List(words.Map(deployments, r.short), detailsShown),
		effect: fmt.Sprintf("The VMs of %s would be replaced, all at once.", words.Count(len(machines), "machine")),
		remedy: "Expect the new nodes. To keep the old ones, the annotations have to go from the saved MachineSets before the restore creates them.",
	}
	if r.inScope(ScopeStart) && r.Objects != nil && !r.forecast.Saved {
		h.remedy = "Remove them from deployments and sets while those are paused, which rolls no node. In the seed, run"
		h.command = r.removeAnnotationsCommand(affected)
		if slices.ContainsFunc(r.deployments, func(d *liveDeployment) bool { return affected[d.Name] && d.rolling() }) {
			h.remedy, h.command = "Let the rollout end, then check again for the commands that remove the annotations.", ""
		}
	}
	r.report(h)
}

// removeAnnotationsCommand leaves a deployment paused that somebody has paused before.
func (r *run) removeAnnotationsCommand(affected map[string]bool) string {
	var deployments, sets, running []string
	for _, d := range r.deployments {
		if !affected[d.Name] {
			continue
		}
		deployments = append(deployments, d.Name)
		if !d.Spec.Paused {
			running = append(running, d.Name)
		}
		for _, set := range d.populated {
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
	patch("machinedeployments", running, `{"paused":true}`)
	patch("machinesets", sets, withoutAnnotations)
	patch("machinedeployments", deployments, withoutAnnotations)
	patch("machinedeployments", running, `{"paused":false}`)
	return strings.Join(commands, " && ")
}
