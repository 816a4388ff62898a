package cluster_test

import (
	"path"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestANodeThatJoinsDuringTheReadIsNotALoss(t *testing.T) {
	for name, c := range map[string]struct {
		joined      time.Duration
		controllers int32
		isLost      bool
	}{
		"during the read":                 {time.Hour, 1, false},
		"before it":                       {-time.Minute, 1, true},
		"while no Machine can be created": {time.Hour, 0, true},
	} {
		w := fixture.New().JoinNodes()
		shoot := fakeapi.New(t).Source
		shoot.SetIdentity(*w.Shoot.Status.ClusterIdentity)
		for _, node := range w.Nodes {
			node.CreationTimestamp = metav1.NewTime(w.Now.Add(c.joined))
			shoot.Put(fixture.JSON(node))
		}
		w.Machines, w.Nodes, w.Controller.Spec.Replicas = w.Machines[1:], nil, &c.controllers
		l := fakeapi.New(t, w)
		l.Garden.SetTime(w.Now)
		l.SetContext("shoot", shoot)

		s := read(t, l, kube.AccessOptions{ShootContext: "shoot"}, inspect.InputWorker, inspect.InputObjects, inspect.InputController, inspect.InputNodes)[0]
		if s.Forecast().Loses() != c.isLost || len(s.Nodes) < len(w.Machines) {
			t.Errorf("%s: got %d Nodes, and the lost machines %v", name, len(s.Nodes), s.Forecast().With(inspect.FateLost))
		}
	}
}

func TestNodesOfAFlagMustBeProved(t *testing.T) {
	own, sibling := fixture.New(), fixture.NewShoot("dev", "shop-batch", fixture.Small, fixture.Now).JoinNodes()
	elsewhere := fixture.New().JoinNodes()
	for _, node := range elsewhere.Nodes {
		node.Spec.ProviderID += "-elsewhere"
	}
	otherFormat := fixture.New().JoinNodes()
	for _, node := range otherFormat.Nodes {
		node.Spec.ProviderID = "cloud://zone/" + path.Base(node.Spec.ProviderID)
	}
	for name, c := range map[string]struct {
		nodes    *fixture.World
		identity string
		isProved bool
	}{
		"by the identity":                           {elsewhere, *own.Shoot.Status.ClusterIdentity, true},
		"by the identity, without any Node":         {own, *own.Shoot.Status.ClusterIdentity, true},
		"by a VM":                                   {otherFormat, "", true},
		"another identity":                          {fixture.New().JoinNodes(), "elsewhere", false},
		"the same names in another landscape":       {elsewhere, "", false},
		"a shoot that is named like a pool":         {sibling, "", false},
		"no Node, and nothing shows whose they are": {own, "", false},
	} {
		shoot := fakeapi.New(t).Source
		shoot.SetIdentity(c.identity)
		for _, node := range c.nodes.Nodes {
			shoot.Put(fixture.JSON(node))
		}
		l := fakeapi.New(t, own)
		l.SetContext("shoot", shoot)

		s := read(t, l, kube.AccessOptions{ShootContext: "shoot"}, inspect.InputObjects, inspect.InputNodes)[0]
		if gap := s.FailedGap(); (gap == nil) != c.isProved || (s.Nodes != nil) != c.isProved {
			t.Errorf("%s: got %d Nodes, and the gap %+v", name, len(s.Nodes), gap)
		}
	}
}
