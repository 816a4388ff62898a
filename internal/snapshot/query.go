// Package snapshot has what loading from clusters and loading from files share: the query, the parsers of
// small objects, and the steps that fill in a Snapshot.
package snapshot

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/machinestate/machinestate/pkg/inspect"
)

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
	// Progress, if set, is told how many of the shoots have been read, from 0 to total.
	Progress func(done, total int)
}

// ErrNotFound is wrapped by the error for a named shoot that does not exist.
var ErrNotFound = errors.New("not found")

// Wants reports whether the input is to be read.
func (q *Query) Wants(input inspect.Input) bool { return slices.Contains(q.Inputs, input) }

// Matches reports whether the query selects the shoot.
func (q *Query) Matches(s *inspect.Snapshot) bool {
	var own labels.Set
	if s.Shoot != nil {
		own = s.Shoot.Labels
	}
	return (q.Name == "" || q.Name == s.Name || q.Name == s.ControlPlaneNamespace) &&
		(q.Namespace == "" || q.Namespace == s.Namespace || q.Namespace == s.ControlPlaneNamespace) &&
		(q.Seed == "" || q.Seed == s.SeedName()) && (q.Labels == nil || q.Labels.Matches(own))
}
