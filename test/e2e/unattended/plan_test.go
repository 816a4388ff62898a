package unattended

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
	"github.com/machinestate/machinestate/test/fixture"
)

type states = map[migrate.State][]*landscape.RunningShoot

func readFile(t *testing.T, parts ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(parts...))
	must(t, err)
	return string(data)
}

// expectTrueReport compares the saved report with the garden and with the cloud's log since the test began.
func expectTrueReport(t *testing.T, dir string, want states, logs map[*landscape.RunningShoot]func() cloud.Log) *migrate.Report {
	t.Helper()
	report := &migrate.Report{}
	must(t, json.Unmarshal([]byte(readFile(t, dir, "report.json")), report))
	items := expect.States(t, report, want)
	for s, logged := range logs {
		expect.Count(t, logged(), 0)
		object, err := s.Shoot(t.Context())
		must(t, err)
		item := items[s.Key.Name]
		isBound := item.State == migrate.Moving || item.State == migrate.Done
		if isBound != (*object.Spec.SeedName == s.Destination.Name) || (isBound && item.BoundAt.Before(report.StartedAt)) {
			t.Fatalf("%s is bound to %s, but the report has %+v", s.Key, *object.Spec.SeedName, item)
		}
		if vms := len(s.Cloud.VMs()); item.State == migrate.Done && (item.Counts[verify.Kept] != vms || len(item.Counts) != 1) {
			t.Fatalf("%s has %d VMs, but the report has %v", s.Key, vms, item.Counts)
		}
	}
	return report
}

func eventReasons(t *testing.T, s *landscape.RunningShoot) (reasons []string) {
	t.Helper()
	object, err := s.Shoot(t.Context())
	must(t, err)
	events := &corev1.EventList{}
	must(t, land().Garden.Client.List(t.Context(), events, client.InNamespace(s.Key.Namespace),
		client.MatchingFields{"involvedObject.uid": string(object.UID), "source": "machinestate"}))
	for _, event := range events.Items {
		reasons = append(reasons, strings.TrimPrefix(event.Reason, "MachineState"))
	}
	slices.Sort(reasons)
	return reasons
}

func TestASavedPlanOverMixedShoots(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	shoots := start(t, shoot("first", 1, "night"), shoot("interrupted", 2, "night"), shoot("stuck", 2, "night"), shoot("last", 3, "night"),
		shoot("unhealthy", 1, "night"), shoot("late", 1, ""))
	first, interrupted, stuck, last, unhealthy, late := shoots[0], shoots[1], shoots[2], shoots[3], shoots[4], shoots[5]
	logs := map[*landscape.RunningShoot]func() cloud.Log{}
	for _, s := range shoots {
		logs[s] = s.Cloud.Record()
	}
	must(t, first.ReportHealth(ctx, gardencorev1beta1.ConditionTrue))
	must(t, unhealthy.ReportHealth(ctx, gardencorev1beta1.ConditionFalse))
	user, err := land().NewUser(ctx, "machinestate-reader", "machinestate-migrator", "machinestate-repairer", "machinestate-node-reader")
	must(t, err)
	kubeconfig, err := land().WriteKubeconfig(land().Garden.Name, user)
	must(t, err)
	token := user[land().Garden.Name].BearerToken
	dir, plan := filepath.Join(t.TempDir(), "CHG123"), filepath.Join(t.TempDir(), "plan.yaml")
	apply := []string{"--plan", plan, "--apply", "--kubeconfig", kubeconfig, "--token", token}

	t.Log("The plan is saved, and then another shoot gets its label")
	planned := expect.StartMigrate(t, land(), "-A", "-l", "wave=night", "--to", fixture.Destination, "--repair", "--max-parallel", "2",
		"--dir", dir, "--save-plan", plan, "--kubeconfig", kubeconfig)
	items := planned.States(t, 1, states{migrate.Ready: {first, interrupted, stuck, last}, migrate.Blocked: {unhealthy}})
	expect.Text(t, items["unhealthy"].Detail+string(items["first"].Guard), "unhealthy-shoot", "webhook")
	digest := regexp.MustCompile(`sha256:\w+`).FindString(planned.Stderr.String())
	must(t, late.EditShoot(ctx, func(shoot *gardencorev1beta1.Shoot) { shoot.Labels["wave"] = "night" }))

	t.Log("The first shoot is done only when the destination has reported it healthy")
	migrating, restoring := first.Gardenlet.PauseBefore(gardenlet.DeleteNamespace), first.Gardenlet.PauseBefore(gardenlet.DeployMCM)
	interrupted.Gardenlet.InterruptDeletion(interrupted.Cloud.Machines()[0])
	// Its deletion is interrupted only when both are bound.
	pending := interrupted.Gardenlet.PauseBefore(gardenlet.BeginMigrate)
	unstick := stuck.Gardenlet.FailAt(gardenlet.DeployAPIServer)
	killed := expect.StartMigrate(t, land(), apply...)
	must(t, migrating.Reached(ctx))
	must(t, first.ReportHealth(ctx, gardencorev1beta1.ConditionFalse))
	must(t, landscape.Await(ctx, func() error {
		if !strings.Contains(readFile(t, dir, "journal.jsonl"), `"apiServerDown":true`) {
			return errors.New("the journal has no outage")
		}
		return nil
	}))
	migrating.Resume()
	killed.AwaitLine(t, "first: moving from seed-a to seed-b, restoring")
	restoring.Resume()
	killed.AwaitLine(t, "Waiting until it is healthy again: APIServerAvailable is False")
	expectTrueReport(t, dir, states{migrate.Moving: {first}, migrate.Ready: {interrupted, stuck, last}, migrate.Blocked: {unhealthy}}, logs)
	must(t, first.ReportHealth(ctx, gardencorev1beta1.ConditionTrue))

	t.Log("An interrupted deletion is repaired. Its place stays free while the other shoot is in error, and then the run is killed")
	killed.AwaitLine(t, "no shoot is bound while the migration of garden-dev/stuck is in error")
	pending.Resume()
	killed.AwaitLine(t, "interrupted: done")
	must(t, killed.Cmd.Process.Kill())
	killed.Exit(t, -1)
	held := states{migrate.Done: {first, interrupted}, migrate.Moving: {stuck}, migrate.Ready: {last}, migrate.Blocked: {unhealthy}}
	if !expectTrueReport(t, dir, held, logs).Running {
		t.Fatal("the report of a killed run has an end")
	}
	journal := readFile(t, dir, "journal.jsonl")

	t.Log("The next run finds the shoot overdue, and loses its terminal")
	// If the tests run under nohup, this keeps the plugin from inheriting that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	hungUp := expect.StartMigrate(t, land(), append(apply, "--shoot-timeout", "1s")...)
	if line := hungUp.AwaitLine(t, "error: garden-dev/stuck: It has not ended within"); !regexp.MustCompile(`^\[\d\d:\d\d:\d\d UTC\] `).MatchString(line) {
		t.Fatalf("no time of day in %q", line)
	}
	hungUp.AwaitLine(t, "is past --shoot-timeout")
	// A shell and the system each send one. This one goes on until the process has ended.
	go func() {
		for hungUp.Cmd.Process.Signal(syscall.SIGHUP) == nil {
			time.Sleep(time.Millisecond)
		}
	}()
	hungUp.Exit(t, 2)
	expect.Text(t, expectTrueReport(t, dir, held, logs).Stopped, "garden-dev/stuck is past --shoot-timeout")

	t.Log("After the change window, a run only follows. The one after it moves the rest")
	unstick()
	must(t, stuck.AwaitSucceeded(ctx))
	expect.StartMigrate(t, land(), append(apply, "--bind-until", "0s")...).Exit(t, 1)
	expectTrueReport(t, dir, states{migrate.Done: {first, interrupted, stuck}, migrate.Blocked: {last, unhealthy}}, logs)
	expect.StartMigrate(t, land(), apply...).Exit(t, 1)
	must(t, landscape.Steps(ctx, first.AwaitSettled, interrupted.AwaitSettled, stuck.AwaitSettled, last.AwaitSettled))
	report := expectTrueReport(t, dir, states{migrate.Done: {first, interrupted, stuck, last}, migrate.Blocked: {unhealthy}}, logs)

	expectRecord(t, report, digest)
	everything := readFile(t, dir, "journal.jsonl") + readFile(t, dir, "report.md") + readFile(t, dir, "report.json") + readFile(t, plan)
	if !strings.HasPrefix(everything, journal) || strings.Contains(everything, token) || fixture.Leaks(everything) {
		t.Error("the journal was rewritten, or the folder has a secret")
	}
	expect.Text(t, readFile(t, dir, "report.md"), "INCOMPLETE: 4 done, 1 blocked.", "## Durations", "## Repair of garden-dev/interrupted", "with no recorded end")
	expect.Paste(t, land(), "kubectl machinestate verify --against "+dir, 0)
	for s, want := range map[*landscape.RunningShoot]string{
		first: "[Bound Verified]", interrupted: "[Bound Repaired Verified]", stuck: "[Bound Overdue Verified]", unhealthy: "[]",
	} {
		if got := fmt.Sprint(eventReasons(t, s)); got != want {
			t.Errorf("%s has the Events %s, want %s", s.Key, got, want)
		}
	}
}

func expectRecord(t *testing.T, report *migrate.Report, digest string) {
	t.Helper()
	if len(report.Runs) != 4 || !report.Runs[0].EndedAt.IsZero() || report.Running {
		t.Fatalf("the runs are %+v", report.Runs)
	}
	for _, run := range report.Runs {
		expect.Text(t, run.User+" "+run.Command+" "+run.Plan+".", "system:serviceaccount:default:user-", "--apply", "--token=REDACTED", " "+digest+".")
	}
	first, stuck := report.Items[0], report.Items[2]
	if first.StageSeconds["migrating"] == 0 || first.StageSeconds[migrate.Settling] == 0 || first.APIServerAwaySeconds == 0 {
		t.Errorf("the first shoot has %v, and %d", first.StageSeconds, first.APIServerAwaySeconds)
	}
	if _, isKnown := stuck.StageSeconds["restoring"]; isKnown || stuck.Name != "stuck" {
		t.Errorf("no run has seen the end of this restore: %+v", stuck)
	}
}
