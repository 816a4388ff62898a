// Package unattended tests migrate as it is left alone, on a landscape that the webhook guards as a whole.
package unattended

import (
	"context"
	"errors"
	"os"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"golang.org/x/sync/errgroup"

	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
)

var (
	land, runTests = landscape.OnFirstUse(startLandscape)
	must           = expect.NoError
)

func TestMain(m *testing.M) { os.Exit(runTests(m)) }

func startLandscape(ctx context.Context) (*landscape.Landscape, error) {
	l, err := landscape.Start(ctx)
	if err != nil {
		return nil, err
	}
	if err := l.GuardAll(ctx); err != nil {
		return nil, errors.Join(err, l.Stop())
	}
	return l, nil
}

// shoot has that many VMs, and the label wave unless that is empty.
func shoot(name string, vms int32, wave string) landscape.ShootOptions {
	return landscape.ShootOptions{
		Project: landscape.OpenProject, Name: name, Pools: []gardencorev1beta1.Worker{landscape.Pool("web", 1, vms, 5)},
		Edit: func(shoot *gardencorev1beta1.Shoot) {
			if wave != "" {
				shoot.Labels = map[string]string{"wave": wave}
			}
		},
	}
}

// start runs the shoots until the test ends.
func start(t *testing.T, options ...landscape.ShootOptions) []*landscape.RunningShoot {
	t.Helper()
	shoots := make([]*landscape.RunningShoot, len(options))
	var group errgroup.Group
	for i := range options {
		group.Go(func() (err error) {
			shoots[i], err = land().StartShoot(t.Context(), options[i])
			return err
		})
	}
	must(t, group.Wait())
	for _, s := range shoots {
		t.Cleanup(func() { must(t, s.Stop()) })
	}
	return shoots
}
