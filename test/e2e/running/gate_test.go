package running

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
	"github.com/machinestate/machinestate/test/fixture"
)

// These projects have only the gate, in the destination. In the second it cannot read the garden.
const (
	gatedProject       = "gated"
	offlineGateProject = "offline"
)

// awaitGate waits until the gate has held machine-controller-manager through a retry, with every VM untouched.
func awaitGate(t *testing.T, s *landscape.RunningShoot, vms int) {
	t.Helper()
	must(t, s.AwaitError(t.Context(), "denied the request: [controller-running]"))
	awaitNextAttempt(t, s)
	if s.MCMRunning(s.Destination) {
		t.Fatal("machine-controller-manager runs")
	}
	expect.Count(t, s.Cloud.Log(), vms)
}

func TestGateAloneKeepsTheVMsOfADuplicate(t *testing.T) {
	t.Parallel()
	s := startWithDuplicate(t, gatedProject)
	do(t, s.Bind)
	awaitGate(t, s, 4)
	expect.Verdict(t, s, validate.Stop, validate.DuplicateState)

	o := newOperator(t, s)
	o.repair(t, 0)
	o.expectRepaired(t)
	expect.Count(t, s.Cloud.Log(), 4)
}

// expectGateKeepsVMs replaces the saved state before the restore. The gate must hold until a repair from the Nodes.
func expectGateKeepsVMs(t *testing.T, damage func(saved *fixture.State) []byte) {
	t.Helper()
	s := start(t, twoZones(gatedProject))
	pause := bindUntil(t, s, gardenlet.BeginRestore)
	setSavedState(t, s, damage(savedState(t, s)))
	pause.Resume()
	awaitGate(t, s, 4)

	o := newOperator(t, s)
	o.repair(t, 0, "--from", "nodes")
	o.expectRepaired(t)
	expect.Count(t, s.Cloud.Log(), 4)
}

func TestGateAloneKeepsTheVMsOfAnEmptiedState(t *testing.T) {
	t.Parallel()
	expectGateKeepsVMs(t, func(*fixture.State) []byte { return emptyState })
}

func TestGateAloneKeepsTheVMsOfADroppedDeployment(t *testing.T) {
	t.Parallel()
	for name, drop := range map[string]func(*fixture.State){
		"by the save": func(state *fixture.State) { delete(state.MachineDeployments, state.Names()[0]) },
		// The restore skips an entry without MachineSets.
		"by the restore": func(state *fixture.State) { state.Entry(0).MachineSets = nil },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			expectGateKeepsVMs(t, func(saved *fixture.State) []byte {
				drop(saved)
				return saved.Compressed()
			})
		})
	}
}

func TestGateLetsARetriedRestorePass(t *testing.T) {
	t.Parallel()
	s := start(t, twoZones(gatedProject))
	logged := s.Cloud.Record()

	// A failure after the Worker's restore makes gardenlet repeat it, and start machine-controller-manager again.
	pause := s.Gardenlet.PauseBefore(gardenlet.Finish)
	s.Gardenlet.FailOnceAt(gardenlet.Finish)
	do(t, s.Bind, pause.Reached)
	must(t, s.ScaleMCM(t.Context(), 0))
	pause.Resume()
	do(t, s.AwaitSettled)
	expectUnhinderedStart(t, s, logged(), s.Log.String())
}

func TestGateLetsTheNextPassStartAStoppedController(t *testing.T) {
	t.Parallel()
	// The first start in the destination hangs, so that the controller cannot finish the pass before it is stopped.
	var started atomic.Bool
	options := twoZones(gatedProject)
	options.OnMCMStart = func(ctx context.Context, seed *landscape.Cluster) {
		if seed.Name == fixture.Destination && !started.Swap(true) {
			<-ctx.Done()
		}
	}
	// Writes wait while the test stops the controller, so that the next pass cannot undo that unseen.
	var stopping sync.RWMutex
	// gardenlet's log lacks the errors of the extension while it is paused.
	var refusals landscape.Buffer
	options.OnWrite = func(_ context.Context, _ landscape.Actor, _ landscape.Request, send func() ([]byte, error)) error {
		stopping.RLock()
		defer stopping.RUnlock()
		if _, err := send(); err != nil {
			_, _ = fmt.Fprintln(&refusals, err)
		}
		return nil
	}
	s := start(t, options)
	logged := s.Cloud.Record()

	// A retry of gardenlet does the same if no deployment reports machines yet.
	pause := bindUntil(t, s, gardenlet.WaitForWorker)
	must(t, landscape.Await(t.Context(), func() error {
		if !started.Load() {
			return errors.New("the extension has not started machine-controller-manager")
		}
		return nil
	}))
	stopping.Lock()
	err := s.ScaleMCM(t.Context(), 0)
	stopping.Unlock()
	must(t, err)
	expect.Verdict(t, s, validate.Go, "")
	// gardenlet stays paused, because its retry could stop the controller once more.
	must(t, landscape.Await(t.Context(), func() error { return s.CheckMachinesSettled(t.Context()) }))
	pause.Resume()
	do(t, s.AwaitSettled)
	expectUnhinderedStart(t, s, logged(), refusals.String())
}

// expectUnhinderedStart expects machine-controller-manager to run again, with no event in the cloud and no denial in the log.
func expectUnhinderedStart(t *testing.T, s *landscape.RunningShoot, events cloud.Log, log string) {
	t.Helper()
	if !s.MCMRunning(s.Destination) {
		t.Fatal("machine-controller-manager was not started again")
	}
	expect.Count(t, events, 0)
	if strings.Contains(log, "denied the request") {
		t.Fatalf("the webhook has denied a step:\n%s", log)
	}
}
