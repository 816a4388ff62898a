package planner

import (
	"slices"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// filter returns a new slice.
func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func containsAll(all, part []string) bool {
	return !slices.ContainsFunc(part, func(item string) bool { return !slices.Contains(all, item) })
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func namesOf(machines []*inspect.Machine) []string {
	return words.Map(machines, func(m *inspect.Machine) string { return m.Name })
}

// stateOf returns an empty state if c is nil.
func stateOf(c *inspect.Copy) *inspect.State {
	if c == nil {
		return &inspect.State{}
	}
	return c.State
}
