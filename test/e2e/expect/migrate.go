package expect

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// Migration is a migrate in the background.
type Migration struct {
	Cmd    *exec.Cmd
	Stderr landscape.Buffer

	stdout landscape.Buffer
}

// StartMigrate starts migrate, and shows its output if the test fails.
func StartMigrate(t *testing.T, l *landscape.Landscape, args ...string) *Migration {
	t.Helper()
	m := &Migration{Cmd: l.Kubectl(t.Context(), append([]string{"machinestate", "migrate", "-o", "json", "--timeout", "10m"}, args...)...)}
	m.Cmd.Stdout, m.Cmd.Stderr = &m.stdout, &m.Stderr
	NoError(t, m.Cmd.Start())
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("migrate %v:\n%s%s", args, &m.Stderr, &m.stdout)
		}
	})
	return m
}

// AwaitLine returns the first line on standard error that has the text.
func (m *Migration) AwaitLine(t *testing.T, text string) (found string) {
	t.Helper()
	NoError(t, landscape.Await(t.Context(), func() error {
		for line := range strings.Lines(m.Stderr.String()) {
			if strings.Contains(line, text) {
				found = line
				return nil
			}
		}
		return fmt.Errorf("migrate has not printed %q", text)
	}))
	return found
}

// Exit waits for the end, and expects that exit code.
func (m *Migration) Exit(t *testing.T, code int) {
	t.Helper()
	_ = m.Cmd.Wait()
	if got := m.Cmd.ProcessState.ExitCode(); got != code || fixture.Leaks(m.stdout.String()+m.Stderr.String()) {
		t.Fatalf("want exit code %d and no secret, got %d", code, got)
	}
}

// States waits for the end, and expects each shoot's state. It returns the items by the shoot's name.
func (m *Migration) States(t *testing.T, code int, want map[migrate.State][]*landscape.RunningShoot) map[string]migrate.Item {
	t.Helper()
	m.Exit(t, code)
	var report migrate.Report
	NoError(t, json.Unmarshal([]byte(m.stdout.String()), &report))
	return States(t, &report, want)
}

// States expects a report of exactly these shoots, in these states. It returns the items by the shoot's name.
func States(t *testing.T, report *migrate.Report, want map[migrate.State][]*landscape.RunningShoot) map[string]migrate.Item {
	t.Helper()
	items := map[string]migrate.Item{}
	for _, item := range report.Items {
		items[item.Name] = item
	}
	count := 0
	for state, shoots := range want {
		for _, s := range shoots {
			if count++; items[s.Key.Name].State != state {
				t.Fatalf("%s is not %s: %+v", s.Key.Name, state, items[s.Key.Name])
			}
		}
	}
	if len(report.Items) != count {
		t.Fatalf("the report has %d shoots, want %d", len(report.Items), count)
	}
	return items
}
