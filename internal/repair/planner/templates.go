package planner

import (
	"cmp"
	"maps"
	"slices"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// pause marks the deployment, so that a later repair resumes it. An annotation would be copied to its set.
func pause(d *machinev1alpha1.MachineDeployment) {
	d.Spec.Paused = true
	metav1.SetMetaDataLabel(&d.ObjectMeta, inspect.KeyRepair, "paused")
}

// removeTemplateAnnotations removes what rollout-workers leaves in the templates, because the restore creates the
// deployment without it and then replaces every VM. A paused deployment does not roll while the templates differ.
func (p *planner) removeTemplateAnnotations() error {
	if p.objects == nil {
		return nil
	}
	annotated := filter(p.objects.Deployments, p.needsCleanTemplate)
	p.pauseDeployments(annotated)
	p.cleanTemplates(annotated)
	p.resumeDeployments()
	if len(p.plan.Changes) > 0 {
		p.simulateCopy(inspect.SourceLive, p.objects.Copy())
	}
	return p.objects.err
}

func (p *planner) pauseDeployments(deployments []*machinev1alpha1.MachineDeployment) {
	for _, d := range deployments {
		if !d.Spec.Paused {
			p.objects.patch(inspect.KindMachineDeployment, d, "paused", func() { pause(d) })
		}
	}
	p.addChange(Change{Summary: "Pause the deployments whose template has an annotation"})
}

func (p *planner) cleanTemplates(deployments []*machinev1alpha1.MachineDeployment) {
	for _, d := range deployments {
		if d.Spec.Template.Annotations != nil {
			p.objects.patch(inspect.KindMachineDeployment, d, "no template annotations", func() { d.Spec.Template.Annotations = nil })
		}
	}
	p.addChange(Change{Summary: "Remove the annotations from the deployments' templates", Delayed: true})
	for _, set := range p.objects.Sets {
		if len(set.Spec.Template.Annotations) > 0 && p.needsCleanSet(set, deployments) {
			p.objects.patchSet(set, "no template annotations", func() { set.Spec.Template.Annotations = nil })
		}
	}
	p.addChange(Change{Summary: "Remove the annotations from the sets' templates"})
}

// resumeDeployments includes those that an earlier plan has paused, once their class is known.
func (p *planner) resumeDeployments() {
	for _, d := range p.objects.Deployments {
		if inspect.IsPausedByRepair(d) && classOf(&d.Spec.Template) != inspect.UnknownClass {
			p.objects.patch(inspect.KindMachineDeployment, d, "not paused", func() {
				d.Spec.Paused = false
				delete(d.Labels, inspect.KeyRepair)
			})
		}
	}
	p.addChange(Change{Summary: "Resume the deployments", Delayed: true})
}

// needsCleanTemplate is false during a rollout, which has to finish first.
func (p *planner) needsCleanTemplate(d *machinev1alpha1.MachineDeployment) bool {
	sets := p.objects.activeSetsOf(d.Name)
	if p.current.Saved() || len(sets) != 1 || len(sets[0].Spec.Template.Annotations) == 0 {
		return false
	}
	isHalfDone := d.Spec.Paused && len(d.Spec.Template.Annotations) == 0
	return isHalfDone || maps.Equal(d.Spec.Template.Annotations, sets[0].Spec.Template.Annotations)
}

func (p *planner) needsCleanSet(set *inspect.LiveSet, cleaned []*machinev1alpha1.MachineDeployment) bool {
	d := p.objects.Deployment(set.Labels[labelName])
	if p.current.Saved() {
		return !p.forecast.ControllerHasRun && (d == nil || len(d.Spec.Template.Annotations) == 0)
	}
	// An empty set of an earlier rollout would become a second current one.
	return slices.Contains(cleaned, d) && slices.Contains(p.objects.activeSetsOf(d.Name), set)
}

// removeSavedAnnotations does the same in the target, until machine-controller-manager has begun to roll.
func (p *planner) removeSavedAnnotations() (err error) {
	if p.forecast.ControllerHasRun {
		return nil
	}
	d := newStateDraft(p.target)
	for i := range p.target.Deployments {
		stored := &p.target.Deployments[i]
		inSeed := p.current.Objects.Deployment(stored.Name)
		keepsAnnotations := p.objects != nil && inSeed != nil && len(inSeed.Spec.Template.Annotations) > 0
		if keepsAnnotations || len(stored.Sets) != 1 || len(stored.Machines) == 0 {
			continue
		}
		if len(decodeSet(&stored.Sets[0]).Value.Spec.Template.Annotations) > 0 {
			d.entry(stored.Name).Sets[0].Value.Spec.Template.Annotations = nil
			p.saveSummary = cmp.Or(p.saveSummary, "Remove the annotations from the saved templates, which would replace every VM")
		}
	}
	p.target, err = d.state()
	return err
}
