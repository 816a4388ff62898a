// Package load reads clusters into the model.
package load

import (
	"context"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Loader is a set of files, or a garden with its seeds.
type Loader interface {
	Snapshots(ctx context.Context, query snapshot.Query) ([]*inspect.Snapshot, error)
	Destinations(ctx context.Context, shoots []*inspect.Snapshot, seed string) []*inspect.Destination
	SeedNames(ctx context.Context) []string
}

// CopyInputs are the inputs that hold copies.
var CopyInputs = []inspect.Input{inspect.InputShootState, inspect.InputWorker, inspect.InputObjects}

// fail records that inputs could not be read. An input that only refines an answer does not count as failed.
func fail(s *inspect.Snapshot, err error, inputs ...inspect.Input) {
	for _, input := range inputs {
		optional := input == inspect.InputPersisted || input == inspect.InputController || (input == inspect.InputBastions && kube.IsPermissionDenied(err))
		snapshot.AddGap(s, inspect.Gap{Input: input, Reason: err.Error(), Failed: !optional, Permanent: kube.IsPermanent(err)})
	}
}
