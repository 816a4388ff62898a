package running

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
	"github.com/machinestate/machinestate/test/fixture"
)

// In these tests a record looks complete and is not. Each holds the answers against what the cloud then does.

func runVerify(t *testing.T, s *landscape.RunningShoot, code int, args ...string) *verify.Report {
	t.Helper()
	cmd := s.Plugin(t.Context(), "verify", append(args, "-o", "json")...)
	output, _ := cmd.Output()
	var list expect.List[verify.Report]
	if json.Unmarshal(output, &list) != nil || len(list.Items) != 1 || cmd.ProcessState.ExitCode() != code {
		t.Fatalf("verify %v: want exit code %d, got %d:\n%s", args, code, cmd.ProcessState.ExitCode(), output)
	}
	return &list.Items[0]
}

// outgrowBackup returns the shoot's state and an export of it, and then adds a machine that neither has.
func outgrowBackup(t *testing.T, s *landscape.RunningShoot) (older []byte, oldExport, added string) {
	t.Helper()
	do(t, s.Backup)
	state, err := s.SavedState(t.Context())
	must(t, err)
	oldExport = expect.Export(t, s)
	return state.Compressed(), oldExport, scaleUp(t, s)
}

func TestASeedAloneGivesNoGo(t *testing.T) {
	t.Parallel()
	options := oneZone(2)
	options.ManagedDestination = true
	s := start(t, options)
	vms, logged := s.Cloud.Machines(), s.Cloud.Record()
	do(t, s.Backup)
	must(t, s.SetWorkerEntry(t.Context(), fixture.Foreign))

	item := expect.Verdict(t, s, validate.Unknown, "", "--context", s.Source.Name)
	expect.Paste(t, land(), item.Command, 1)
	item = expect.Verdict(t, s, validate.Stop, validate.DuplicateState, "--suppress", validate.DuplicateState)

	f := expect.Follow(t, s)
	do(t, s.Bind)
	f.Result(t, verify.Failed)
	expect.Lost(t, logged(), vms...)
	expect.ForecastCorrect(t, item, logged())
}

func TestAVMWithoutAMachineIsSeenByDefault(t *testing.T) {
	t.Parallel()
	s := start(t, oneZone(2))
	orphan := scaleUp(t, s)
	must(t, s.ForgetMachine(t.Context(), orphan))

	item := expect.Verdict(t, s, validate.Stop, validate.MissingMachines)
	f := expect.Follow(t, s)
	do(t, s.Bind)

	f.Result(t, verify.Failed)
	expect.Lost(t, f.Logged(), orphan)
	expect.ForecastCorrect(t, item, f.Logged())
}

func TestAVMWithoutAMachineIsSeenAmongManyShoots(t *testing.T) {
	t.Parallel()
	options := oneZone(2)
	options.Edit = func(shoot *gardencorev1beta1.Shoot) { shoot.Labels = map[string]string{"wave": t.Name()} }
	healthy, s := start(t, options), start(t, options)
	orphan := scaleUp(t, s)
	run := func(code int, args ...string) string {
		t.Helper()
		return expect.Paste(t, land(), "kubectl machinestate "+strings.Join(args, " "), code)
	}
	wave, exports := "-n "+s.Key.Namespace+" -l wave="+t.Name(), t.TempDir()+"/"
	must(t, s.ForgetMachine(t.Context(), orphan))

	if ready := run(1, "check", wave, "-o name 2>/dev/null"); strings.TrimSpace(ready) != healthy.Key.String() {
		t.Errorf("only %s is ready, but got %q", healthy.Key, ready)
	}
	expect.Text(t, run(1, "migrate", wave, "--to", s.Destination.Name, "--ignore unguarded"), "1 blocked")
	run(0, "export", wave, "--output-file", exports)
	expect.Text(t, run(1, "verify", "--against", exports), "1 lost")
}

func TestAnOldExportDoesNotEndARepair(t *testing.T) {
	t.Parallel()
	for name, goesOnWithoutProof := range map[string]bool{"with the Nodes at last": false, "without proof": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, oneZone(2))
			_, oldExport, added := outgrowBackup(t, s)
			pause := bindUntil(t, s, gardenlet.BeginRestore)
			setSavedState(t, s, emptyState)
			pause = resumeUntil(t, s, pause, gardenlet.DeployWorker)
			o := newOperator(t, s)
			var err error
			o.user, err = land().NewUser(t.Context(), "machinestate-reader", "machinestate-repairer")
			must(t, err)

			output := o.repair(t, 2, "--from-export", oldExport)
			if expect.Text(t, output, "machinestate-node-reader", "--discard-missing --apply"); strings.Contains(output, "Repaired") {
				t.Fatal(output)
			}

			var args []string
			if goesOnWithoutProof {
				args = []string{"--discard-missing"}
			} else {
				o.user = land().Admin()
			}
			run := o.start(t, nil, args...)
			output = run.expectExit(t, 0)
			pause.Resume()
			if !goesOnWithoutProof {
				expect.Text(t, output, "Repaired")
				o.expectRepaired(t)
				runVerify(t, s, 0, "--against", oldExport)
				return
			}
			expect.Text(t, output, "there is no proof")
			do(t, s.AwaitSettled, s.Cloud.RemoveStaleNodes)
			expect.Lost(t, s.Cloud.Log(), added)
			runVerify(t, s, 2, "--against", oldExport)
		})
	}
}

// plainDump saves the garden's objects as kubectl prints them, which is without managedFields.
func plainDump(t *testing.T, s *landscape.RunningShoot) string {
	t.Helper()
	output, err := land().Kubectl(t.Context(), "get", "-n", s.Key.Namespace, "shoot/"+s.Key.Name, "shootstate/"+s.Key.Name, "-o", "yaml").Output()
	must(t, err)
	path := filepath.Join(t.TempDir(), "garden.yaml")
	must(t, os.WriteFile(path, output, 0o600))
	return path
}

// The older state has counts that agree, and the shoot's API server is down.
func TestAnEditedStateGetsNoGo(t *testing.T) {
	t.Parallel()
	s := start(t, oneZone(2))
	older, oldExport, added := outgrowBackup(t, s)
	if report := runVerify(t, s, 2, "--against", oldExport, "--wait", "--timeout", "1s"); report.Result != verify.Unfinished {
		t.Fatalf("a wait that timed out has the result %s", report.Result)
	}
	pause := bindUntil(t, s, gardenlet.BeginRestore)
	expect.Verdict(t, s, validate.Go, "")

	must(t, s.ForgeSavedState(t.Context(), older))
	expect.Verdict(t, s, validate.Unknown, "", "--against", oldExport)
	expect.Verdict(t, s, validate.Unknown, "", "-f", plainDump(t, s))
	runVerify(t, s, 2, "--against", oldExport, "--wait", "--timeout", "1s")

	pause.Resume()
	do(t, s.AwaitSettled, s.Cloud.RemoveStaleNodes)
	expect.Lost(t, s.Cloud.Log(), added)
	runVerify(t, s, 2, "--against", oldExport)
}

func TestTheStepOfAnUnknownCheckKeepsEveryVM(t *testing.T) {
	t.Parallel()
	s := start(t, oneZone(2))
	older, _, _ := outgrowBackup(t, s)
	pause := bindUntil(t, s, gardenlet.BeginRestore)
	must(t, s.ForgeSavedState(t.Context(), older))

	step := expect.Verdict(t, s, validate.Unknown, "").Command
	o := newOperator(t, s)
	run := o.start(t, nil, strings.Fields(regexp.MustCompile(`repair \S+ -n \S+ (.*) --apply$`).FindStringSubmatch(step)[1])...)
	run.awaitOutput(t, "Wait for the shoot's API server")
	resumeAfterHandOver(t, s, run, resumeUntil(t, s, pause, gardenlet.DeployWorker))
	run.expectExit(t, 0)

	o.expectRepaired(t)
	runVerify(t, s, 0)
}

// A scale-down from before the export seems to lie after it, if the export's time is taken from a clock that is behind.
func TestTheTimeOfAnExportExplainsNoLoss(t *testing.T) {
	t.Parallel()
	s := start(t, oneZone(2))
	must(t, s.ScaleDownWithoutReplacement(t.Context(), s.DeploymentName(pool, 1), scaleUp(t, s)))
	do(t, s.AwaitSettled)
	older, _, added := outgrowBackup(t, s)
	logged := s.Cloud.Record()

	path := expect.Export(t, s)
	must(t, landscape.ShiftExport(path, -5*time.Minute))

	pause := bindUntil(t, s, gardenlet.BeginRestore)
	must(t, s.SetSavedState(t.Context(), older))
	expect.Verdict(t, s, validate.Stop, validate.IncompleteState, "--against", path)
	pause.Resume()
	do(t, s.AwaitSettled, s.Cloud.RemoveStaleNodes)

	expect.Lost(t, logged(), added)
	if report := runVerify(t, s, 1, "--against", path); report.Counts[verify.Lost] != 1 || report.Counts[verify.ScaledDown] != 0 {
		t.Fatalf("got %+v", report.Counts)
	}
}

func TestMigrateVerifiesWhatItBinds(t *testing.T) {
	t.Parallel()
	confined := oneZone(2)
	confined.Edit = func(shoot *gardencorev1beta1.Shoot) {
		shoot.Spec.Maintenance = &gardencorev1beta1.Maintenance{ConfineSpecUpdateRollout: new(true)}
	}
	shoots := startOnOneSeed(t, confined, oneZone(2))
	newZone, extraReplica := shoots[0], shoots[1]
	must(t, newZone.EditShoot(t.Context(), func(shoot *gardencorev1beta1.Shoot) {
		web := &shoot.Spec.Provider.Workers[0]
		web.Zones, web.Minimum = fixture.Zones[:2], 4
	}))
	must(t, extraReplica.ScaleMCM(t.Context(), 0))
	must(t, extraReplica.ScaleUp(t.Context(), extraReplica.DeploymentName(pool, 1), 1))

	m := expect.StartMigrate(t, land(), "--seed", newZone.Source.Name, "--to", newZone.Destination.Name, "--max-parallel", "2", "--ignore", "maintenance-window,unguarded",
		"--dir", t.TempDir(), "--apply")

	m.States(t, 0, map[migrate.State][]*landscape.RunningShoot{migrate.Done: shoots})
	for _, s := range shoots {
		do(t, s.AwaitSettled)
		expect.Count(t, s.Cloud.Log().Deleted(), 0)
	}
}
