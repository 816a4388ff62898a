package e2e

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

type result struct{ stdout, stderr string }

func (r result) all() string { return r.stdout + r.stderr }

// execute runs a command, and fails on another exit code or on a secret in the output.
func execute(t testing.TB, cmd *exec.Cmd, code int) result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	r := result{stdout.String(), stderr.String()}
	if cmd.ProcessState.ExitCode() != code {
		t.Fatalf("%v: %v, want exit code %d:\n%s", cmd.Args[1:], err, code, r.all())
	}
	if slices.Contains(cmd.Args, "machinestate") && fixture.Leaks(r.all()) {
		t.Fatalf("%v printed a secret", cmd.Args[1:])
	}
	return r
}

// plugin runs the plugin through kubectl.
func plugin(t testing.TB, code int, args ...string) result {
	t.Helper()
	return execute(t, land().Kubectl(t.Context(), append([]string{"machinestate"}, args...)...), code)
}

// on runs a verb on a shoot.
func on(t testing.TB, s *landscape.Shoot, code int, verb string, args ...string) result {
	t.Helper()
	return plugin(t, code, append([]string{verb, s.Shoot.Name, "-n", s.Shoot.Namespace}, args...)...)
}

func items[T any](t testing.TB, r result) []T {
	t.Helper()
	var list expect.List[T]
	must(t, json.Unmarshal([]byte(r.stdout), &list))
	return list.Items
}

func check(t testing.TB, s *landscape.Shoot, code int, args ...string) expect.Checked {
	t.Helper()
	return items[expect.Checked](t, on(t, s, code, "check", append(args, "-o", "json")...))[0]
}

// expectErrors expects check to find errors of exactly these rules.
func expectErrors(t testing.TB, s *landscape.Shoot, rules ...string) {
	t.Helper()
	if got := errorRules(check(t, s, min(len(rules), 1))); !slices.Equal(got, rules) {
		t.Fatalf("check has errors of %v, want %v", got, rules)
	}
}

func errorRules(item expect.Checked) (rules []string) {
	for _, f := range item.Findings {
		if f.Severity == validate.Error {
			rules = append(rules, f.Rule)
		}
	}
	return slices.Compact(rules)
}

func export(t testing.TB, s *landscape.Shoot) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "before.yaml")
	on(t, s, 0, "export", "--output-file", path)
	return path
}

// as returns a kubeconfig of a user who has these roles of deploy/rbac in every cluster.
func as(t testing.TB, roles ...string) string {
	t.Helper()
	user, err := land().NewUser(t.Context(), roles...)
	must(t, err)
	path, err := land().WriteKubeconfig(land().Garden.Name, user)
	must(t, err)
	return path
}
