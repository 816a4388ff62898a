package running

import (
	"errors"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/machine-controller-manager/pkg/util/provider/machineutils"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
	"github.com/machinestate/machinestate/test/fixture"
)

// fullPool is a shoot whose pool allows no further machine.
func fullPool() landscape.ShootOptions {
	return landscape.ShootOptions{Project: landscape.OpenProject, Pools: []gardencorev1beta1.Worker{landscape.Pool(pool, 1, 2, 2)}}
}

func TestRepairRefusesTheNodesOfAnotherShoot(t *testing.T) {
	t.Parallel()
	s := start(t, fullPool())
	ctx := t.Context()
	twin, err := takeCluster(ctx)
	must(t, err)
	t.Cleanup(func() { returnCluster(twin) })
	o := newOperator(t, s)
	expectRefusals := func(args ...string) {
		t.Helper()
		for _, identity := range []string{"another-landscape", ""} {
			must(t, errors.Join(twin.RemoveNodes(ctx), twin.SetIdentity(ctx, identity)))
			kubeconfig, err := s.FillTwin(ctx, twin)
			must(t, err)
			// This is how the Machines of the shoot NAME-web are named.
			sibling := cloud.NewNode(cloud.VM{Node: "sibling", Pool: pool, NodeProviderID: "aws:///north-1a/i-sibling"})
			sibling.Labels[machineutils.MachineLabelKey] = s.Namespace + "-" + pool + "-" + pool + "-z1-abcde-fghij"
			must(t, twin.Client.Create(ctx, sibling))
			expect.Text(t, o.repairWithoutWriting(t, 2, append(args, "--shoot-kubeconfig", kubeconfig)...), "not shown to be this shoot's")
			expect.Plugin(t, s, 2, "check", "--shoot-kubeconfig", kubeconfig)
		}
	}
	expectRefusals()

	pause := bindUntil(t, s, gardenlet.BeginRestore)
	setSavedState(t, s, savedState(t, s).Older().Compressed())
	pause = resumeUntil(t, s, pause, gardenlet.DeployWorker)
	expectRefusals("--from", "nodes")
	o.repair(t, 0, "--from", "nodes", "--shoot-kubeconfig", s.Kubeconfig)
	pause.Resume()
	o.expectRepaired(t)
}

func TestStaleNodeCostsNoHealthyVM(t *testing.T) {
	t.Parallel()
	for name, isBefore := range map[string]bool{"from before the migration": true, "from after it": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, fullPool())
			if !isBefore {
				do(t, s.Migrate)
			}
			dead, err := s.LeaveStaleNode(t.Context())
			must(t, err)
			if isBefore {
				do(t, s.Migrate)
			}
			healthy := s.Cloud.Machines()
			o := newOperator(t, s)
			expect.Text(t, o.repairWithoutWriting(t, 1), dead.Node, "not ready")

			// The pool has no room for the Machine that the operator insists on.
			expect.Text(t, o.repair(t, 1, "--from", "nodes"), "Will be drained and deleted: 1 machine\n  "+dead.Machine[len(s.Namespace)+1:])
			reconcile(t, s)
			expectMCMRuns(t, s)
			for _, deleted := range s.Cloud.Log().Deleted().Machines() {
				if deleted != dead.Machine {
					t.Fatalf("of %v, %s is deleted", healthy, deleted)
				}
			}
		})
	}
}

func TestNodeThatWasJoinedByHandStopsNothing(t *testing.T) {
	t.Parallel()
	s := start(t, oneZone(2))
	o := newOperator(t, s)
	must(t, s.JoinByHand(t.Context(), pool, ""))
	pause := bindUntil(t, s, gardenlet.DeployMonitoring)
	o.repairWithoutWriting(t, 0)

	// Until machine-controller-manager has marked it, one with a providerID looks like a VM that has lost its Machine.
	must(t, s.JoinByHand(t.Context(), pool, "aws:///north-1a/i-by-hand"))
	o.repairWithoutWriting(t, 1)
	pause.Resume()
	do(t, s.AwaitSettled)
	o.repairWithoutWriting(t, 1)
	expectMCMRuns(t, s)
	expect.Count(t, s.Cloud.Log().Deleted(), 0)
}

func TestNoWarningAndNoRepairAtAnyStepOfAHealthyMigration(t *testing.T) {
	t.Parallel()
	s := start(t, twoZones(landscape.GuardedProject))
	o := newOperator(t, s)
	o.repairWithoutWriting(t, 0)
	pause := bindUntil(t, s, gardenlet.BeginMigrate)
	for _, step := range []gardenlet.Step{
		gardenlet.DeleteMCM, gardenlet.MigrateWorker, gardenlet.SaveState, gardenlet.DeleteMachines, gardenlet.DeleteAPIServer, gardenlet.DeleteCluster,
		gardenlet.HandOver, gardenlet.BeginRestore, gardenlet.DeployAPIServer, gardenlet.DeployMCM, gardenlet.DeployWorker, gardenlet.WaitForWorkerStatus,
		gardenlet.WaitForWorker, gardenlet.DeployMonitoring, gardenlet.Finish,
	} {
		expect.Verdict(t, s, validate.Go, "", "--fail-on", "warning")
		expect.Text(t, expect.Plugin(t, s, 0, "get", "-o", "json"), `"risk": "none"`)
		o.repairWithoutWriting(t, 0)
		pause = resumeUntil(t, s, pause, step)
	}
	o.repairWithoutWriting(t, 0)
	pause.Resume()
	o.expectRepaired(t)
}

// An earlier repair has changed the ShootState during the restore, which made check advise another.
func TestWorkerGetsNoStateAfterGardenletHasClearedIt(t *testing.T) {
	t.Parallel()
	s := start(t, twoZones(landscape.OpenProject))
	pause := bindUntil(t, s, gardenlet.DeployMCM)
	must(t, s.SetWorkerEntry(t.Context(), fixture.Foreign))
	o := newOperator(t, s)
	o.repair(t, 0)
	pause = resumeUntil(t, s, pause, gardenlet.DeployMonitoring)
	must(t, landscape.Await(t.Context(), func() error {
		worker, err := s.Worker(t.Context())
		if err == nil && (worker.Status.State != nil || worker.Status.LastOperation.Type != gardencorev1beta1.LastOperationTypeReconcile) {
			err = errors.New("the Worker has state, or is not reconciled")
		}
		return err
	}))

	expect.Verdict(t, s, validate.Go, "")
	o.repairWithoutWriting(t, 0)
	must(t, s.SetWorkerEntry(t.Context(), fixture.Foreign))
	o.repair(t, 0)
	pause.Resume()
	o.expectRepaired(t)
}

func TestImpersonationHoldsInEveryCluster(t *testing.T) {
	t.Parallel()
	s := start(t, oneZone(2))
	ctx := t.Context()
	group := rbacv1.Subject{Kind: rbacv1.GroupKind, Name: s.Key.Name}
	must(t, land().Grant(ctx, land().Garden, group, "machinestate-reader", "machinestate-repairer"))
	must(t, land().Grant(ctx, s.Source, group, "machinestate-reader"))
	must(t, s.WriteWorkerState(ctx, fixture.Foreign))
	o := newOperator(t, s)
	as := []string{"--as", "op", "--as-group", group.Name}

	expect.Text(t, o.repair(t, 2, as...), "may not patch workers")
	expect.Text(t, expect.Plugin(t, s, 2, "get", append(as, "--from", "nodes", "--shoot-kubeconfig", s.Kubeconfig)...), "may not list nodes")
	must(t, land().Grant(ctx, s.Source, group, "machinestate-repairer"))
	o.repair(t, 0, as...)
	o.expectRepaired(t)
}

// startEmptied returns a restore that is paused before the Worker, and whose saved state has been changed.
func startEmptied(t *testing.T, provider cloud.Provider, change func(*fixture.State) []byte) (*landscape.RunningShoot, *gardenlet.Pause) {
	t.Helper()
	options := oneZone(2)
	options.Provider = provider
	s := start(t, options)
	s.Cloud.FailAdoption()
	pause := bindUntil(t, s, gardenlet.BeginRestore)
	setSavedState(t, s, change(savedState(t, s)))
	return s, resumeUntil(t, s, pause, gardenlet.DeployWorker)
}

func emptied(*fixture.State) []byte { return emptyState }

func TestOpenStackDeletesTheVMOfAMachineWithoutAProviderID(t *testing.T) {
	t.Parallel()
	var machine string
	s, pause := startEmptied(t, cloud.LikeOpenStack, func(state *fixture.State) []byte {
		m := &state.Entry(0).Machines[0]
		machine, m.Spec.ProviderID = m.Name, ""
		return state.Compressed()
	})
	pause.Resume()
	must(t, awaitDeletions(t.Context(), s, 1, 0))
	expect.Events(t, s.Cloud.Log().Undrained(), machine)
}

func TestRebuiltMachinesKeepTheirVMsOnOpenStack(t *testing.T) {
	t.Parallel()
	s, pause := startEmptied(t, cloud.LikeOpenStack, emptied)
	o := newOperator(t, s)
	run := o.start(t, nil, "--from", "nodes")
	resumeAfterHandOver(t, s, run, pause)
	run.expectExit(t, 0)
	o.expectRepaired(t)
}

func TestProviderIDOfAnUnknownProviderIsNotGuessed(t *testing.T) {
	t.Parallel()
	s, pause := startEmptied(t, cloud.Unknown, emptied)
	o := newOperator(t, s)
	expect.Text(t, o.repairWithoutWriting(t, 2, "--from", "nodes"), "--from nodes --provider-id node --apply")

	run := o.start(t, nil, "--from", "nodes", "--provider-id", "node")
	resumeAfterHandOver(t, s, run, pause)
	run.expectExit(t, 0)
	o.expectRepaired(t)
}
