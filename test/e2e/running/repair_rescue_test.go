package running

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
	"github.com/machinestate/machinestate/test/fixture"
)

// In these tests, machine-controller-manager has started without any of the Machines, and replaces them. Its orphan
// collector deletes one VM at a time, so a held deletion keeps it from the others.

// bindWithDuplicate binds the shoot with a duplicate, and returns when the orphan collector waits at its first VM.
// The cloud drops that request when machine-controller-manager stops, and holds no deletion after it.
func bindWithDuplicate(t *testing.T, s *landscape.RunningShoot) (releaseWhenMCMStops func()) {
	t.Helper()
	must(t, s.WriteWorkerState(t.Context(), fixture.Foreign))
	release := s.Cloud.HoldDeletion()
	do(t, s.Bind)
	must(t, awaitDeletions(t.Context(), s, 0, 1))
	return func() {
		deleted := len(s.Cloud.Log().Deleted())
		go func() {
			defer release()
			_ = awaitDeletions(t.Context(), s, deleted, 0)
		}()
	}
}

func awaitDeletions(ctx context.Context, s *landscape.RunningShoot, done, held int) error {
	return landscape.Await(ctx, func() error {
		if len(s.Cloud.Log().Deleted()) != done || s.Cloud.HeldDeletions() != held {
			return fmt.Errorf("the cloud has not done %d deletions and held %d", done, held)
		}
		return nil
	})
}

// loseOneVM lets the orphan collector go on to its second VM, and returns the Machine of the first.
func loseOneVM(t *testing.T, s *landscape.RunningShoot) string {
	t.Helper()
	s.Cloud.PassHeldDeletions()
	must(t, awaitDeletions(t.Context(), s, 1, 1))
	return s.Cloud.Log().Deleted().Machines()[0]
}

func TestRescueWhileGardenletAndTheExtensionRetry(t *testing.T) {
	t.Parallel()
	s := start(t, landscape.ShootOptions{Project: landscape.OpenProject, Pools: []gardencorev1beta1.Worker{landscape.Pool(pool, 1, 3, 6)}})
	ctx := t.Context()
	// The replacements stay Pending, so each pass of the extension times out, and the next one starts
	// machine-controller-manager again.
	releaseJoining := s.Cloud.HoldJoining()
	releaseWhenMCMStops := bindWithDuplicate(t, s)
	must(t, s.AwaitPhase(ctx, machinev1alpha1.MachinePending, 3))
	s.Extension.SetTimeout(2 * time.Second)
	must(t, s.AwaitError(ctx, "Error restoring Worker"))
	gone := loseOneVM(t, s)
	do(t, s.Cloud.RemoveStaleNodes)
	o := newOperator(t, s)

	releaseWhenMCMStops()
	expect.Text(t, o.repair(t, 0), strings.TrimPrefix(gone, s.Namespace+"-"))

	must(t, s.AwaitPhase(ctx, machinev1alpha1.MachineRunning, 2))
	awaitNextAttempt(t, s)
	releaseJoining()
	s.Extension.SetTimeout(0)
	o.expectRepaired(t, gone)
	expect.Plugin(t, s, 0, "diff", "nodes", "live")
}

// A Node stays ready for a while after its VM, so only the command that repair names can tell which VMs were lost.
func TestRescueNamesTheCommandThatCountsTheLostVMs(t *testing.T) {
	t.Parallel()
	s := start(t, landscape.ShootOptions{Project: landscape.OpenProject, Pools: []gardencorev1beta1.Worker{landscape.Pool(pool, 1, 3, 6)}})
	releaseWhenMCMStops := bindWithDuplicate(t, s)
	do(t, s.AwaitSucceeded)
	gone := loseOneVM(t, s)

	releaseWhenMCMStops()
	output := newOperator(t, s).repair(t, 0)
	match := regexp.MustCompile(`which VMs were lost:\s+kubectl machinestate verify \S+ -n \S+ (.*)`).FindStringSubmatch(output)
	if match == nil || strings.Contains(output, "Rescued") {
		t.Fatal(output)
	}
	do(t, s.Cloud.ReportNodes)
	for _, args := range [][]string{nil, slices.DeleteFunc(strings.Fields(match[1]), func(arg string) bool { return arg == "--wait" })} {
		expect.Text(t, expect.Plugin(t, s, 2, "verify", args...), "1 whose Node has not reported since the rescue")
	}
	do(t, s.Cloud.RemoveStaleNodes)

	lost := slices.DeleteFunc(runVerify(t, s, 1, strings.Fields(match[1])...).Machines, func(m verify.Machine) bool { return !m.Fate.Bad() })
	if len(lost) != 1 || lost[0].Name != gone {
		t.Fatalf("want %s lost, got %+v", gone, lost)
	}
	expect.Lost(t, s.Cloud.Log(), gone)
}

// awaitNextAttempt waits until another attempt of the restore has begun and failed. A failure alone could be the
// last attempt's, which gardenlet logs after it has written it to the Shoot.
func awaitNextAttempt(t *testing.T, s *landscape.RunningShoot) {
	t.Helper()
	before := len(s.Log.String())
	must(t, landscape.Await(t.Context(), func() error {
		_, attempt, _ := strings.Cut(s.Log.String()[before:], string(gardenlet.BeginRestore))
		if !strings.Contains(attempt, "Attempt failed") {
			return errors.New("no further attempt has failed")
		}
		return nil
	}))
}

// Each run gets one write further than the one before it, and is killed there.
func TestRescueAfterTheRestoreWithKillsAndTheExampleRoles(t *testing.T) {
	t.Parallel()
	s := start(t, twoZones(landscape.OpenProject))
	releaseWhenMCMStops := bindWithDuplicate(t, s)
	do(t, s.AwaitSucceeded)
	expect.Count(t, s.Cloud.Log().Created(), 8)
	o := newOperator(t, s)
	var err error
	o.user, err = land().NewUser(t.Context(), "machinestate-reader", "machinestate-repairer", "machinestate-node-reader")
	must(t, err)

	releaseWhenMCMStops()
	write := int32(2)
	run := o.start(t, nthWrite(write))
	run.awaitPause(t)
	for run.pauses(t) {
		run.stop(t, os.Kill)
		write++
		run = o.start(t, nthWrite(write))
	}
	run.expectExit(t, 0)

	o.expectRepaired(t)
	reconcile(t, s)
	expect.Count(t, s.Cloud.Log(), 8)
	expectNodesAgree(t, s)
}

// The extension sets the replicas back at its next pass, and the replacements must be the ones that go.
func TestRescueInAPoolWithoutRoomKeepsTheOldVMs(t *testing.T) {
	t.Parallel()
	s := start(t, landscape.ShootOptions{Project: landscape.OpenProject, Pools: []gardencorev1beta1.Worker{landscape.Pool(pool, 1, 2, 2)}})
	old := s.Cloud.Machines()
	releaseWhenMCMStops := bindWithDuplicate(t, s)
	do(t, s.AwaitSucceeded)
	replacements := slices.DeleteFunc(s.Cloud.Machines(), func(name string) bool { return slices.Contains(old, name) })
	o := newOperator(t, s)

	releaseWhenMCMStops()
	o.start(t, nil).expectFailure(t)

	reconcile(t, s)
	o.expectRepaired(t, replacements...)
	expect.Count(t, s.Cloud.Log().Drained(), len(old))
}
