package running

import (
	"errors"
	"testing"

	"github.com/gardener/machine-controller-manager/pkg/util/provider/machineutils"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
)

// expectNodesAgree expects that diff and verify find a Machine for each Node.
func expectNodesAgree(t *testing.T, s *landscape.RunningShoot) {
	t.Helper()
	expect.Plugin(t, s, 0, "diff", "nodes", "live")
	expect.Plugin(t, s, 0, "verify", "--against", "nodes")
}

// resumeAfterHandOver lets gardenlet start the extension once the repair has put its state into the Worker.
// In a real restore, minutes lie between the start of the shoot's API server and that step.
func resumeAfterHandOver(t *testing.T, s *landscape.RunningShoot, run *repairRun, pause *gardenlet.Pause) {
	t.Helper()
	var handedOver bool
	must(t, landscape.Await(t.Context(), func() error {
		exited := isClosed(run.exited)
		worker, err := s.Worker(t.Context())
		if handedOver = err == nil && worker.Status.State != nil; !handedOver && !exited {
			return errors.Join(errors.New("the Worker has no state"), err)
		}
		return nil
	}))
	if !handedOver {
		t.Fatal("repair has exited, and the Worker has no state")
	}
	pause.Resume()
}

// When the repair begins, the shoot's API server is down and the destination has no namespace, and so no class.
func TestRepairRebuildsAnEmptiedStateFromTheNodes(t *testing.T) {
	t.Parallel()
	s := start(t, twoZones(landscape.GuardedProject))
	// One zone is above its minimum, so only the Nodes tell its replicas.
	scaleUp(t, s)
	logged := s.Cloud.Record()
	pause := bindUntil(t, s, gardenlet.BeginRestore)
	emptySavedStateUnderOverride(t, s)
	o := newOperator(t, s)

	run := o.start(t, nil, "--from", "nodes")
	run.awaitOutput(t, "Wait for the shoot's API server")
	resumeAfterHandOver(t, s, run, resumeUntil(t, s, pause, gardenlet.DeployWorker))
	run.expectExit(t, 0)

	o.expectRepaired(t)
	reconcile(t, s)
	expect.Count(t, logged(), 0)
	expectNodesAgree(t, s)
}

// A Node that has joined while machine-controller-manager was down does not tell the name of its Machine.
func TestRepairFromTheNodesNamesTheOneThatItCannotProtect(t *testing.T) {
	t.Parallel()
	s := start(t, oneZone(3))
	ctx := t.Context()
	pause := bindUntil(t, s, gardenlet.BeginRestore)
	setSavedState(t, s, emptyState)
	unnamed := s.Cloud.VMs()[0]
	node := &corev1.Node{}
	must(t, s.Cluster.Client.Get(ctx, client.ObjectKey{Name: unnamed.Node}, node))
	delete(node.Labels, machineutils.MachineLabelKey)
	must(t, s.Cluster.Client.Update(ctx, node))
	pause = resumeUntil(t, s, pause, gardenlet.DeployWorker)
	o := newOperator(t, s)

	run := o.start(t, nil, "--from", "nodes")
	resumeAfterHandOver(t, s, run, pause)
	expect.Text(t, run.expectFailure(t), unnamed.Node, "--discard-missing --apply")
	expect.Count(t, s.Cloud.Log().Deleted(), 0)
	expect.Text(t, o.repair(t, 1, "--discard-missing"), unnamed.Node)

	do(t, s.AwaitSettled)
	expect.Text(t, expect.Plugin(t, s, 1, "diff", "nodes", "live"), unnamed.Node)
	expect.Text(t, expect.Plugin(t, s, 1, "verify", "--against", "nodes"), unnamed.Node)
	do(t, s.Cloud.RemoveStaleNodes)
	reconcile(t, s)
	o.expectRepaired(t, unnamed.Machine)
	expect.Plugin(t, s, 0, "diff", "nodes", "live")
}
