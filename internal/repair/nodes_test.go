package repair_test

import (
	"strings"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/repair"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

type fleetErrors []error

func (f *fleetErrors) Ended(_ *inspect.Snapshot, result *repair.Result, err error) {
	if err != nil {
		*f = append(*f, err)
		return
	}
	*f = append(*f, result.Errors...)
}

// losingTheNodes serves a migration with a duplicate and a VM without a Machine. Its Nodes answer only once.
func losingTheNodes(t *testing.T) (l *fakeapi.Landscape, options kube.AccessOptions, node string) {
	t.Helper()
	w := fixture.New().JoinNodes()
	w.Machines = w.Machines[1:]
	entry := w.SetReplicas(0, 2).State().Compressed()
	w.Migrate().Save().DropObjects().SetWorkerEntry(entry).Worker = nil
	l = fakeapi.New(t, w)
	shoot, options := serveNodes(t, l, w)
	var hasAnswered atomic.Bool
	shoot.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
		if r.Resource == "nodes" && hasAnswered.Swap(true) {
			return apierrors.NewServiceUnavailable("moving")
		}
		return nil
	})
	return l, options, w.Nodes[0].Name
}

func TestRepairRemembersTheNodesOfItsFirstRead(t *testing.T) {
	l, options, node := losingTheNodes(t)
	result, err := applyRepair(t, l, options, &recorder{})
	if err != nil || !result.Applied || len(result.Errors) != 1 || !strings.Contains(result.Errors[0].Error(), node) {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestFleetRepairRemembersTheNodesOfItsSurvey(t *testing.T) {
	l, options, node := losingTheNodes(t)
	var errs fleetErrors
	result, err := repair.RunFleet(t.Context(), l.Env(t, options), repair.FleetOptions{
		Options: repair.Options{Apply: true, BackupDir: t.TempDir(), Observer: &recorder{}}, Fleet: &errs,
	})
	if err != nil || result.Failed != 1 || len(errs) != 1 || !strings.Contains(errs[0].Error(), node) {
		t.Errorf("got %+v, %v and %v", result, err, errs)
	}
}
