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
	if p.seed == nil {
		return nil
	}
	s := p.seed
	deployments := slices.DeleteFunc(slices.Clone(s.Deployments), func(d *machinev1alpha1.MachineDeployment) bool { return !p.needsCleanTemplate(d) })
	for _, d := range deployments {
		if !d.Spec.Paused {
			s.patch(inspect.KindMachineDeployment, d, "paused", func() { pause(d) })
		}
	}
	p.addChange("Pause the deployments whose template has an annotation", false)

	for _, d := range deployments {
		if d.Spec.Template.Annotations != nil {
			s.patch(inspect.KindMachineDeployment, d, "no template annotations", func() { d.Spec.Template.Annotations = nil })
		}
	}
	p.addChange("Remove the annotations from the deployments' templates", true)
	for _, set := range s.Sets {
		if len(set.Spec.Template.Annotations) > 0 && p.needsCleanSet(set, deployments) {
			s.patchSet(set, "no template annotations", func() { set.Spec.Template.Annotations = nil })
		}
	}
	p.addChange("Remove the annotations from the sets' templates", false)

	for _, d := range s.Deployments {
		if inspect.IsPausedByRepair(d) && classOf(&d.Spec.Template) != inspect.UnknownClass {
			s.patch(inspect.KindMachineDeployment, d, "not paused", func() {
				d.Spec.Paused = false
				delete(d.Labels, inspect.KeyRepair)
			})
		}
	}
	p.addChange("Resume the deployments", true)
	if len(p.Changes) > 0 {
		p.replaceCopy(inspect.SourceLive, s.Copy())
	}
	return s.err
}

// needsCleanTemplate is false during a rollout, which has to finish first.
func (p *planner) needsCleanTemplate(d *machinev1alpha1.MachineDeployment) bool {
	sets := p.seed.activeSetsOf(d.Name)
	if p.current.Saved() || len(sets) != 1 || len(sets[0].Spec.Template.Annotations) == 0 {
		return false
	}
	return d.Spec.Paused && len(d.Spec.Template.Annotations) == 0 || maps.Equal(d.Spec.Template.Annotations, sets[0].Spec.Template.Annotations)
}

func (p *planner) needsCleanSet(set *inspect.LiveSet, cleaned []*machinev1alpha1.MachineDeployment) bool {
	d := p.seed.Deployment(set.Labels[labelName])
	if p.current.Saved() {
		return !p.forecast.ControllerHasRun && (d == nil || len(d.Spec.Template.Annotations) == 0)
	}
	// An empty set of an earlier rollout would become a second current one.
	return slices.Contains(cleaned, d) && slices.Contains(p.seed.activeSetsOf(d.Name), set)
}

// removeSavedAnnotations does the same in the record, until machine-controller-manager has begun to roll.
func (p *planner) removeSavedAnnotations() (err error) {
	if p.forecast.ControllerHasRun {
		return nil
	}
	d := newDraft(p.record)
	for i := range p.record.Deployments {
		stored := &p.record.Deployments[i]
		inSeed := p.current.Objects.Deployment(stored.Name)
		keepsAnnotations := p.seed != nil && inSeed != nil && len(inSeed.Spec.Template.Annotations) > 0
		if len(stored.Sets) == 1 && len(stored.Machines) > 0 && !keepsAnnotations && len(decodeSet(&stored.Sets[0]).Value.Spec.Template.Annotations) > 0 {
			d.entry(stored.Name).Sets[0].Value.Spec.Template.Annotations = nil
			p.saveAs = cmp.Or(p.saveAs, "Remove the annotations from the saved templates, which would replace every VM")
		}
	}
	p.record, err = d.state()
	return err
}
