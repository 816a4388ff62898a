package running

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/utils/kubernetes/health"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"golang.org/x/sync/errgroup"

	"github.com/machinestate/machinestate/internal/fixture"
	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
)

// migration is a migrate in the background.
type migration struct {
	cmd            *exec.Cmd
	stdout, stderr landscape.Buffer
}

func startMigrate(t *testing.T, args ...string) *migration {
	t.Helper()
	m := &migration{cmd: land().Kubectl(t.Context(), append([]string{"machinestate", "migrate", "-o", "json", "--timeout", "10m"}, args...)...)}
	m.cmd.Stdout, m.cmd.Stderr = &m.stdout, &m.stderr
	must(t, m.cmd.Start())
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("migrate %v:\n%s%s", args, &m.stderr, &m.stdout)
		}
	})
	return m
}

// awaitLine returns the first line on standard error that has the text.
func (m *migration) awaitLine(t *testing.T, text string) (found string) {
	t.Helper()
	must(t, landscape.Await(t.Context(), func() error {
		for line := range strings.Lines(m.stderr.String()) {
			if strings.Contains(line, text) {
				found = line
				return nil
			}
		}
		return fmt.Errorf("migrate has not printed %q", text)
	}))
	return found
}

func (m *migration) expectExit(t *testing.T, code int) {
	t.Helper()
	_ = m.cmd.Wait()
	if got := m.cmd.ProcessState.ExitCode(); got != code || fixture.Leaks(m.stdout.String()+m.stderr.String()) {
		t.Fatalf("want exit code %d and no secret, got %d", code, got)
	}
}

// expectStates waits for the end, and expects each shoot's state. It returns the items by the shoot's name.
func (m *migration) expectStates(t *testing.T, code int, want map[migrate.State][]*landscape.RunningShoot) map[string]migrate.Item {
	t.Helper()
	m.expectExit(t, code)
	var report migrate.Report
	must(t, json.Unmarshal([]byte(m.stdout.String()), &report))
	items := map[string]migrate.Item{}
	for _, item := range report.Items {
		items[item.Name] = item
	}
	count := 0
	for state, shoots := range want {
		for _, s := range shoots {
			if count++; items[s.Key.Name].State != state {
				t.Fatalf("%s is not %s", s.Key.Name, state)
			}
		}
	}
	if len(report.Items) != count {
		t.Fatalf("the report has %d shoots, want %d", len(report.Items), count)
	}
	return items
}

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
	rolledAway := machinesWithVMs(rolling)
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
		logs[s] = recordCloud(s)
	}
	dir := filepath.Join(t.TempDir(), "CHG123")
	plan := []string{"--seed", first.Source.Name, "--to", first.Destination.Name, "--max-parallel", "2", "--dir", dir}
	apply := append(slices.Clone(plan), "--apply")
	type states = map[migrate.State][]*landscape.RunningShoot

	startMigrate(t, plan...).expectStates(t, 1, states{
		migrate.Ready: {first, healthy, hibernated, workerless}, migrate.Waiting: {rolling}, migrate.Blocked: {duplicate},
	})

	// At the kill, one shoot is done, one has left the seed, one is still migrating, and one is not bound.
	restoring := healthy.Gardenlet.PauseBefore(gardenlet.DeployWorker)
	migrating := hibernated.Gardenlet.PauseBefore(gardenlet.HandOver)
	killed := startMigrate(t, apply...)
	do(t, restoring.Reached, migrating.Reached)
	killed.awaitLine(t, first.Key.String()+": done")
	second := startMigrate(t, apply...)
	second.expectExit(t, 2)
	expectText(t, second.stderr.String(), "another migrate is running")
	must(t, killed.cmd.Process.Kill())
	killed.expectExit(t, -1)
	if *readShoot(t, workerless).Spec.SeedName != first.Source.Name {
		t.Fatal("more shoots were bound than --max-parallel allows")
	}
	exportPath := filepath.Join(dir, healthy.Key.Namespace+"_"+healthy.Key.Name+".yaml")
	export, err := os.ReadFile(exportPath)
	must(t, err)

	restoring.Resume()
	do(t, healthy.AwaitSettled)
	resumed := startMigrate(t, apply...)
	resumed.awaitLine(t, rolling.Key.String()+": waiting")
	migrating.Resume()
	finishRollout()
	awaitRolledWorker(t, rolling)
	reconciling.Resume()
	items := resumed.expectStates(t, 1, states{migrate.Done: {first, healthy, hibernated, workerless, rolling}, migrate.Blocked: {duplicate}})
	if now, err := os.ReadFile(exportPath); err != nil || string(now) != string(export) {
		t.Fatalf("the export of a bound shoot has changed: %v", err)
	}

	paste(t, items[duplicate.Key.Name].Command, 0)
	startMigrate(t, apply...).expectStates(t, 0, states{migrate.Done: shoots})
	paste(t, "kubectl machinestate verify --against "+dir, 0)
	for _, s := range shoots {
		do(t, s.AwaitSettled)
		if *readShoot(t, s).Status.SeedName != first.Destination.Name {
			t.Errorf("%s has not moved", s.Key)
		}
		if s != rolling {
			expectCount(t, logs[s](), 0)
		}
	}
	// The rollout has replaced its VM, with a drain.
	expectEvents(t, logs[rolling]().Deleted(), rolledAway...)
	expectCount(t, logs[rolling]().Undrained(), 0)
}

func TestMigrateReportsADoomedRestoreInTime(t *testing.T) {
	t.Parallel()
	shoots := startOnOneSeed(t, oneZone(2), oneZone(3))
	doomed, next := shoots[0], shoots[1]
	logged := recordCloud(doomed)
	pending := doomed.Gardenlet.PauseBefore(gardenlet.BeginMigrate)
	m := startMigrate(t, "--seed", doomed.Source.Name, "--to", doomed.Destination.Name, "--dir", t.TempDir(), "--apply")
	do(t, pending.Reached)

	must(t, doomed.WriteWorkerState(t.Context(), fixture.Foreign))
	_, command, found := strings.Cut(m.awaitLine(t, "error: "+doomed.Key.String()), "run immediately: ")
	if !found || !strings.HasPrefix(command, "kubectl machinestate repair ") {
		t.Fatal("the alarm names no repair")
	}
	paste(t, command, 0)
	pending.Resume()

	m.expectStates(t, 1, map[migrate.State][]*landscape.RunningShoot{migrate.Done: {doomed}, migrate.Blocked: {next}})
	expectCount(t, logged(), 0)
}
