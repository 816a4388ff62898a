package running

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/utils/kubernetes/health"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"golang.org/x/sync/errgroup"

	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
	"github.com/machinestate/machinestate/test/fixture"
)

// startOnOneSeed starts shoots on a seed that has no others.
func startOnOneSeed(t *testing.T, options ...landscape.ShootOptions) []*landscape.RunningShoot {
	t.Helper()
	// Among shoots of one size, migrate goes by the name.
	prefix := nextName()
	for i := range options {
		options[i].Name = fmt.Sprintf("%s-%d", prefix, i)
	}
	options[0].OwnSeeds = true
	started := make([]*landscape.RunningShoot, len(options))
	started[0] = start(t, options[0])
	var group errgroup.Group
	for i := 1; i < len(options); i++ {
		options[i].Source, options[i].Destination = started[0].Source, started[0].Destination
		group.Go(func() (err error) {
			started[i], err = tryStart(t, options[i])
			return err
		})
	}
	must(t, group.Wait())
	return started
}

// awaitRolledWorker waits until a rollout has ended and the Worker is ready.
func awaitRolledWorker(t *testing.T, s *landscape.RunningShoot) {
	t.Helper()
	must(t, landscape.Await(t.Context(), func() error { return s.CheckMachinesSettled(t.Context()) }))
	// The pass that has created the class waits for an old set that is gone. The next one succeeds.
	s.Extension.SetTimeout(10 * time.Second)
	defer s.Extension.SetTimeout(0)
	must(t, landscape.Await(t.Context(), func() error {
		worker, err := s.Worker(t.Context())
		if err != nil {
			return err
		}
		return health.CheckExtensionObject(worker)
	}))
}

func TestMigrateEmptiesASeedDespiteAKill(t *testing.T) {
	t.Parallel()
	shoots := startOnOneSeed(t, oneZone(1), twoZones(landscape.GuardedProject), oneZone(1), landscape.ShootOptions{Project: landscape.OpenProject}, oneZone(1), oneZone(2))
	first, healthy, hibernated, workerless, rolling, duplicate := shoots[0], shoots[1], shoots[2], shoots[3], shoots[4], shoots[5]
	must(t, duplicate.WriteWorkerState(t.Context(), fixture.Foreign))
	must(t, hibernated.EditShoot(t.Context(), func(shoot *gardencorev1beta1.Shoot) {
		shoot.Spec.Hibernation = &gardencorev1beta1.Hibernation{Enabled: new(true)}
	}))
	rolledAway := rolling.Cloud.Machines()
	// The extension's pass for a rollout can time out. gardenlet must not see that, because an error blocks the shoot.
	reconciling := rolling.Gardenlet.PauseBefore(gardenlet.WaitForWorkerStatus)
	finishRollout := rolling.Cloud.HoldJoining()
	must(t, rolling.EditShoot(t.Context(), func(shoot *gardencorev1beta1.Shoot) {
		shoot.Spec.Provider.Workers[0].Machine.Image.Version = new(landscape.NextImageTag)
	}))
	must(t, rolling.AwaitPhase(t.Context(), machinev1alpha1.MachinePending, 1))
	do(t, hibernated.AwaitSettled)
	logs := map[*landscape.RunningShoot]func() cloud.Log{}
	for _, s := range shoots {
		logs[s] = s.Cloud.Record()
	}
	dir := filepath.Join(t.TempDir(), "CHG123")
	plan := []string{"--seed", first.Source.Name, "--to", first.Destination.Name, "--max-parallel", "2", "--ignore", "unguarded", "--dir", dir}
	apply := append(slices.Clone(plan), "--apply")
	type states = map[migrate.State][]*landscape.RunningShoot

	expect.StartMigrate(t, land(), plan...).States(t, 1, states{
		migrate.Ready: {first, healthy, hibernated, workerless}, migrate.Waiting: {rolling}, migrate.Blocked: {duplicate},
	})

	// At the kill, one shoot is done, one has left the seed, one is still migrating, and one is not bound.
	restoring := healthy.Gardenlet.PauseBefore(gardenlet.DeployWorker)
	migrating := hibernated.Gardenlet.PauseBefore(gardenlet.HandOver)
	killed := expect.StartMigrate(t, land(), apply...)
	do(t, restoring.Reached, migrating.Reached)
	killed.AwaitLine(t, first.Key.String()+": done")
	second := expect.StartMigrate(t, land(), apply...)
	second.Exit(t, 2)
	expect.Text(t, second.Stderr.String(), "another migrate is running")
	must(t, killed.Cmd.Process.Kill())
	killed.Exit(t, -1)
	if *readShoot(t, workerless).Spec.SeedName != first.Source.Name {
		t.Fatal("more shoots were bound than --max-parallel allows")
	}
	exportPath := filepath.Join(dir, healthy.Key.Namespace+"_"+healthy.Key.Name+".yaml")
	export, err := os.ReadFile(exportPath)
	must(t, err)

	restoring.Resume()
	do(t, healthy.AwaitSettled)
	resumed := expect.StartMigrate(t, land(), apply...)
	resumed.AwaitLine(t, rolling.Key.String()+": waiting")
	migrating.Resume()
	finishRollout()
	awaitRolledWorker(t, rolling)
	reconciling.Resume()
	items := resumed.States(t, 1, states{migrate.Done: {first, healthy, hibernated, workerless, rolling}, migrate.Blocked: {duplicate}})
	if now, err := os.ReadFile(exportPath); err != nil || string(now) != string(export) {
		t.Fatalf("the export of a bound shoot has changed: %v", err)
	}

	expect.Paste(t, land(), items[duplicate.Key.Name].Command, 0)
	expect.StartMigrate(t, land(), apply...).States(t, 0, states{migrate.Done: shoots})
	expect.Paste(t, land(), "kubectl machinestate verify --against "+dir, 0)
	for _, s := range shoots {
		do(t, s.AwaitSettled)
		if *readShoot(t, s).Status.SeedName != first.Destination.Name {
			t.Errorf("%s has not moved", s.Key)
		}
		if s != rolling {
			expect.Count(t, logs[s](), 0)
		}
	}
	// The rollout has replaced its VM, with a drain.
	expect.Events(t, logs[rolling]().Deleted(), rolledAway...)
	expect.Count(t, logs[rolling]().Undrained(), 0)
}

func TestMigrateReportsADoomedRestoreInTime(t *testing.T) {
	t.Parallel()
	shoots := startOnOneSeed(t, oneZone(2), oneZone(3))
	doomed, next := shoots[0], shoots[1]
	logged := doomed.Cloud.Record()
	pending := doomed.Gardenlet.PauseBefore(gardenlet.BeginMigrate)
	m := expect.StartMigrate(t, land(), "--seed", doomed.Source.Name, "--to", doomed.Destination.Name, "--ignore", "unguarded", "--dir", t.TempDir(), "--apply")
	do(t, pending.Reached)

	must(t, doomed.WriteWorkerState(t.Context(), fixture.Foreign))
	_, command, found := strings.Cut(m.AwaitLine(t, "error: "+doomed.Key.String()), "Remove the duplicate: ")
	if !found || !strings.HasPrefix(command, "kubectl machinestate repair ") {
		t.Fatal("the alarm names no repair")
	}
	expect.Paste(t, land(), command, 0)
	pending.Resume()

	m.States(t, 1, map[migrate.State][]*landscape.RunningShoot{migrate.Done: {doomed}, migrate.Blocked: {next}})
	expect.Count(t, logged(), 0)
}
