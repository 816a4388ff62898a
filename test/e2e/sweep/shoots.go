package sweep

import (
	"context"
	"errors"
	"slices"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

const (
	pool  = "web"
	zones = 2
)

// startShoot creates a shoot with one VM in each zone, notes that state, and doubles the VMs.
func (r *run) startShoot(ctx context.Context) (err error) {
	web := landscape.Pool(pool, zones, zones, 6*zones)
	// A Machine whose VM is gone is replaced after these.
	web.MachineControllerManagerSettings = &gardencorev1beta1.MachineControllerManagerSettings{
		MachineCreationTimeout: &metav1.Duration{Duration: 2 * time.Minute}, MachineHealthTimeout: &metav1.Duration{Duration: 30 * time.Second},
	}
	options := landscape.ShootOptions{
		Project: r.lane.project, Name: r.lane.nextName(), Pools: []gardencorev1beta1.Worker{web},
		Source: r.lane.source, Destination: r.lane.destination, Cluster: r.lane.cluster,
		MCM: landscape.ModelMCM, OnWrite: r.onWrite, OnMCMStart: r.onMCMStart, ProgressPeriod: 5 * time.Second, Shuffle: r.Seed,
	}
	if r.RealMCM {
		options.MCM = landscape.RacingMCM
	}
	if r.shoot, err = r.lane.land.StartShoot(ctx, options); err != nil {
		return err
	}
	r.shoot.Extension.StaysAtRestore.Store(r.StaysAtRestore)
	if err := r.shoot.Backup(ctx); err != nil {
		return err
	}
	if r.older, err = r.shoot.SavedState(ctx); err != nil {
		return err
	}
	if err := r.exportTo(oldExportFile); err != nil {
		return err
	}
	if r.Shoot != OldBackup && r.Shoot != Hibernated {
		state := &gardencorev1beta1.ShootState{ObjectMeta: metav1.ObjectMeta{Namespace: r.shoot.Key.Namespace, Name: r.shoot.Key.Name}}
		err = client.IgnoreNotFound(r.lane.land.Garden.Client.Delete(ctx, state))
	}
	for zone := range zones {
		err = errors.Join(err, r.shoot.ScaleUp(ctx, r.shoot.DeploymentName(pool, zone+1), 1))
	}
	return errors.Join(err, r.shoot.AwaitSettled(ctx))
}

// prepareShoot brings the shoot into the schedule's condition. The cloud keeps it there until r.release.
func (r *run) prepareShoot(ctx context.Context) error {
	s := r.shoot
	switch r.Shoot {
	case Hibernated:
		err := s.EditShoot(ctx, func(shoot *gardencorev1beta1.Shoot) {
			shoot.Spec.Hibernation = &gardencorev1beta1.Hibernation{Enabled: new(true)}
		})
		return errors.Join(err, s.AwaitSettled(ctx))
	case Creating:
		r.release = s.Cloud.HoldCreation()
		return errors.Join(s.ScaleUp(ctx, s.DeploymentName(pool, 1), 1), s.AwaitPhase(ctx, "", 1))
	case Joining:
		r.release = s.Cloud.HoldJoining()
		return errors.Join(s.ScaleUp(ctx, s.DeploymentName(pool, 1), 1), s.AwaitPhase(ctx, machinev1alpha1.MachinePending, 1))
	case Shrinking:
		r.release = s.Cloud.HoldDeletion()
		return errors.Join(r.scaleDown(ctx), r.awaitTerminating(ctx))
	case Rolling:
		r.release = s.Cloud.HoldJoining()
		err := s.EditShoot(ctx, func(shoot *gardencorev1beta1.Shoot) {
			shoot.Spec.Provider.Workers[0].Machine.Image.Version = new(landscape.NextImageTag)
		})
		return errors.Join(err, s.AwaitPhase(ctx, machinev1alpha1.MachinePending, zones))
	case Orphaned:
		vms := s.Cloud.VMs()
		return r.damage(s.ForgetMachine(ctx, vms[int(r.Seed)%len(vms)].Machine))
	case StaleNode:
		dead, err := s.LeaveStaleNode(ctx)
		r.staleNode = dead.Node
		return err
	case JoinedByHand:
		return s.JoinByHand(ctx, pool, "")
	case NewZone:
		return r.setZones(ctx, zones+1)
	case LostZone:
		return r.damage(r.setZones(ctx, zones-1))
	case NewPool:
		return s.ChangeUnapplied(ctx, func(shoot *gardencorev1beta1.Shoot) {
			shoot.Spec.Provider.Workers = append(shoot.Spec.Provider.Workers, landscape.Pool("batch", 1, 1, 2))
		})
	default:
		return nil
	}
}

func (r *run) setZones(ctx context.Context, count int32) error {
	return r.shoot.ChangeUnapplied(ctx, func(shoot *gardencorev1beta1.Shoot) {
		web := &shoot.Spec.Provider.Workers[0]
		web.Zones, web.Minimum, web.Maximum = fixture.Zones[:count], count, 6*count
	})
}

// awaitTerminating accepts more than one Machine: the real set controller sometimes replaces the marked one before
// it sees the lower replicas, and then deletes the replacement too.
func (r *run) awaitTerminating(ctx context.Context) error {
	return landscape.Await(ctx, func() error {
		machines, err := r.shoot.Machines(ctx)
		if !slices.ContainsFunc(machines, func(m machinev1alpha1.Machine) bool {
			return m.Status.CurrentStatus.Phase == machinev1alpha1.MachineTerminating
		}) {
			return errors.Join(errors.New("no Machine is Terminating"), err)
		}
		return nil
	})
}
