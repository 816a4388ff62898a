// Package expect runs the plugin on running shoots, and fails a test whose output or cloud is not as expected.
package expect

import (
	"slices"
	"strings"
	"testing"

	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
)

// NoError ends the test if there is an error.
func NoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Text expects each text in the output.
func Text(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Fatalf("want %q in:\n%s", text, output)
		}
	}
}

// Events expects one event for each of these Machines, and no other.
func Events(t *testing.T, events cloud.Log, machines ...string) {
	t.Helper()
	if !slices.Equal(events.Machines(), slices.Sorted(slices.Values(machines))) {
		t.Fatalf("want events for %v, got:\n%s", machines, events)
	}
}

// Count expects that many events.
func Count(t *testing.T, events cloud.Log, want int) {
	t.Helper()
	if len(events) != want {
		t.Fatalf("want %d events, got %d:\n%s", want, len(events), events)
	}
}

// Lost expects that the orphan collector deleted these Machines' VMs without a drain, and that no other VM was deleted.
func Lost(t *testing.T, events cloud.Log, machines ...string) {
	t.Helper()
	Events(t, events.Deleted(), machines...)
	Events(t, events.Undrained().Orphans(), machines...)
}
