package running

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/machinestate/machinestate/internal/fixture"
	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
)

func pluginCommand(ctx context.Context, s *landscape.RunningShoot, verb string, args ...string) *exec.Cmd {
	return land().Kubectl(ctx, append([]string{"machinestate", verb, s.Key.String()}, args...)...)
}

// plugin runs a verb on the shoot, and returns all its output.
func plugin(t *testing.T, s *landscape.RunningShoot, code int, verb string, args ...string) string {
	t.Helper()
	cmd := pluginCommand(t.Context(), s, verb, args...)
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || fixture.Leaks(string(output)) {
		t.Fatalf("%s %v: want exit code %d and no secret, got %d:\n%s", verb, args, code, cmd.ProcessState.ExitCode(), output)
	}
	return string(output)
}

func runCheck(ctx context.Context, s *landscape.RunningShoot, args ...string) (*render.CheckItem, error) {
	cmd := pluginCommand(ctx, s, "check", append(args, "-o", "json")...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, _ := cmd.Output()
	if fixture.Leaks(string(output) + stderr.String()) {
		return nil, fmt.Errorf("check shows a secret: %s%s", output, &stderr)
	}
	var list render.List[render.CheckItem]
	if json.Unmarshal(output, &list) != nil || len(list.Items) != 1 {
		return nil, fmt.Errorf("check has no result: %s", &stderr)
	}
	item := &list.Items[0]
	codes := map[validate.Verdict]int{validate.Go: 0, validate.Wait: 1, validate.Stop: 1, validate.Unknown: 2}
	if code := cmd.ProcessState.ExitCode(); code != codes[item.Verdict] {
		return nil, fmt.Errorf("check says %s with exit code %d: %s", item.Verdict, code, &stderr)
	}
	return item, nil
}

// expectVerdict expects this verdict from check and, unless rule is empty, a finding of that rule.
func expectVerdict(t *testing.T, s *landscape.RunningShoot, verdict validate.Verdict, rule string, args ...string) *render.CheckItem {
	t.Helper()
	item, err := runCheck(t.Context(), s, args...)
	must(t, err)
	if item.Verdict != verdict || (rule != "" && !slices.Contains(item.Failed, rule)) {
		t.Fatalf("check %v: want %s with %q, got %s: %s %+v", args, verdict, rule, item.Verdict, item.Unknown, item.Findings)
	}
	return item
}

// expectForecastCorrect expects that as many VMs were deleted as check forecast as lost or replaced, and none that it forecast as safe.
func expectForecastCorrect(t *testing.T, item *render.CheckItem, events cloud.Log) {
	t.Helper()
	fates := item.Machines
	deleted := len(events.Deleted())
	certain := fates.Lost + fates.Replaced
	if deleted < certain || deleted > certain+fates.Stuck+fates.AtRisk {
		t.Fatalf("check forecast %+v, but the cloud has logged:\n%s", fates, events)
	}
	if orphans := len(events.Orphans()); orphans != fates.Lost {
		t.Fatalf("check forecast %d lost, but %d VMs had no Machine:\n%s", fates.Lost, orphans, events)
	}
}

// follower is a verify --wait that runs during the migration.
type follower struct {
	// export is the path of the export that it verifies against.
	export string

	shoot          *landscape.RunningShoot
	logged         func() cloud.Log
	stdout, stderr landscape.Buffer
	exited         chan struct{}
	code           int
	// atExit is what the cloud had logged when verify exited.
	atExit cloud.Log
	// errorsAllowed says that the test has waited for a message, so an error on standard error is allowed.
	errorsAllowed bool
}

// follow exports the shoot and starts verify --wait, as an operator does before the binding.
func follow(t *testing.T, s *landscape.RunningShoot) *follower {
	t.Helper()
	f := &follower{export: export(t, s), shoot: s, logged: recordCloud(s), exited: make(chan struct{})}
	cmd := pluginCommand(t.Context(), s, "verify", "--against", f.export, "--wait", "--timeout", "10m", "-o", "json")
	cmd.Stdout, cmd.Stderr = &f.stdout, &f.stderr
	must(t, cmd.Start())
	go func() {
		_ = cmd.Wait()
		f.code = cmd.ProcessState.ExitCode()
		f.atExit = f.logged()
		close(f.exited)
	}()
	return f
}

// awaitMessage waits until verify has printed the text on standard error.
func (f *follower) awaitMessage(t *testing.T, text string) {
	t.Helper()
	f.errorsAllowed = true
	must(t, landscape.Await(t.Context(), func() error {
		if !strings.Contains(f.stderr.String(), text) {
			return fmt.Errorf("verify has not printed %q:\n%s", text, &f.stderr)
		}
		return nil
	}))
}

// expectResult waits for verify to exit and for the shoot to settle. It expects that no VM was deleted
// after verify exited, and that verify names exactly the machines whose VMs were deleted.
func (f *follower) expectResult(t *testing.T, result verify.Result) *verify.Report {
	t.Helper()
	<-f.exited
	do(t, f.shoot.AwaitSettled)
	var list render.List[verify.Report]
	codes := map[verify.Result]int{verify.OK: 0, verify.Failed: 1, verify.Unknown: 2}
	if json.Unmarshal([]byte(f.stdout.String()), &list) != nil || len(list.Items) != 1 || list.Items[0].Result != result || f.code != codes[result] {
		t.Fatalf("want %s from verify, got exit code %d:\n%s%s", result, f.code, &f.stdout, &f.stderr)
	}
	if fixture.Leaks(f.stdout.String() + f.stderr.String()) {
		t.Fatalf("verify shows a secret:\n%s%s", &f.stdout, &f.stderr)
	}
	report := &list.Items[0]
	expectEvents(t, f.logged().Deleted(), f.atExit.Deleted().Machines()...)
	if result == verify.Unknown {
		return report
	}
	var gone []string
	for _, m := range report.Machines {
		if m.Fate.Bad() || m.Fate == verify.ScaledDown {
			gone = append(gone, m.Name)
		}
	}
	expectEvents(t, f.logged().Deleted(), gone...)
	if result == verify.OK && !f.errorsAllowed && strings.Contains(f.stderr.String(), "error: ") {
		t.Fatalf("verify printed an error for a healthy migration:\n%s", &f.stderr)
	}
	return report
}

// runRemedy runs the command of the rule's finding as printed, with the kubeconfig that check had.
func runRemedy(t *testing.T, item *render.CheckItem, rule string, code int) {
	t.Helper()
	i := slices.IndexFunc(item.Findings, func(f validate.Finding) bool { return f.Rule == rule && f.Command != "" })
	if i < 0 {
		t.Fatalf("%s has no command: %+v", rule, item.Findings)
	}
	paste(t, item.Findings[i].Command, code)
}

// paste runs a command that the plugin has printed, and expects that exit code and no secret.
func paste(t *testing.T, command string, code int) {
	t.Helper()
	shell := exec.CommandContext(t.Context(), "sh", "-ec", command)
	shell.Env = land().Kubectl(t.Context()).Env
	// A repair writes its backups into the current directory.
	shell.Dir = t.TempDir()
	if output, err := shell.CombinedOutput(); shell.ProcessState.ExitCode() != code || fixture.Leaks(string(output)) {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
}
