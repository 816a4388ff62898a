package running

import (
	"regexp"
	"strings"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
	"github.com/machinestate/machinestate/test/fixture"
)

var namedRepair = regexp.MustCompile(`kubectl machinestate repair \S+ -n \S+ (.*?) ?--apply`)

// runDenialsCommand waits until the gate has denied the start, and runs the repair that it names.
func runDenialsCommand(t *testing.T, o *operator, code int) string {
	t.Helper()
	denial, err := o.shoot.AwaitErrorDescription(t.Context(), "denied the request: [controller-running]")
	must(t, err)
	match := namedRepair.FindStringSubmatch(denial)
	if match == nil {
		t.Fatalf("the denial names no command: %s", denial)
	}
	return o.repair(t, code, strings.Fields(match[1])...)
}

func addZone(minimum, maximum int32) func(*gardencorev1beta1.Shoot) {
	return func(shoot *gardencorev1beta1.Shoot) {
		shoot.Spec.Provider.Workers[0] = landscape.Pool(pool, 3, minimum, maximum)
	}
}

func TestDenialsCommandOpensTheGateWhenNoVMIsMissing(t *testing.T) {
	t.Parallel()
	empty := landscape.ShootOptions{Project: offlineGateProject, Pools: []gardencorev1beta1.Worker{landscape.Pool(pool, 1, 0, 4)}}
	confined := empty
	confined.Edit = func(shoot *gardencorev1beta1.Shoot) { shoot.Spec.Maintenance.ConfineSpecUpdateRollout = new(true) }
	raiseMinimum := func(shoot *gardencorev1beta1.Shoot) { shoot.Spec.Provider.Workers[0].Minimum = 2 }
	for name, c := range map[string]struct {
		options landscape.ShootOptions
		change  func(*gardencorev1beta1.Shoot)
		verdict validate.Verdict
	}{
		"a new zone": {twoZones(offlineGateProject), addZone(6, 9), validate.Wait},
		"a new pool": {twoZones(landscape.GuardedProject), func(shoot *gardencorev1beta1.Shoot) {
			shoot.Spec.Provider.Workers = append(shoot.Spec.Provider.Workers, landscape.Pool("batch", 1, 1, 2))
		}, validate.Wait},
		"a minimum raised from 0": {confined, raiseMinimum, validate.Stop},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, c.options)
			must(t, s.ChangeUnapplied(t.Context(), c.change))
			expect.Verdict(t, s, c.verdict, validate.EmptyPool)
			o := newOperator(t, s)

			do(t, s.Bind)
			runDenialsCommand(t, o, 0)
			o.expectRepaired(t)
		})
	}
	t.Run("no Machine has a VM yet", func(t *testing.T) {
		t.Parallel()
		s := start(t, empty)
		release := s.Cloud.HoldCreation()
		must(t, s.ChangeUnapplied(t.Context(), raiseMinimum))
		must(t, s.ScaleUp(t.Context(), s.DeploymentName(pool, 1), 2))
		must(t, s.AwaitPhase(t.Context(), "", 2))
		expect.Verdict(t, s, validate.Wait, validate.EmptyPool)
		o := newOperator(t, s)

		bindAndRelease(t, s, release)
		runDenialsCommand(t, o, 0)
		o.expectRepaired(t)
	})
}

// Each retry of the restore lowers the replicas to the zones' new shares, which no repair can undo.
func TestGateOpensForANewZoneThatLowersTheMaximumOfTheOthers(t *testing.T) {
	t.Parallel()
	s := start(t, landscape.ShootOptions{Project: offlineGateProject, Pools: []gardencorev1beta1.Worker{landscape.Pool(pool, 2, 4, 4)}})
	must(t, s.ChangeUnapplied(t.Context(), addZone(4, 4)))
	do(t, s.Bind)
	awaitGate(t, s, 4)

	newOperator(t, s).start(t, nil, "--from", "nodes").wait(t)
	do(t, s.AwaitSettled)
	expectMCMRuns(t, s)
	expect.Count(t, s.Cloud.Log().Deleted(), 1)
	expect.Count(t, s.Cloud.Log().Undrained(), 0)
}

func TestGoMeansThatTheGateOpens(t *testing.T) {
	t.Parallel()
	s := start(t, twoZones(offlineGateProject))
	must(t, s.ChangeUnapplied(t.Context(), addZone(6, 9)))
	pause := bindUntil(t, s, gardenlet.DeployWorker)
	expect.Verdict(t, s, validate.Stop, validate.EmptyPool)
	o := newOperator(t, s)

	run := o.start(t, nil)
	run.awaitOutput(t, "Wait for the restore to create the Worker")
	pause = resumeUntil(t, s, pause, gardenlet.WaitForWorkerStatus)
	run.expectExit(t, 0)
	expect.Verdict(t, s, validate.Go, "")
	pause.Resume()
	o.expectRepaired(t)
}

func TestGateHoldsARemovedZoneUntilItsNodesAreGivenUp(t *testing.T) {
	t.Parallel()
	s := start(t, landscape.ShootOptions{Project: offlineGateProject, Pools: []gardencorev1beta1.Worker{landscape.Pool(pool, 2, 2, 4)}})
	must(t, s.ChangeUnapplied(t.Context(), func(shoot *gardencorev1beta1.Shoot) {
		shoot.Spec.Provider.Workers[0] = landscape.Pool(pool, 1, 1, 2)
	}))
	o := newOperator(t, s)
	do(t, s.Bind)

	expect.Text(t, runDenialsCommand(t, o, 1), "--discard-missing --apply")
	awaitGate(t, s, 2)
	var removed string
	for _, vm := range s.Cloud.VMs() {
		if vm.Zone == fixture.Zones[1] {
			removed = vm.Machine
			must(t, cloud.Drain(t.Context(), s.Cluster.Client, vm.Node))
		}
	}
	o.repair(t, 1, "--discard-missing")
	do(t, s.AwaitSettled)
	expectMCMRuns(t, s)
	expect.Events(t, s.Cloud.Log().Deleted(), removed)
}
