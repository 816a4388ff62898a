package sweep

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
	"github.com/machinestate/machinestate/test/fixture"
)

const (
	pollInterval = 300 * time.Millisecond
	// runTimeout bounds a schedule whose commands wait in vain.
	runTimeout = 12 * time.Minute
	// maxRemedies bounds how often the operator steps in.
	maxRemedies = 4
	exportFile  = "before.yaml"
	// oldExportFile is from before the scale-up.
	oldExportFile = "older.yaml"
)

// run carries out one schedule.
type run struct {
	*History
	turns
	lane  *lane
	shoot *landscape.RunningShoot
	// dir is the operator's directory.
	dir string
	// ctx ends with the run. abort ends it early, with an error of the sweep itself.
	ctx   context.Context
	abort context.CancelCauseFunc

	// older is the state before the scale-up, and replaced the saved state before it was replaced.
	older, replaced *fixture.State
	// staleNode names the Node of a shoot that is StaleNode.
	staleNode string
	// release ends what the cloud holds back.
	release func()
	// down has the paths of the webhook that are down, as keys.
	down sync.Map
	// uncheckedStart says that machine-controller-manager was scaled while the gate was down.
	uncheckedStart atomic.Bool
	// hasNodeRole says that the operator has got the role that Schedule.NodesForbidden withholds.
	hasNodeRole atomic.Bool
	// deletionsBefore counts the deletions that have prepared the shoot.
	deletionsBefore int

	group sync.WaitGroup
	// operators counts the commands in the background.
	operators atomic.Int32
	repairing sync.Mutex
	// named is the command of the latest denial, until the operator has run it.
	named atomic.Pointer[string]
}

// run carries out a schedule. An error says that it could not, and nothing about the product.
func (l *lane) run(ctx context.Context, schedule *Schedule) (_ *History, err error) {
	r := &run{History: &History{Schedule: schedule, Points: map[string]bool{}}, lane: l, release: func() {}}
	if r.dir, err = os.MkdirTemp(l.land.Dir, "operator-"); err != nil {
		return r.History, err
	}
	timed, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()
	r.ctx, r.abort = context.WithCancelCause(timed)
	err = landscape.Steps(r.ctx, r.startShoot, r.prepareShoot, r.export, r.bind, r.awaitEnd, r.finish, r.noteStoppedMCM)
	err = errors.Join(err, context.Cause(r.ctx))
	r.abort(nil)
	if r.shoot != nil {
		r.Deletions = r.deletions()
		err = errors.Join(err, r.shoot.Stop())
		r.group.Wait()
		if err != nil || !r.Ended {
			r.logf("%s", r.shoot.Describe())
		}
		l.remove(ctx, r.shoot)
	}
	return r.History, errors.Join(err, os.RemoveAll(r.dir))
}

// export notes the VMs, and begins the schedule.
func (r *run) export(context.Context) error {
	r.deletionsBefore = len(r.shoot.Cloud.Log().Deleted())
	for _, vm := range r.shoot.Cloud.VMs() {
		if vm.Joined {
			r.VMs = append(r.VMs, vm)
		}
	}
	// The real set controller sometimes replaces the marked machine, and then removes one more.
	if r.Shoot == Shrinking {
		r.ScaleDowns = max(r.ScaleDowns, len(r.VMs)-(2*zones-1))
	}
	r.applyGuards()
	if err := r.exportTo(exportFile); err != nil {
		return err
	}
	r.begin()
	r.reach(beforeBinding)
	return nil
}

func (r *run) exportTo(file string) error {
	if code, output := r.execute(r.command("export", "--output-file", file), Operator{}, nil); code != 0 {
		return errors.New(output)
	}
	return landscape.ShiftExport(filepath.Join(r.dir, file), r.Skew)
}

func (r *run) deletions() cloud.Log { return r.shoot.Cloud.Log().Deleted()[r.deletionsBefore:] }

// bind binds the shoot with migrate, or else by hand.
func (r *run) bind(ctx context.Context) error {
	if r.Migrate != nil {
		// migrate waits until the machines have settled.
		time.AfterFunc(leadTimeout, r.release)
		if isBound, err := r.bindWithMigrate(ctx); isBound || err != nil {
			return err
		}
	}
	if r.Shoot == Rolling {
		// gardenlet begins the migration only when its Reconcile has failed.
		r.shoot.Extension.SetTimeout(time.Second)
	}
	for range maxRemedies {
		r.logf("$ bind")
		err := r.shoot.Bind(ctx)
		if r.noteRefusal(err); !isDenial(err) {
			return err
		}
		r.remedy(*r.named.Swap(nil))
	}
	return nil
}

// bindWithMigrate leaves migrate running once it has bound the shoot. If it refuses, it tries again after a repair.
func (r *run) bindWithMigrate(ctx context.Context) (isBound bool, err error) {
	o, timeout := *r.Migrate, 8*r.patience()
	// Machines that are restored into a hibernated shoot never settle, and no healthy migration of one takes long.
	if r.Shoot == Hibernated {
		timeout = 3 * r.patience()
	}
	command := r.command("migrate", "--to", r.lane.destination.Name, "--dir", "moved", "--timeout", timeout.String(), "--apply")
	// To status, the webhook of one project does not guard a seed.
	if command += " --ignore unguarded"; r.Unattended && !r.NoRepairs {
		command += " --repair"
	}
	for range 2 {
		var hasEnded atomic.Bool
		r.group.Go(func() {
			defer hasEnded.Store(true)
			r.operate(command, o, func() {})
		})
		for isOver := false; !isOver; time.Sleep(pollInterval) {
			isOver = hasEnded.Load()
			shoot, err := r.shoot.Shoot(ctx)
			if err != nil || *shoot.Spec.SeedName == r.lane.destination.Name {
				return true, err
			}
		}
		if r.Unattended {
			return false, errors.New("migrate has not bound the shoot")
		}
		r.remedy(r.command("repair", "--apply"))
		o = Operator{}
	}
	return false, nil
}

// patience is how long the operator watches a migration that makes no progress.
func (r *run) patience() time.Duration {
	if r.RealMCM {
		return 150 * time.Second
	}
	return 40 * time.Second
}

// awaitEnd is the operator who watches the migration. They run the command of each denial, and the runbook's
// command if the migration is stuck.
func (r *run) awaitEnd(ctx context.Context) error {
	r.Ended = false
	removed, remedies, progress := 0, 0, 0
	for deadline := time.Now().Add(r.patience()); ctx.Err() == nil; time.Sleep(pollInterval) {
		if deleted := len(r.deletions().Orphans()); deleted > removed {
			removed = deleted
			if err := r.shoot.Cloud.RemoveStaleNodes(ctx); err != nil {
				return err
			}
		}
		if now := int(r.milestones.Load()) + len(r.shoot.Cloud.Log()); now > progress {
			progress, deadline = now, time.Now().Add(r.patience())
		}
		command := r.named.Load()
		switch {
		case r.operators.Load() > 0:
			deadline = time.Now().Add(r.patience())
			continue
		case r.hasEnded(ctx):
			r.Ended = true
			return r.shoot.Cloud.ReportNodes(ctx)
		case r.Unattended && time.Now().Before(deadline):
			continue
		case r.Unattended:
			return nil
		case command == nil && time.Now().Before(deadline) && !r.lacksClass(ctx):
			continue
		case remedies == maxRemedies || r.NoRepairs || (command == nil && (removed > 0 || r.NeededRepair)):
			return nil
		case command == nil:
			r.NeededRepair = true
			command = new(r.command("repair", "--apply"))
		}
		remedies++
		r.background(func() {
			r.remedy(*command)
			// The attempt that was running meanwhile may still be denied.
			r.named.Store(nil)
		})
	}
	return ctx.Err()
}

// lacksClass reports whether the restore of a rolling shoot is stuck, which saves waiting for that to show.
func (r *run) lacksClass(ctx context.Context) bool {
	if r.Shoot != Rolling || r.NeededRepair || !r.shoot.MCMRunning(r.lane.destination) {
		return false
	}
	machines, _ := r.shoot.Machines(ctx)
	return slices.ContainsFunc(machines, func(m machinev1alpha1.Machine) bool {
		return m.Spec.Class.Name == r.older.Entry(0).Machines[0].Spec.Class.Name
	})
}

func (r *run) hasEnded(ctx context.Context) bool {
	wasBusy := r.shoot.Gardenlet.IsBusy()
	shoot, err := r.shoot.Shoot(ctx)
	if err != nil || wasBusy || r.shoot.Gardenlet.IsBusy() || inspect.StageOf(shoot) != inspect.StageIdle || *shoot.Status.SeedName != r.lane.destination.Name {
		return false
	}
	// A hibernated shoot has no machine-controller-manager to wait for.
	return r.Shoot == Hibernated || len(r.deletions().Orphans()) > 0 || r.shoot.CheckMachinesSettled(ctx) == nil
}

// finish runs the events after the restore, waits for migrate, and verifies the shoot.
func (r *run) finish(ctx context.Context) error {
	if !r.Ended {
		return nil
	}
	r.reach(afterRestore)
	if err := r.awaitEnd(ctx); err != nil || !r.Ended {
		return err
	}
	r.group.Wait()
	r.execute(r.command("verify", "--against", exportFile), Operator{}, nil)
	return nil
}

// noteStoppedMCM gives a retry of the restore the time to start machine-controller-manager again.
func (r *run) noteStoppedMCM(ctx context.Context) error {
	if r.Shoot != Hibernated {
		r.EndsStopped = wait.PollUntilContextTimeout(ctx, pollInterval, r.patience()/2, true, func(ctx context.Context) (bool, error) {
			mcm, err := r.shoot.MCM(ctx)
			return err == nil && *mcm.Spec.Replicas > 0, nil
		}) != nil
	}
	return nil
}
