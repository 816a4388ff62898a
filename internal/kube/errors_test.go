package kube_test

import (
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/kube"
)

func TestTheServersMessageIsShownOnlyWhereItIsSafe(t *testing.T) {
	const denial = `admission webhook "shootstates.machinestate.gardener.cloud" denied the request: [duplicate-state]`
	for _, c := range []struct {
		verb     string
		resource kube.Resource
		message  string
		isShown  bool
	}{
		{"get", kube.Workers, "etcd is down", true},
		{"patch", kube.Workers, "the object has been modified", true},
		{"patch", kube.Workers, `Invalid value: "{\"apiVersion\":\"v1\",\"status\":{\"state\":{\"password\":1}}}"`, false},
		{"get", kube.ShootStates, "any text", false},
		{"list", kube.Secrets, "any text", false},
		{"patch", kube.ShootStates, denial, true},
	} {
		err := &kube.Error{Cluster: "the garden", Verb: c.verb, Ref: c.resource.Named("garden-dev", "shop"), Err: apierrors.NewBadRequest(c.message)}
		if strings.Contains(err.Error(), c.message) != c.isShown {
			t.Errorf("%s %s with %q: got %v", c.verb, c.resource.Plural, c.message, err)
		}
	}
}
