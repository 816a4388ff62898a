package expect

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
	"github.com/machinestate/machinestate/test/fixture"
)

// Plugin runs a verb on the shoot, and returns all its output.
func Plugin(t *testing.T, s *landscape.RunningShoot, code int, verb string, args ...string) string {
	t.Helper()
	cmd := s.Plugin(t.Context(), verb, args...)
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || fixture.Leaks(string(output)) {
		t.Fatalf("%s %v: want exit code %d and no secret, got %d:\n%s", verb, args, code, cmd.ProcessState.ExitCode(), output)
	}
	return string(output)
}

// RunCheck runs check, and fails if it shows a secret, or if its exit code does not match its verdict.
func RunCheck(ctx context.Context, s *landscape.RunningShoot, args ...string) (*Checked, error) {
	cmd := s.Plugin(ctx, "check", append(args, "-o", "json")...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	output, _ := cmd.Output()
	if fixture.Leaks(string(output) + stderr.String()) {
		return nil, fmt.Errorf("check shows a secret: %s%s", output, &stderr)
	}
	var list List[Checked]
	if json.Unmarshal(output, &list) != nil || len(list.Items) != 1 {
		return nil, fmt.Errorf("check has no result: %s", &stderr)
	}
	item := &list.Items[0]
	codes := map[validate.Verdict]int{validate.Go: 0, validate.Wait: 1, validate.Stop: 1, validate.Unknown: 2}
	// Unknown has 1 if everything was read, and there is an error.
	hasError := slices.ContainsFunc(item.Findings, func(f validate.Finding) bool { return f.Severity == validate.Error })
	if code := cmd.ProcessState.ExitCode(); code != codes[item.Verdict] && (code != 1 || item.Verdict != validate.Unknown || !hasError) {
		return nil, fmt.Errorf("check says %s with exit code %d: %s", item.Verdict, code, &stderr)
	}
	return item, nil
}

// Verdict expects this verdict from check and, unless rule is empty, a finding of that rule.
func Verdict(t *testing.T, s *landscape.RunningShoot, verdict validate.Verdict, rule string, args ...string) *Checked {
	t.Helper()
	item, err := RunCheck(t.Context(), s, args...)
	NoError(t, err)
	if item.Verdict != verdict || (rule != "" && !slices.Contains(item.Failed, rule)) {
		t.Fatalf("check %v: want %s with %q, got %s: %s %+v", args, verdict, rule, item.Verdict, item.Unknown, item.Findings)
	}
	return item
}

// ForecastCorrect expects that as many VMs were deleted as check forecast as lost or replaced, and none that it forecast as safe.
func ForecastCorrect(t *testing.T, item *Checked, events cloud.Log) {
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

// Paste runs a command that the plugin has printed, expects that exit code and no secret, and returns its output.
func Paste(t *testing.T, l *landscape.Landscape, command string, code int) string {
	t.Helper()
	shell := exec.CommandContext(t.Context(), "sh", "-ec", command)
	shell.Env = l.Kubectl(t.Context()).Env
	// A repair writes its backups into the current directory.
	shell.Dir = t.TempDir()
	output, err := shell.CombinedOutput()
	if shell.ProcessState.ExitCode() != code || fixture.Leaks(string(output)) {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

// Export exports the shoot, and returns the path.
func Export(t *testing.T, s *landscape.RunningShoot) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "before.yaml")
	Plugin(t, s, 0, "export", "--output-file", path)
	return path
}
