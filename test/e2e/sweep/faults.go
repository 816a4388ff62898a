package sweep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/internal/webhook"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
	"github.com/machinestate/machinestate/test/fixture"
)

// labelTime lets an API server see a namespace's new labels.
const labelTime = 300 * time.Millisecond

var errDoesNotApply = errors.New("it does not apply here")

// fire carries out an event. The caller holds the turn.
func (r *run) fire(e Event) {
	r.logf("EVENT %s", e)
	r.milestones.Add(1)
	switch err := r.carryOut(r.ctx, e); {
	case err == nil:
		r.record(func() {
			r.Happened = append(r.Happened, e)
			// Without a safety copy, nothing shows that the VMs of such an export are gone, so repair puts them into the state.
			revivesMachines := e.Kind == Repair && e.WithOldExport && r.Shoot == Hibernated && len(r.Guards) == 0
			if revivesMachines || (e.Kind != Check && e.Kind != Repair) {
				r.LastFault = time.Now()
			}
		})
	case errors.Is(err, errDoesNotApply), apierrors.IsNotFound(err), isDenial(err):
		r.logf("  it has no effect: %v", err)
	default:
		r.abort(fmt.Errorf("%s: %w", e, err))
	}
}

func (r *run) carryOut(ctx context.Context, e Event) error {
	switch e.Kind {
	case Fail, Restart:
		r.interrupt(e)
		return nil
	case Flap:
		return r.flap(ctx)
	case ScaleUp, ScaleDown:
		return r.autoscale(ctx, e.Kind)
	case DuplicateInWorker:
		return r.damage(r.shoot.WriteWorkerState(ctx, r.encode(e.Content)))
	case DuplicateInShootState:
		return r.damage(r.shoot.SetWorkerEntry(ctx, r.encode(e.Content)))
	case ReplaceSaved:
		return r.replaceSaved(ctx, e.Content, r.shoot.SetSavedState)
	case ForgeSaved:
		return r.replaceSaved(ctx, e.Content, r.shoot.ForgeSavedState)
	case FixByHand:
		return r.fixByHand(ctx)
	case Rebind:
		return r.rebind(ctx)
	case SeedRoleDown:
		return r.takeDown(seedGuards, e.Writes)
	case GardenRoleDown:
		return r.takeDown(gardenGuards, e.Writes)
	default:
		return r.startOperator(e)
	}
}

func (r *run) damage(err error) error {
	if err == nil {
		r.addDamage()
	}
	return err
}

func (r *run) encode(content Content) []byte {
	return map[Content][]byte{Empty: []byte("{}"), Foreign: fixture.Foreign, Older: r.older.Compressed(), OlderPlain: r.older.Plain()}[content]
}

func (r *run) interrupt(e Event) {
	if e.Kind == Restart {
		r.shoot.Restart(e.At.Actor)
	}
	if e.At.Actor == landscape.ActorGardenlet && r.step == gardenlet.DeleteMachines && (e.Kind == Restart || e.Lasts) {
		r.isFailing = e.Lasts
		r.noteEmptiedSource()
	}
}

// noteEmptiedSource counts it as damage if a retry would save only a part of the machines. Gardener's code tells.
func (r *run) noteEmptiedSource() {
	saved, err := r.shoot.WouldSave(r.ctx, r.lane.source)
	if err != nil && !errors.Is(err, landscape.ErrNoMachineState) {
		r.abort(err)
	}
	if saved == nil || r.isPartlyEmptied || len(r.shoot.Cloud.VMsWithout(machinesOf(saved))) == 0 {
		return
	}
	r.isPartlyEmptied = true
	r.addDamage()
	r.deferred = append(r.deferred, func(write landscape.Request) bool {
		if write.Resource == "shootstates" && r.isDown(webhook.PathShootState) {
			r.record(func() { r.UncheckedSave = true })
		}
		return isRestore(r.step)
	})
}

// flap makes the destination unready for a second, so that the constraint gets a later time than the binding.
func (r *run) flap(ctx context.Context) error {
	if isRestore(r.step) {
		return errDoesNotApply
	}
	for _, status := range []gardencorev1beta1.ConditionStatus{gardencorev1beta1.ConditionFalse, gardencorev1beta1.ConditionTrue} {
		if err := errors.Join(r.lane.land.SetSeedCondition(ctx, r.lane.destination.Name, gardencorev1beta1.GardenletReady, status),
			r.shoot.RestartControllerManager(ctx), r.shoot.AwaitReadyForMigration(ctx, status)); err != nil {
			return err
		}
		if status == gardencorev1beta1.ConditionFalse {
			time.Sleep(time.Second)
		}
	}
	return nil
}

func (r *run) autoscale(ctx context.Context, kind Kind) error {
	switch {
	case r.Shoot == Hibernated:
		return errDoesNotApply
	case kind == ScaleUp:
		return r.shoot.ScaleUp(ctx, r.shoot.DeploymentName(pool, 1), 1)
	default:
		return r.scaleDown(ctx)
	}
}

// scaleDown removes a running machine from the last zone, unless that is at its minimum.
func (r *run) scaleDown(ctx context.Context) error {
	deployment, err := r.shoot.Deployment(ctx, r.shoot.DeploymentName(pool, zones))
	if err != nil {
		return err
	}
	machines, err := r.shoot.Machines(ctx)
	if err != nil {
		return err
	}
	// The names are random. The seed number decides whether it is the machine that the older state has.
	first := r.older.Entry(zones - 1).Machines[0].Name
	i := slices.IndexFunc(machines, func(m machinev1alpha1.Machine) bool {
		return (m.Name == first) == (r.Seed%2 == 1) && m.Labels["name"] == deployment.Name && m.Status.CurrentStatus.Phase == machinev1alpha1.MachineRunning
	})
	if i < 0 || deployment.Spec.Replicas <= 1 {
		return errDoesNotApply
	}
	r.record(func() { r.ScaleDowns++ })
	return r.shoot.ScaleDown(ctx, deployment.Name, machines[i].Name)
}

func (r *run) replaceSaved(ctx context.Context, content Content, write func(context.Context, []byte) error) error {
	saved, err := r.shoot.SavedState(ctx)
	if err != nil {
		return errors.Join(errDoesNotApply, err)
	}
	raw := r.encode(content)
	if content == Empty {
		raw = fixture.Compress(raw)
	}
	if err := r.damage(write(ctx, raw)); err != nil {
		return err
	}
	if r.replaced == nil {
		r.replaced = saved
	}
	r.record(func() { r.UncheckedSave = r.UncheckedSave || r.isDown(webhook.PathShootState) })
	return nil
}

func (r *run) fixByHand(ctx context.Context) error {
	// Kubernetes records times in whole seconds, and nobody reacts within one.
	time.Sleep(time.Second)
	if r.replaced != nil {
		return r.shoot.SetSavedState(ctx, r.replaced.Compressed())
	}
	return r.shoot.SetWorkerEntry(ctx, nil)
}

func (r *run) rebind(ctx context.Context) error {
	if r.isDown(webhook.PathBinding) || position(r.step) >= position(gardenlet.Finish) {
		return errDoesNotApply
	}
	return r.damage(r.shoot.BindTo(ctx, r.lane.source))
}

// takeDown stops calls of these paths until the actors have made that many writes.
func (r *run) takeDown(guards []string, writes int) error {
	if r.isDown(guards[0]) {
		return errDoesNotApply
	}
	for _, guard := range guards {
		r.down.Store(guard, nil)
	}
	r.applyGuards()
	end := r.writes.Load() + int32(writes)
	r.deferred = append(r.deferred, func(landscape.Request) bool {
		if r.writes.Load() < end {
			return false
		}
		for _, guard := range guards {
			r.down.Delete(guard)
		}
		r.applyGuards()
		r.logf("EVENT %v is up again", guards)
		return true
	})
	return nil
}

func (r *run) isDown(guard string) bool {
	_, isDown := r.down.Load(guard)
	return isDown
}

func (r *run) applyGuards() {
	if err := r.lane.setGuards(r.ctx, r.shoot.Namespace, slices.DeleteFunc(slices.Clone(r.Guards), r.isDown)); err != nil {
		r.abort(err)
	}
	time.Sleep(labelTime)
}

// onMCMStart counts the Machines with which machine-controller-manager starts in the destination.
func (r *run) onMCMStart(_ context.Context, seed *landscape.Cluster) {
	if seed != r.lane.destination {
		return
	}
	// A repair starts it too, and its writes are not stopped.
	isUnchecked := r.uncheckedStart.Swap(false) || r.isDown(webhook.PathController)
	machines := &machinev1alpha1.MachineList{}
	if err := seed.Client.List(r.ctx, machines, client.InNamespace(r.shoot.Namespace)); err != nil {
		r.abort(err)
	}
	start := Start{Time: time.Now(), Orphans: r.shoot.Cloud.VMsWithout(machines.Items)}
	r.logf("machine-controller-manager starts with %d Machines, and %d VMs have none", len(machines.Items), len(start.Orphans))
	r.record(func() {
		r.Starts = append(r.Starts, start)
		r.UncheckedStart = r.UncheckedStart || (isUnchecked && len(start.Orphans) > 0)
	})
}
