package verify_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

// followNodes runs verify --against nodes --wait, with one World per poll. In a World without Nodes, the
// shoot's API server is down.
func followNodes(t *testing.T, worlds ...*fixture.World) (result *verify.Summary, alarms []string) {
	t.Helper()
	l := fakeapi.New(t)
	shootCluster := fakeapi.New(t).Source
	l.SetContext("shop", shootCluster)
	advance := func() {
		if len(worlds) == 0 {
			return
		}
		w := worlds[0]
		worlds = worlds[1:]
		l.Set(w)
		shootCluster.Clear()
		shootCluster.Intercept(nil)
		for _, node := range w.Nodes {
			shootCluster.Put(fixture.JSON(node))
		}
		if w.Nodes == nil {
			shootCluster.Intercept(func(fakeapi.Request) *apierrors.StatusError { return apierrors.NewResourceExpired("compacted") })
		}
	}
	advance()
	result, err := verify.Run(t.Context(), l.Env(t, kube.AccessOptions{ShootContext: "shop"}), verify.Options{
		Selection: source.Selection{Name: "shop"},
		Wait: &verify.WaitOptions{
			Timeout:    15 * time.Second,
			OnAlarm:    func(_ *inspect.Snapshot, problem string) { alarms = append(alarms, problem) },
			OnProgress: func(verify.Progress) { advance() },
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return result, alarms
}

func TestFollowAgainstNodes(t *testing.T) {
	joined := func() *fixture.World { return fixture.New().JoinNodes() }
	// shrunk has come back from a state that lacked a machine, and nothing shows that any more.
	shrunk := func() *fixture.World {
		w := fixture.New().SetReplicas(0, 2)
		w.Machines = w.Machines[1:]
		return w
	}
	unlabelled := func(w *fixture.World) *fixture.World {
		delete(w.Nodes[0].Labels, "node.gardener.cloud/machine-name")
		return w
	}
	grown := func() *fixture.World {
		w := restored()
		w.SetReplicas(0, 4).AddMachine(w.Sets[0])
		return w.JoinNodes()
	}
	pending := grown()
	pending.SetPhase(pending.Machines[12], machinev1alpha1.MachinePending, 0)
	nodeGone := restored().JoinNodes()
	nodeGone.Nodes = nodeGone.Nodes[1:]
	withoutShootState := shrunk().Arrive().EndRestore().JoinNodes()
	withoutShootState.ShootState = nil

	for name, c := range map[string]struct {
		worlds []*fixture.World
		want   string
		// isAlarming and timesOut are about the way there.
		isAlarming, timesOut bool
	}{
		"healthy": {
			worlds: []*fixture.World{joined(), joined().Migrate().Save(), fixture.New().HandOver(), joined().HandOver().Restore(), joined().Arrive().EndRestore()},
			want:   "ok: 12 kept",
		},
		"started while the API server is down": {worlds: []*fixture.World{fixture.New().HandOver(), restored(), restored().JoinNodes()}, want: "ok: 12 kept"},
		"started after the end":                {worlds: []*fixture.World{restored().JoinNodes()}, want: "ok: 12 kept"},
		"a Node without a label":               {worlds: []*fixture.World{unlabelled(joined()), restored().JoinNodes()}, want: "ok: 12 kept"},
		"a machine goes before the binding":    {worlds: []*fixture.World{joined(), shrunk().JoinNodes(), shrunk().Arrive().EndRestore().JoinNodes()}, want: "ok: 11 kept"},
		"scaled down in the destination": {
			worlds: []*fixture.World{joined(), restored().ScaleDown(fixture.Now.Add(2 * time.Hour)).JoinNodes()}, want: "ok: 1 scaled down, 11 kept",
		},
		"scaled up in the destination": {worlds: []*fixture.World{joined(), pending, grown()}, want: "ok: 1 new, 12 kept"},
		"repaired in time": {
			worlds: []*fixture.World{joined().HandOver().Restore().SetSaved(older), joined().HandOver().Restore(), restored().JoinNodes()},
			want:   "ok: 12 kept", isAlarming: true,
		},

		"a Node disappears with its Machine": {worlds: []*fixture.World{joined(), withoutShootState}, want: "failed: 1 lost, 11 kept"},
		"saved without a machine while the API server is down": {
			worlds: []*fixture.World{joined(), shrunk().HandOver(), shrunk().Arrive().JoinNodes(), withoutShootState},
			want:   "failed: 1 lost, 11 kept", isAlarming: true,
		},
		"only its Node knew the machine": {
			worlds: []*fixture.World{joined().HandOver().Restore().SetSaved(shrunk().State().Compressed()), withoutShootState},
			want:   "failed: 1 lost, 11 kept", isAlarming: true,
		},
		"only a Node without a label knew the VM": {
			worlds: []*fixture.World{unlabelled(joined()).HandOver().Restore().SetSaved(shrunk().State().Compressed()), withoutShootState},
			want:   "failed: 1 lost, 11 kept", isAlarming: true,
		},
		"a Running Machine has lost its Node": {worlds: []*fixture.World{joined(), nodeGone}, want: "unfinished: 12 kept so far; 1 without a Node", timesOut: true},
		"never bound":                         {worlds: []*fixture.World{joined()}, want: "unfinished: 12 kept", timesOut: true},
	} {
		t.Run(name, func(t *testing.T) {
			result, alarms := followNodes(t, c.worlds...)
			if r := result.Reports[0]; string(r.Result)+": "+r.Tally() != c.want {
				t.Errorf("want %s, got %s", c.want, fixture.JSON(r))
			}
			var timeout *verify.TimeoutError
			if errors.As(errors.Join(result.Errors...), &timeout) != c.timesOut || (!c.timesOut && len(result.Errors) > 0) {
				t.Errorf("errors: %v", result.Errors)
			}
			namesExport := func(alarm string) bool { return strings.Contains(alarm, "export") }
			if (len(alarms) > 0) != c.isAlarming || slices.ContainsFunc(alarms, namesExport) {
				t.Errorf("alarms: %v", alarms)
			}
		})
	}
}
