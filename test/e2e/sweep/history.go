package sweep

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
)

// History is what happened under a schedule. It holds what the actors, the plugin and the cloud did, and none of
// the plugin's conclusions but its answers.
type History struct {
	*Schedule
	// Happened are the events whose point was reached, and that applied there.
	Happened []Event
	// Damage has the times from which the state could cost VMs.
	Damage []time.Time
	// LastFault is the time of the last event that is no run of the plugin.
	LastFault time.Time
	// UncheckedSave and UncheckedStart say that a role was down for a write that nothing can make up for: a loss
	// in the saved state, or the start of machine-controller-manager.
	UncheckedSave, UncheckedStart bool

	Answers []Answer
	// Denials are the times at which the webhook denied a write of an actor, or the binding.
	Denials []time.Time
	// Starts are those of machine-controller-manager in the destination.
	Starts []Start

	// VMs are those that had a Node when the schedule began.
	VMs []cloud.VM
	// ScaleDowns counts the machines that the autoscaler removed.
	ScaleDowns int
	Deletions  cloud.Log
	// Ended says that the restore has succeeded, and that the shoot has settled unless VMs were lost.
	Ended bool
	// NeededRepair says that the migration made no progress until repair ran, although no denial had named it.
	NeededRepair bool
	// RepairWrote says that a repair has changed something.
	RepairWrote bool
	// DeletionStalled says that gardenlet failed or stood still while it emptied the source.
	DeletionStalled bool
	// EndsStopped says that machine-controller-manager does not run at the end, although the shoot is awake.
	EndsStopped bool

	// Points has every kind of write that was seen, and whether an actor was interrupted at it.
	Points map[string]bool

	mutex sync.Mutex
	steps []step
}

// Answer is the result of one run of the plugin.
type Answer struct {
	Verb         string
	Began, Ended time.Time
	// Code is the exit code, and -1 after a kill.
	Code int
	// Verdict is that of check. A binding by migrate counts as a check that says go.
	Verdict string
	// Missing names the machines that were missing from the state both when it began and when it ended.
	Missing []string
	// WasBlind says that it could not read the Nodes.
	WasBlind bool
	// IsOfNextMigration says that check found the shoot idle in the destination.
	IsOfNextMigration bool
	// WroteMachines says that it has written Machines in the destination.
	WroteMachines bool
	// WasMisled says that it was given the Nodes of another landscape.
	WasMisled bool
}

// Start is a start of machine-controller-manager.
type Start struct {
	Time time.Time
	// Orphans are the VMs that had no Machine then.
	Orphans []cloud.VM
}

type step struct {
	time time.Time
	text string
}

// record changes the history, from any goroutine.
func (h *History) record(change func()) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	change()
}

func (h *History) logf(format string, args ...any) {
	text := strings.ReplaceAll(strings.TrimSpace(fmt.Sprintf(format, args...)), "\n", "\n             | ")
	h.record(func() { h.steps = append(h.steps, step{time.Now(), text}) })
}

func (h *History) addDamage() { h.record(func() { h.Damage = append(h.Damage, time.Now()) }) }

// Steps lists everything in the order in which it happened.
func (h *History) Steps() string {
	steps := slices.Clone(h.steps)
	for _, deletion := range h.Deletions {
		_, text, _ := strings.Cut(deletion.String(), " ")
		steps = append(steps, step{deletion.Time, "CLOUD " + text})
	}
	slices.SortStableFunc(steps, func(a, b step) int { return a.time.Compare(b.time) })
	var text strings.Builder
	for _, s := range steps {
		fmt.Fprintln(&text, s.time.Format("15:04:05.000"), s.text)
	}
	return text.String()
}
