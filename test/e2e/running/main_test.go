// Package running tests migrations with the real machine-controller-manager. A loss here is a deleted VM.
package running

import (
	"context"
	"log"
	"os"
	"testing"

	"github.com/machinestate/machinestate/test/e2e/landscape"
)

var land *landscape.Landscape

func TestMain(m *testing.M) { os.Exit(run(m)) }

func run(m *testing.M) int {
	ctx := context.Background()
	var err error
	if land, err = landscape.Start(ctx); err != nil {
		log.Print(err)
		return 1
	}
	defer func() { _ = land.Stop() }()
	if _, err := land.Guard(ctx, landscape.GuardedProject); err != nil {
		log.Print(err)
		return 1
	}
	return m.Run()
}
