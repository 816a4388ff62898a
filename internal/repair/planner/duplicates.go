package planner

import (
	"encoding/json"
	"slices"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// removeDuplicates compares with the fixed saved state, so a hand-over of the old one goes too.
func (p *planner) removeDuplicates() error {
	for _, c := range slices.Clone(p.after.Copies) {
		harm := p.after.Harm(c)
		if harm == inspect.HarmNone {
			continue
		}
		switch {
		case harm == inspect.HarmTolerated:
			p.addNote("%s is not changed: with gardenlet %s, an older provider extension may restore from it.",
				c.Source, p.current.Gardenlet())
		case c.Source == inspect.SourceShootStateWorker:
			p.addEdit(c.Source, nil, "Remove the duplicate from the ShootState's entry for the Worker")
		case !p.canHandOver():
			p.addEdit(c.Source, nil, "Remove the duplicate from the Worker's .status.state")
		}
	}
	p.handOver()
	return nil
}

// canHandOver is false once the Worker is restored: gardenlet may have cleared its state, and would leave a new one there.
func (p *planner) canHandOver() bool {
	s := p.current
	if !s.Stage().Restores() || s.Workerless() || s.SelfHosted() {
		return false
	}
	saved := p.savedAfter()
	hasRightFormat := saved != nil && saved.Format == inspect.FormatCompressed && s.Gardenlet().Behaviour().HandsOver == saved.Format
	return hasRightFormat && s.Gap(inspect.InputWorker) == nil && !s.Worker.Restored()
}

// handOver puts the saved state into the Worker. gardenlet reads the ShootState once per attempt, and writes what
// it has read only into a Worker that has no state.
func (p *planner) handOver() {
	if !p.canHandOver() || !p.needsHandOver() {
		return
	}
	s := p.current
	summary := "Put the saved state into the Worker, before gardenlet writes what it has read earlier"
	if s.Copy(inspect.SourceWorker) != nil {
		summary = "Replace the state in the Worker by the saved state"
	} else if s.Worker == nil {
		summary = "Create the Worker with the saved state, before gardenlet writes what it has read earlier"
	}
	edit := p.addEdit(inspect.SourceWorker, p.savedAfter().Raw, summary)
	// The webhook allows a hand-over to a Worker that waits. An override would also let a restore start on the duplicate.
	if s.Worker == nil || s.Worker.Operation == v1beta1constants.GardenerOperationWaitForState {
		edit.Override = ""
	}
}

func (p *planner) needsHandOver() bool {
	saved := p.savedAfter().State
	if inWorker := p.current.Copy(inspect.SourceWorker); inWorker != nil {
		return p.after.Harm(inWorker) != inspect.HarmNone || (p.attemptMayBeOutdated() && !isSame(inWorker.State, saved))
	}
	// Whatever gardenlet has read keeps at least as many VMs as an empty state.
	if len(saved.Machines) == 0 && len(p.current.PoolMinimums()) > 0 {
		return false
	}
	return !p.forecast.GaveUp && p.attemptMayBeOutdated()
}

// attemptMayBeOutdated reports whether the ShootState has changed since the restore began, by a repair or by hand.
func (p *planner) attemptMayBeOutdated() bool {
	return p.editsShootState() || p.journal.isOpen || p.current.AttemptMayBeOutdated()
}

// NewWorker returns a Worker that the extension ignores until gardenlet has filled in its pools and asked for the restore.
func NewWorker(s *inspect.Snapshot) ([]byte, error) {
	return json.Marshal(&extensionsv1alpha1.Worker{
		TypeMeta: metav1.TypeMeta{APIVersion: extensionsv1alpha1.SchemeGroupVersion.String(), Kind: extensionsv1alpha1.WorkerResource},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: s.ControlPlaneNamespace, Name: s.Name,
			Annotations: map[string]string{v1beta1constants.GardenerOperation: v1beta1constants.GardenerOperationWaitForState},
		},
		Spec: extensionsv1alpha1.WorkerSpec{
			DefaultSpec: extensionsv1alpha1.DefaultSpec{Type: s.Shoot.Spec.Provider.Type}, Region: s.Shoot.Spec.Region,
			SecretRef: corev1.SecretReference{Namespace: s.ControlPlaneNamespace, Name: v1beta1constants.SecretNameCloudProvider},
			Pools:     []extensionsv1alpha1.WorkerPool{},
		},
	})
}
