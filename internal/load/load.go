// Package load reads files and clusters into the model.
package load

import (
	"cmp"
	"context"
	"errors"
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Loader is a set of files, or a garden with its seeds.
type Loader interface {
	// Snapshots returns the shoots that match, sorted. What cannot be read about a shoot is in its Gaps.
	Snapshots(ctx context.Context, query Query) ([]*inspect.Snapshot, error)
	// Destinations returns what is known about moving each of the shoots to the seed.
	Destinations(ctx context.Context, shoots []*inspect.Snapshot, seed string) []*inspect.Destination
	// SeedNames lists the seeds, as far as they can be read.
	SeedNames(ctx context.Context) []string
}

// Query selects shoots, and what to read about them.
type Query struct {
	// Namespace is empty for all namespaces, and Name for all shoots.
	Namespace, Name string
	Seed            string
	Labels          labels.Selector
	// Inputs are read from clusters besides the Shoot and its Seed.
	Inputs []inspect.Input
	// SourceSeed, if set, names the seed that a shoot is known to have come from, or returns "".
	SourceSeed func(*inspect.Snapshot) string
	// Progress, if set, is told how many of the shoots have been read.
	Progress func(done, total int)
}

// CopyInputs are the inputs that hold copies.
var CopyInputs = []inspect.Input{inspect.InputShootState, inspect.InputWorker, inspect.InputObjects}

// ErrNotFound is wrapped by the error for a named shoot that does not exist.
var ErrNotFound = errors.New("not found")

func (q *Query) wants(input inspect.Input) bool { return slices.Contains(q.Inputs, input) }

func (q *Query) matches(s *inspect.Snapshot) bool {
	var own labels.Set
	if s.Shoot != nil {
		own = s.Shoot.Labels
	}
	return (q.Name == "" || q.Name == s.Name || q.Name == s.ControlPlaneNamespace) &&
		(q.Namespace == "" || q.Namespace == s.Namespace || q.Namespace == s.ControlPlaneNamespace) &&
		(q.Seed == "" || q.Seed == s.SeedName()) && (q.Labels == nil || q.Labels.Matches(own))
}

func sortSnapshots(snapshots []*inspect.Snapshot) {
	slices.SortFunc(snapshots, func(a, b *inspect.Snapshot) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.ControlPlaneNamespace, b.ControlPlaneNamespace))
	})
}

// lack records that inputs were not looked for.
func lack(s *inspect.Snapshot, reason string, inputs ...inspect.Input) {
	for _, input := range inputs {
		if s.Gap(input) == nil {
			s.Gaps = append(s.Gaps, inspect.Gap{Input: input, Reason: reason})
		}
	}
}

// fail records that inputs could not be read. An input that only refines an answer does not count as failed.
func fail(s *inspect.Snapshot, err error, inputs ...inspect.Input) {
	for _, input := range inputs {
		optional := input == inspect.InputPersisted || input == inspect.InputController || (input == inspect.InputBastions && kube.IsUnauthorized(err))
		if s.Gap(input) == nil {
			s.Gaps = append(s.Gaps, inspect.Gap{Input: input, Reason: err.Error(), Failed: !optional, Permanent: kube.IsPermanent(err)})
		}
	}
}

// countRoom counts as Gardener does: a shoot takes a place on the seed of its spec, and on that of its status.
func countRoom(seed string, all []*gardencorev1beta1.Shoot, asked []*inspect.Snapshot) (hosted, incoming int) {
	on := func(shoot *gardencorev1beta1.Shoot) bool {
		return ptr.Deref(shoot.Spec.SeedName, "") == seed || ptr.Deref(shoot.Status.SeedName, "") == seed
	}
	for _, shoot := range all {
		if on(shoot) {
			hosted++
		}
	}
	for _, s := range asked {
		if s.Shoot != nil && !s.SelfHosted() && !on(s.Shoot) {
			incoming++
		}
	}
	return hosted, incoming
}
