// Package running tests migrations with the real machine-controller-manager. A loss here is a deleted VM.
package running

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/machinestate/machinestate/internal/fixture"
	"github.com/machinestate/machinestate/test/e2e/landscape"
)

var land *landscape.Landscape

func TestMain(m *testing.M) { os.Exit(run(m)) }

func run(m *testing.M) int {
	ctx := context.Background()
	var err error
	if land, err = landscape.Start(ctx); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer func() { _ = land.Stop() }()
	if err := startWebhooks(ctx); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return m.Run()
}

func startWebhooks(ctx context.Context) error {
	if _, err := land.Guard(ctx, landscape.GuardedProject); err != nil {
		return err
	}
	if err := land.AddProject(ctx, gatedProject); err != nil {
		return err
	}
	gate, err := land.Install(ctx, landscape.Install{Cluster: land.Seeds[fixture.Destination], Project: gatedProject, CompareWithGarden: true, OnlyGate: true})
	if err != nil {
		return err
	}
	if _, err := gate.Start(ctx); err != nil {
		return err
	}
	return gate.Active(ctx)
}
