package admission

import (
	"cmp"
	"errors"
	"fmt"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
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
	old := cmp.Or(r.Old, &inspect.Worker{})
	written := !apijson.Same(old.State, r.New.State)
	// gardenlet renews the timestamp when it sets the same operation again on a retry.
	startsOperation := (r.New.Operation == v1beta1constants.GardenerOperationMigrate || r.New.Operation == v1beta1constants.GardenerOperationRestore) &&
		(r.New.Operation != old.Operation || r.New.Timestamp != old.Timestamp)
	if r.New.State == nil || (!written && !startsOperation) {
		return Verdict{}, nil
	}

	cluster, err := r.Cluster()
	if err != nil {
		return Verdict{}, fmt.Errorf("reading the Cluster: %w", err)
	}
	s, stage := workerSnapshot(r.New, cluster)
	c, err := o.decode(inspect.SourceWorker, r.New.State)
	if err != nil {
		return Verdict{}, err
	}

	// The hand-over is written once, into an empty Worker that waits for it. It is still there when the restore starts.
	handOver := stage.InDestination() && c.Format == s.Gardenlet().Behaviour().HandsOver
	if written {
		handOver = handOver && old.State == nil && r.New.Operation == v1beta1constants.GardenerOperationWaitForState
	} else {
		handOver = handOver && r.New.Operation == v1beta1constants.GardenerOperationRestore
	}
	prefix := "The write puts a duplicate into the Worker's .status.state:"
	if !written {
		prefix = "The operation " + r.New.Operation + " is set on the Worker, but its .status.state holds a duplicate:"
	}
	if handOver {
		if matches, err := o.matchesSaved(r, s, c); matches || err != nil {
			return Verdict{}, err
		}
		prefix = "The state handed over to the Worker is not the ShootState's machine-state entry. It is"
	}

	// The state is not the hand-over, so it is checked as if no restore were running.
	shoot := s.Shoot
	s.Shoot = withoutOperation(shoot)
	v := o.checkDuplicate(s, c, prefix)
	if v == nil {
		return Verdict{}, nil
	}
	if stage == inspect.StageLiveMigrating || (stage == inspect.StageIdle && !startsOperation) {
		v.severity = validate.Warning
	}
	if written && !stage.InDestination() && v.severity == validate.Error {
		v.remedy = "Update the component that writes it, most likely the provider extension. " + v.remedy
	}
	v.retried = stage.UnderWay()
	if v.retried && v.severity == validate.Error && r.Controller != nil {
		controller, err := r.Controller()
		v.controllerStopped = err == nil && !controller.Running()
	}
	v.overrideTarget = workerTarget(r.New)
	holders := []inspect.Meta{r.New.Meta, shootMeta(shoot)}
	if s.ShootState != nil {
		holders = append(holders, s.ShootState.Meta)
	}
	return o.decide(v, holders...), nil
}

// workerSnapshot takes the stage from the Cluster or, if that is missing or stale, from the Worker.
func workerSnapshot(w *inspect.Worker, cluster *inspect.Cluster) (*inspect.Snapshot, inspect.Stage) {
	s := &inspect.Snapshot{Name: w.Name}
	if cluster != nil && cluster.Shoot != nil {
		s = inspect.NewSnapshot(cluster.Shoot)
	}
	if cluster != nil {
		s.Seed = cluster.Seed
	}
	stage := s.Stage()
	switch {
	case stage != inspect.StageIdle && stage != inspect.StageUnknown:
		return s, stage
	case w.Operation == v1beta1constants.GardenerOperationMigrate:
		return s, inspect.StageMigrating
	case w.IsRestoring():
		return s, inspect.StageRestoring
	default:
		return s, inspect.StageIdle
	}
}

func withoutOperation(shoot *gardencorev1beta1.Shoot) *gardencorev1beta1.Shoot {
	if shoot == nil {
		return nil
	}
	idle := *shoot
	idle.Status.LastOperation = nil
	return &idle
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
