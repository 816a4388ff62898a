package admission

import (
	"errors"
	"fmt"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// ControllerRequest is a write of machine-controller-manager's Deployment or of its scale, in a seed. Each
// function reads an object of the Deployment's namespace, and returns nil if there is none.
type ControllerRequest struct {
	// OldReplicas is 0 for a create.
	OldReplicas, NewReplicas int32

	Cluster func() (*inspect.Cluster, error)
	Worker  func() (*inspect.Worker, error)
	Objects func() (*inspect.Objects, error)
	// Controller returns the Deployment as the write leaves it.
	Controller func() (*inspect.Controller, error)
	// ShootState is optional. Without it, the saved machines are those of the Worker's state.
	ShootState func(namespace, name string) (*inspect.ShootState, error)
}

// Controller is the gate. It validates a start of machine-controller-manager. It denies the start while a repair holds it and, in a
// migration's destination, while a saved machine with a VM has no Machine there, or would be removed as surplus.
func Controller(r ControllerRequest, o Options) (Verdict, error) {
	if r.OldReplicas > 0 || r.NewReplicas == 0 {
		return Verdict{}, nil
	}
	controller, err := r.Controller()
	if err != nil {
		return Verdict{}, fmt.Errorf("reading the Deployment: %w", err)
	}
	isHeld := controller != nil && controller.Held
	s, err := r.readShoot(isHeld)
	if s == nil {
		return Verdict{}, err
	}
	v := heldByRepair(s)
	if !isHeld {
		// A denial stands whatever err is.
		if v, err = o.checkRestore(s, r); v == nil {
			return Verdict{}, err
		}
	}
	v.rule = validate.ControllerRunning
	v.retried, v.controllerStopped = true, true
	holders := []inspect.Meta{shootMeta(s.Shoot)}
	v.overrideTarget = gardenTarget("shoot", s.Namespace, s.Name)
	if s.ShootState != nil {
		holders = append(holders, s.ShootState.Meta)
	}
	if s.Worker != nil {
		holders = append(holders, s.Worker.Meta)
		// An object holds one override, and the Worker's may be what lets a duplicate pass.
		if other := ActiveOverride(s.Worker.Meta, o.Now); other == nil || s.Shoot == nil {
			v.overrideTarget = workerTarget(s.Worker)
		}
	}
	verdict := o.decide(s, v, holders...)
	if verdict.Denied {
		err = nil
	}
	return verdict, err
}

func (o Options) checkRestore(s *inspect.Snapshot, r ControllerRequest) (v *violation, err error) {
	if s.Objects, err = r.Objects(); err != nil {
		return nil, fmt.Errorf("reading the Machines: %w", err)
	}
	err = o.addRecords(s, r)
	var limit *inspect.LimitError
	v = checkStart(s, !errors.As(err, &limit))
	// In a wake-up, gardenlet starts it before the Worker is restored, so a denial would never end.
	if _, wakesUp := s.Hibernation(); wakesUp && v != nil {
		v.severity = validate.Warning
	}
	return v, err
}

// readShoot returns the shoot if its VMs are to stay, and it is held or its Worker has yet to be restored in this
// seed. Otherwise it returns nil.
func (r ControllerRequest) readShoot(isHeld bool) (*inspect.Snapshot, error) {
	worker, err := r.Worker()
	if err != nil {
		return nil, fmt.Errorf("reading the Worker: %w", err)
	}
	if worker.Restored() && !isHeld {
		return nil, nil
	}
	cluster, err := r.Cluster()
	if err != nil {
		return nil, fmt.Errorf("reading the Cluster: %w", err)
	}
	if cluster == nil || cluster.Shoot == nil {
		if worker == nil || (!worker.IsRestoring() && !isHeld) {
			return nil, nil
		}
		return &inspect.Snapshot{Name: worker.Name, Worker: worker}, nil
	}
	s := inspect.NewSnapshotInSeed(cluster, worker)
	s.MarkRead(inspect.InputWorker)
	hibernates, _ := s.Hibernation()
	keepsVMs := !hibernates && s.Shoot.DeletionTimestamp == nil
	restoresMachines := s.Stage().InDestination() && !s.SelfHosted() && !s.Workerless()
	if keepsVMs && (isHeld || restoresMachines) {
		return s, nil
	}
	return nil, nil
}

// addRecords adds the copies that say which machines the shoot has. The garden comes last, since it may use up the deadline.
func (o Options) addRecords(s *inspect.Snapshot, r ControllerRequest) error {
	if s.Worker != nil && s.Worker.State != nil {
		c, err := o.decode(inspect.SourceWorker, s.Worker.State)
		if err != nil {
			return err
		}
		s.Copies = append(s.Copies, c)
	}
	if r.ShootState == nil || s.Shoot == nil {
		return nil
	}
	shootState, err := r.ShootState(s.Namespace, s.Name)
	if err != nil {
		return fmt.Errorf("reading the ShootState: %w", err)
	}
	s.MarkRead(inspect.InputShootState)
	return o.addSaved(s, shootState)
}

func heldByRepair(s *inspect.Snapshot) *violation {
	return &violation{
		severity: validate.Error,
		problem: "A repair has stopped machine-controller-manager and has not finished. Started now, " +
			"it would delete the VMs that have no Machine yet.",
		remedy: "If no repair is running, finish it in the garden: " + advice.Default(s).Repair(""),
	}
}
