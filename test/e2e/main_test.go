// Package e2e tests both programs against real API servers, with Gardener's own save and restore code.
package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

var (
	land, runTests = landscape.OnFirstUse(startLandscape)
	// guards are the webhooks of landscape.GuardedProject, by cluster. They start with the landscape.
	guards map[string]*landscape.Replica
)

func startLandscape(ctx context.Context) (*landscape.Landscape, error) {
	l, err := landscape.Start(ctx)
	if err != nil {
		return nil, err
	}
	if guards, err = l.Guard(ctx, landscape.GuardedProject); err != nil {
		return nil, errors.Join(err, l.Stop())
	}
	return l, nil
}

func TestMain(m *testing.M) {
	if os.Getenv(peerVariable) != "" {
		os.Exit(servePeer())
	}
	os.Exit(runTests(m))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func do(t testing.TB, steps ...func(context.Context) error) {
	t.Helper()
	must(t, landscape.Steps(t.Context(), steps...))
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("missing %q in:\n%s", part, text)
		}
	}
}

// denied expects a denial by the webhook under that rule.
func denied(t testing.TB, err error, rule string, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("allowed, but want a denial by %s", rule)
	}
	contains(t, err.Error(), append(parts, "denied the request: ["+rule+"]")...)
}

var shoots atomic.Int32

func newWorld(project string) *fixture.World {
	return fixture.NewShoot(project, fmt.Sprintf("s%d", shoots.Add(1)), fixture.Small, time.Now().Truncate(time.Second))
}

func create(t testing.TB, w *fixture.World) *landscape.Shoot {
	t.Helper()
	s, err := land().Create(t.Context(), w)
	must(t, err)
	return s
}

func newShoot(t testing.TB, project string) *landscape.Shoot {
	t.Helper()
	return create(t, newWorld(project))
}

// withAndWithoutWebhooks runs a test on a shoot of each project.
func withAndWithoutWebhooks(t *testing.T, test func(t *testing.T, s *landscape.Shoot)) {
	t.Helper()
	for name, project := range map[string]string{"webhooks off": landscape.OpenProject, "webhooks on": landscape.GuardedProject} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newShoot(t, project))
		})
	}
}

// expectMachines expects that many Machines in the shoot's seed, all with their original name, providerID and node.
func expectMachines(t testing.TB, s *landscape.Shoot, want int) {
	t.Helper()
	machines, err := s.CurrentMachines(t.Context())
	must(t, err)
	original := 0
	for _, m := range machines {
		if slices.ContainsFunc(s.Machines, func(o *machinev1alpha1.Machine) bool {
			return o.Name == m.Name && o.Spec.ProviderID == m.Spec.ProviderID && o.Labels["node"] == m.Labels["node"]
		}) {
			original++
		}
	}
	if original != want || len(machines) != want {
		t.Fatalf("%s has %d machines, %d of them original, want %d", s.Seed().Name, len(machines), original, want)
	}
}
