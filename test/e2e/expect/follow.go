package expect

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
	"github.com/machinestate/machinestate/test/fixture"
)

// Follower is a verify --wait that runs during the migration.
type Follower struct {
	// Export is the path of the export that it verifies against.
	Export string
	// Logged returns the cloud's events since the export.
	Logged func() cloud.Log
	// Exited is closed when verify has exited with Code.
	Exited chan struct{}
	Code   int
	Stderr landscape.Buffer

	shoot  *landscape.RunningShoot
	stdout landscape.Buffer
	// atExit is what the cloud had logged when verify exited.
	atExit cloud.Log
	// errorsAllowed says that the test has waited for a message, so an error on standard error is allowed.
	errorsAllowed bool
}

// Follow exports the shoot and starts verify --wait, as an operator does before the binding.
func Follow(t *testing.T, s *landscape.RunningShoot) *Follower {
	t.Helper()
	f := &Follower{Export: Export(t, s), shoot: s, Logged: s.Cloud.Record(), Exited: make(chan struct{})}
	cmd := s.Plugin(t.Context(), "verify", "--against", f.Export, "--wait", "--timeout", "10m", "-o", "json")
	cmd.Stdout, cmd.Stderr = &f.stdout, &f.Stderr
	NoError(t, cmd.Start())
	go func() {
		_ = cmd.Wait()
		f.Code = cmd.ProcessState.ExitCode()
		f.atExit = f.Logged()
		close(f.Exited)
	}()
	return f
}

// AwaitMessage waits until verify has printed the text on standard error.
func (f *Follower) AwaitMessage(t *testing.T, text string) {
	t.Helper()
	f.errorsAllowed = true
	NoError(t, landscape.Await(t.Context(), func() error {
		if !strings.Contains(f.Stderr.String(), text) {
			return fmt.Errorf("verify has not printed %q:\n%s", text, &f.Stderr)
		}
		return nil
	}))
}

// Result waits for verify to exit and for the shoot to settle. It expects that no VM was deleted
// after verify exited, and that verify names exactly the machines whose VMs were deleted.
func (f *Follower) Result(t *testing.T, result verify.Result) *verify.Report {
	t.Helper()
	<-f.Exited
	NoError(t, f.shoot.AwaitSettled(t.Context()))
	var list List[verify.Report]
	codes := map[verify.Result]int{verify.OK: 0, verify.Failed: 1, verify.Unknown: 2}
	if json.Unmarshal([]byte(f.stdout.String()), &list) != nil || len(list.Items) != 1 || list.Items[0].Result != result || f.Code != codes[result] {
		t.Fatalf("want %s from verify, got exit code %d:\n%s%s", result, f.Code, &f.stdout, &f.Stderr)
	}
	if fixture.Leaks(f.stdout.String() + f.Stderr.String()) {
		t.Fatalf("verify shows a secret:\n%s%s", &f.stdout, &f.Stderr)
	}
	report := &list.Items[0]
	Events(t, f.Logged().Deleted(), f.atExit.Deleted().Machines()...)
	if result == verify.Unknown {
		return report
	}
	var gone []string
	for _, m := range report.Machines {
		if m.Fate.Bad() || m.Fate == verify.ScaledDown {
			gone = append(gone, m.Name)
		}
	}
	Events(t, f.Logged().Deleted(), gone...)
	if result == verify.OK && !f.errorsAllowed && strings.Contains(f.Stderr.String(), "error: ") {
		t.Fatalf("verify printed an error for a healthy migration:\n%s", &f.Stderr)
	}
	return report
}
