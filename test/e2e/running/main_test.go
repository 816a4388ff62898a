// Package running tests migrations with the real machine-controller-manager. A loss here is a deleted VM.
package running

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

var land, runTests = landscape.OnFirstUse(startLandscape)

func TestMain(m *testing.M) { os.Exit(runTests(m)) }

func startLandscape(ctx context.Context) (*landscape.Landscape, error) {
	l, err := landscape.Start(ctx)
	if err != nil {
		return nil, err
	}
	if err := startWebhooks(ctx, l); err != nil {
		return nil, errors.Join(err, l.Stop())
	}
	return l, nil
}

func startWebhooks(ctx context.Context, l *landscape.Landscape) error {
	if _, err := l.Guard(ctx, landscape.GuardedProject); err != nil {
		return err
	}
	if err := startGate(ctx, l, gatedProject, true); err != nil {
		return err
	}
	return startGate(ctx, l, offlineGateProject, false)
}

func startGate(ctx context.Context, l *landscape.Landscape, project string, readsGarden bool) error {
	if err := l.AddProject(ctx, project); err != nil {
		return err
	}
	_, err := l.Activate(ctx, landscape.Install{Cluster: l.Seeds[fixture.Destination], Project: project, CompareWithGarden: readsGarden, OnlyGate: true})
	return err
}
