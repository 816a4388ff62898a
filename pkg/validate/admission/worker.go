package admission

import (
	"cmp"
	"errors"
	"fmt"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// WorkerRequest is a write of a Worker or of its status, in a seed.
type WorkerRequest struct {
	// Old is nil for a create.
	Old, New *inspect.Worker
	// Cluster returns the Cluster named like the Worker's namespace, or nil if there is none.
	Cluster func() (*inspect.Cluster, error)
	// ShootState returns a shoot's ShootState, or nil if there is none. Without this function, any
	// compressed state is accepted as the hand-over.
	ShootState func(namespace, name string) (*inspect.ShootState, error)
	// Controller is optional. It returns machine-controller-manager's Deployment, or nil if there is none, so that
	// a denial can say whether it is stopped.
	Controller func() (*inspect.Controller, error)
}

// Worker validates a write of a Worker.
func Worker(r WorkerRequest, o Options) (Verdict, error) {
	w := newWorkerWrite(r)
	if r.New.State == nil || (!w.changesState && !w.startsOperation) {
		return Verdict{}, nil
	}
	if err := w.readCluster(); err != nil {
		return Verdict{}, err
	}
	c, err := o.decode(inspect.SourceWorker, r.New.State)
	if err != nil {
		return Verdict{}, err
	}

	prefix := "The operation " + r.New.Operation + " is set on the Worker, but its .status.state holds a duplicate:"
	if w.changesState {
		prefix = "The write puts a duplicate into the Worker's .status.state:"
	}
	if w.looksLikeHandOver(c) {
		if matches, err := o.matchesSaved(r, w.shoot, c); matches || err != nil {
			return Verdict{}, err
		}
		prefix = "The state handed over to the Worker is not the ShootState's machine-state entry. It is"
	}
	v := o.checkDuplicate(w.shoot, c, prefix)
	if v == nil {
		return Verdict{}, nil
	}
	w.adjustToStage(v)
	holders := []inspect.Meta{r.New.Meta, shootMeta(w.shoot.Shoot)}
	if w.shoot.ShootState != nil {
		holders = append(holders, w.shoot.ShootState.Meta)
	}
	return o.decide(w.shoot, v, holders...), nil
}

// workerWrite is a request with what it does, and to which shoot.
type workerWrite struct {
	WorkerRequest
	changesState, startsOperation bool
	shoot                         *inspect.Snapshot
	stage                         inspect.Stage
}

func newWorkerWrite(r WorkerRequest) *workerWrite {
	r.Old = cmp.Or(r.Old, &inspect.Worker{})
	isOfMigration := r.New.Operation == v1beta1constants.GardenerOperationMigrate ||
		r.New.Operation == v1beta1constants.GardenerOperationRestore
	// gardenlet renews the timestamp when it sets the same operation again on a retry.
	isNew := r.New.Operation != r.Old.Operation || r.New.Timestamp != r.Old.Timestamp
	return &workerWrite{WorkerRequest: r, changesState: !apijson.Same(r.Old.State, r.New.State), startsOperation: isOfMigration && isNew}
}

func (w *workerWrite) readCluster() error {
	cluster, err := w.Cluster()
	if err != nil {
		return fmt.Errorf("reading the Cluster: %w", err)
	}
	cluster = cmp.Or(cluster, &inspect.Cluster{})
	w.shoot = &inspect.Snapshot{Name: w.New.Name}
	if cluster.Shoot != nil {
		w.shoot = inspect.NewSnapshot(cluster.Shoot)
	}
	w.shoot.Seed, w.stage = cluster.Seed, w.shoot.Stage()
	// In a migration's source, an annotation on the Worker must not let a duplicate pass as the hand-over.
	if !w.stage.IsBound() {
		w.stage = inspect.StageInSeed(cluster.Shoot, w.New)
	}
	return nil
}

// looksLikeHandOver does not compare the content. The hand-over is written once, into an empty Worker that waits for
// it, and is still there when the restore starts.
func (w *workerWrite) looksLikeHandOver(c *inspect.Copy) bool {
	switch {
	case !w.stage.InDestination() || c.Format != w.shoot.Gardenlet().Behaviour().HandsOver:
		return false
	case w.changesState:
		return w.Old.State == nil && w.New.Operation == v1beta1constants.GardenerOperationWaitForState
	default:
		return w.New.Operation == v1beta1constants.GardenerOperationRestore
	}
}

// adjustToStage leaves only a warning where no restore is about to read the duplicate.
func (w *workerWrite) adjustToStage(v *violation) {
	v.overrideTarget, v.retried = workerTarget(w.New), w.stage.UnderWay()
	if w.stage.IsLive() || (!w.stage.IsBound() && !w.startsOperation) {
		v.severity = validate.Warning
	}
	if v.severity != validate.Error {
		return
	}
	if w.changesState && !w.stage.InDestination() {
		v.remedy = "Update the component that writes it, most likely the provider extension. " + v.remedy
	}
	if v.retried && w.Controller != nil {
		controller, err := w.Controller()
		v.controllerStopped = err == nil && !controller.Running()
	}
}

// matchesSaved compares the hand-over with the ShootState, if the garden can be read. A self-hosted shoot's
// state does not come from the garden.
func (o Options) matchesSaved(r WorkerRequest, s *inspect.Snapshot, c *inspect.Copy) (bool, error) {
	if r.ShootState == nil || s.SelfHosted() || r.New.Namespace == metav1.NamespaceSystem || c.Format != inspect.FormatCompressed {
		return true, nil
	}
	if s.Shoot == nil {
		return false, errors.New("no Cluster names the shoot, so the hand-over cannot be compared with its ShootState")
	}
	shootState, err := r.ShootState(s.Namespace, s.Name)
	if err != nil {
		return false, fmt.Errorf("reading the ShootState: %w", err)
	}
	if shootState == nil {
		return false, errors.New("there is no ShootState to compare the hand-over with")
	}
	if err := o.addSaved(s, shootState); err != nil {
		return false, err
	}
	saved := s.Copy(inspect.SourceShootState)
	return saved != nil && saved.Format == c.Format && saved.State.Agrees(c.State), nil
}
