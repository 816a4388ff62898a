package e2e

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestVerifyFollowsAMigration(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.GuardedProject)
	before := export(t, s)
	proxy := newFaultyProxy(t, land().Garden)
	cmd := land().Kubectl(t.Context(), "machinestate", "verify", "--against", before, "--wait", "--kubeconfig", proxy.kubeconfig(t))
	var stdout, stderr landscape.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	must(t, cmd.Start())
	awaitOutput := func(text string) step {
		return func(ctx context.Context) error {
			return landscape.Eventually(ctx, func() error {
				if !strings.Contains(stderr.String(), text) {
					return fmt.Errorf("no %q in:\n%s", text, &stderr)
				}
				return nil
			})
		}
	}

	do(t, awaitOutput("waiting for the binding"), s.Bind, awaitOutput("pending on seed-a"))
	proxy.setFault(func(w http.ResponseWriter, _ *http.Request) bool {
		http.Error(w, "restarting", http.StatusServiceUnavailable)
		return true
	})
	do(t, awaitOutput("retrying"))
	proxy.setFault(nil)
	do(t, s.BeginMigrate, s.MigrateWorker, s.SaveState, awaitOutput("migrating on seed-a"), s.HandOver, awaitOutput("handed-over on seed-b"))
	contains(t, plugin(t, 2, "verify", "--against", before).all(), "UNFINISHED: 12 in transit", "pass --wait")
	do(t, s.BeginRestore, s.RestoreWorker, awaitOutput("12 in transit"), s.RestoreMachines, s.FinishRestore)
	do(t, awaitOutput("idle on seed-b: 12 kept so far; 12 not adopted"), s.AdoptMachines)
	if err := cmd.Wait(); err != nil {
		t.Fatalf("%v:\n%s%s", err, &stdout, &stderr)
	}
	contains(t, stdout.String(), "OK: 12 kept.")
}

func TestVerifyEndsAtTheTimeout(t *testing.T) {
	t.Parallel()
	before := export(t, newShoot(t, landscape.OpenProject))
	contains(t, plugin(t, 2, "verify", "--against", before, "--wait", "--timeout", "1s").all(), "timed out after 1s", "still on seed-a")
}

func TestVerifyReportsTwoControllers(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.OpenProject)
	before := export(t, s)
	do(t, s.MigrateAndRestore)
	must(t, land().Seeds[fixture.Source].Client.Create(t.Context(), s.Controller.DeepCopy()))
	contains(t, plugin(t, 1, "verify", "--against", before).stdout, "is running in both seed-a and seed-b")
}

func TestCheckReportsTwoControllers(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.OpenProject)
	before := export(t, s)
	do(t, s.MigrateAndSave, s.HandOver, s.BeginRestore, s.RestoreWorker, s.RestoreMachines)
	expectErrors(t, s)
	must(t, land().Seeds[fixture.Source].Client.Create(t.Context(), s.Controller.DeepCopy()))
	contains(t, on(t, s, 1, "check").stdout, "error controller-running", "is running in both seed-a and seed-b")
	contains(t, on(t, s, 1, "check", "--against", before).stdout, "is running in both seed-a and seed-b")
	contains(t, on(t, s, 1, "repair").all(), "is running in both seed-a and seed-b")
}

func TestVerifyIsUnknownWhenTheSourceSeedFails(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.OpenProject)
	before := export(t, s)
	do(t, s.MigrateAndRestore)
	proxy := newFaultyProxy(t, land().Seeds[fixture.Source])
	args := []string{"verify", "--against", before, "--kubeconfig", proxy.kubeconfig(t)}
	answer := func(code int) {
		proxy.setFault(func(w http.ResponseWriter, _ *http.Request) bool {
			w.WriteHeader(code)
			return true
		})
	}
	plugin(t, 0, args...)

	answer(http.StatusInternalServerError)
	contains(t, plugin(t, 2, args...).stdout, "UNKNOWN: machine-controller-manager may still run in the source seed")
	contains(t, plugin(t, 2, append(args, "--wait", "--timeout", "4s")...).stderr, "timed out")
	// Waiting does not fix a missing permission, so verify must exit before its default timeout of an hour.
	answer(http.StatusForbidden)
	contains(t, plugin(t, 2, append(args, "--wait")...).stderr, "forbidden: you may not list deployments.apps")
}

func TestVerifyEndsWithoutAccessToTheSeed(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.OpenProject)
	before := export(t, s)
	do(t, s.Bind)
	contains(t, plugin(t, 2, "verify", "--against", before).all(), "UNFINISHED: 12 kept", "pass --wait")
	do(t, s.BeginMigrate)
	contains(t, plugin(t, 2, "verify", "--against", before, "--wait", "--seed-context", "seed-a=nowhere", "--seed-context", "seed-b=nowhere").stderr, `context "nowhere" for seed seed-a does not exist`)
	// With access to the destination, the restore can still be watched.
	contains(t, plugin(t, 2, "verify", "--against", before, "--wait", "--timeout", "3s", "--seed-context", "seed-a=nowhere").stderr, "timed out after 3s")
	do(t, s.MigrateWorker, s.SaveState, s.HandOver, s.BeginRestore)
	contains(t, plugin(t, 2, "verify", "--against", before, "--wait", "--timeout", "3s", "--seed-context", "seed-a=nowhere").stderr, "timed out after 3s")
	contains(t, plugin(t, 2, "verify", "--against", before, "--wait", "--seed-context", "seed-b=nowhere").stderr, `context "nowhere" for seed seed-b does not exist`)
}

func TestSourceContextThatPointsToTheDestination(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.OpenProject)
	before := export(t, s)
	do(t, s.MigrateAndSave, s.HandOver, s.BeginRestore, s.RestoreWorker, s.RestoreMachines)
	on(t, s, 0, "check", "--seed-context", "seed-a=seed-b")
	do(t, s.FinishRestore, s.AdoptMachines)
	contains(t, plugin(t, 2, "verify", "--against", before, "--seed-context", "seed-a=seed-b").stdout, "UNKNOWN", `context "seed-b" is not seed seed-a`)
}

func TestCheckReadsAgainWhenTheStageChanges(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.OpenProject)
	do(t, s.Bind)
	// All of Migrate runs after check has read the Shoot, and before it reads the seed.
	proxy := newFaultyProxy(t, s.Seed())
	migrate := sync.OnceValue(func() error {
		return landscape.Steps(t.Context(), s.BeginMigrate, s.MigrateWorker, s.SaveState, s.HandOver)
	})
	proxy.setFault(func(http.ResponseWriter, *http.Request) bool {
		_ = migrate()
		return false
	})
	item := items[expect.Checked](t, plugin(t, 0, "check", s.Key().String(), "-o", "json", "--kubeconfig", proxy.kubeconfig(t)))[0]
	must(t, migrate())
	if item.Stage != inspect.StageHandedOver || item.Machines.ComeBack != 12 {
		t.Fatalf("stage %s with %+v", item.Stage, item.Machines)
	}
}

func TestCheckWithOnlyTheDestinationSeed(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.OpenProject)
	before := export(t, s)
	do(t, s.MigrateAndSave, s.HandOver, s.BeginRestore, s.RestoreWorker)
	args := []string{"check", "--context", fixture.Destination, "-n", s.Namespace()}
	contains(t, plugin(t, 2, args...).stdout, "UNKNOWN: the current context is a seed")
	item := items[expect.Checked](t, plugin(t, 2, append(args, "--against", before, "-o", "json")...))[0]
	contains(t, plugin(t, 0, strings.Fields(item.Command)[2:]...).stdout, "Expect: 12 restored")
}

func TestEvacuation(t *testing.T) {
	t.Parallel()
	const project = "leaving"
	must(t, land().AddProject(t.Context(), project))
	healthy := newShoot(t, project)
	duplicated := newShoot(t, project)
	rolling := newWorld(project)
	rolling.Roll()
	create(t, rolling)
	do(t, writeState(duplicated, fixture.Foreign))
	seed := []string{"--seed", fixture.Source, "-n", landscape.ProjectNamespace(project)}

	var verdicts []validate.Verdict
	for _, item := range items[expect.Checked](t, plugin(t, 1, append([]string{"check", "--to", fixture.Destination, "-o", "json"}, seed...)...)) {
		verdicts = append(verdicts, item.Verdict)
	}
	if want := []validate.Verdict{validate.Stop, validate.Wait, validate.Go}; !slices.Equal(verdicts, want) {
		t.Fatalf("verdicts %v, want %v", verdicts, want)
	}
	if ready := plugin(t, 1, append([]string{"check", "--to", fixture.Destination, "-o", "name"}, seed...)...).stdout; ready != healthy.Key().String()+"\n" {
		t.Fatalf("ready: %q", ready)
	}

	dir := filepath.Join(t.TempDir(), "before")
	plugin(t, 0, append([]string{"export", "--output-file", dir}, seed...)...)
	do(t, healthy.MigrateAndRestore, duplicated.MigrateAndRestore)
	results := map[string]verify.Result{}
	for _, report := range items[verify.Report](t, plugin(t, 1, append([]string{"verify", "--against", dir, "-o", "json"}, seed...)...)) {
		results[report.Name] = report.Result
	}
	if diff := gocmp.Diff(map[string]verify.Result{healthy.Shoot.Name: verify.OK, duplicated.Shoot.Name: verify.Failed, rolling.Shoot.Name: verify.OK}, results); diff != "" {
		t.Fatal(diff)
	}
	late := newShoot(t, project)
	contains(t, plugin(t, 2, append([]string{"verify", "--against", dir}, seed...)...).stderr, late.Shoot.Name+" is on seed-a, but")
}
