package migrate

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// State is how far a shoot has come.
type State string

// The states.
const (
	Ready   State = "ready"
	Waiting State = "waiting"
	// Blocked is a shoot that is skipped.
	Blocked State = "blocked"
	Moving  State = "moving"
	// Done is a shoot that has moved, and whose machines were verified.
	Done   State = "done"
	Failed State = "failed"
)

// States lists the states, from the first step to the worst end.
var States = []State{Ready, Waiting, Moving, Done, Blocked, Failed}

// Item is one shoot of a Report.
type Item struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid,omitempty"`
	From      string    `json:"from"`
	// To is empty if the shoot was blocked before a destination was chosen.
	To     string `json:"to"`
	State  State  `json:"state"`
	Detail string `json:"detail"`
	// Command is the next step for a shoot that is blocked or has failed.
	Command string `json:"command,omitempty"`
	// Warnings are the findings of the last check that do not block the shoot.
	Warnings []string `json:"warnings,omitempty"`
	// Machines is their number at the last check.
	Machines int `json:"machines"`
	// Guard is that of the last check too.
	Guard Guard `json:"guard,omitempty"`

	// The other fields are set from the export on.
	Export string        `json:"export,omitempty"`
	Stage  inspect.Stage `json:"stage,omitempty"`
	// Progress is that of gardenlet's current operation, in percent.
	Progress int32               `json:"progress,omitempty"`
	Counts   map[verify.Fate]int `json:"counts,omitempty"`
	// Affected are the machines that were lost, replaced or brought back.
	Affected []verify.Machine `json:"affected,omitempty"`
	// HibernatedSince marks a failed shoot that was hibernated before it could be verified. It stops no other.
	HibernatedSince bool `json:"hibernatedSince,omitempty"`
	// APIServerDown is what gardenlet last reported.
	APIServerDown bool `json:"apiServerDown,omitempty"`
	// Overdue marks a shoot that is still moving after the time for one shoot.
	Overdue bool      `json:"overdue,omitempty"`
	BoundAt time.Time `json:"boundAt,omitzero"`
	EndedAt time.Time `json:"endedAt,omitzero"`

	// These are only in a Report, which adds them up from the journal. A duration that no run has seen is left out.
	StageSeconds         map[string]int `json:"stageSeconds,omitempty"`
	APIServerAwaySeconds int            `json:"apiServerAwaySeconds,omitempty"`
	Repairs              []Repair       `json:"repairs,omitempty"`
}

// Repair is a step of a repair.
type Repair struct {
	Time time.Time `json:"time"`
	Step string    `json:"step"`
}

// RunReport is one run on a folder. EndedAt is zero if it is still running, or was killed.
type RunReport struct {
	StartedAt time.Time `json:"startedAt"`
	EndedAt   time.Time `json:"endedAt,omitzero"`
	Invocation
	End
}

func (i *Item) key() source.Key { return source.Key{Namespace: i.Namespace, Name: i.Name} }

// ID returns the shoot as namespace/name.
func (i *Item) ID() string { return i.Namespace + "/" + i.Name }

// ReportKind keeps a saved report from being read as a list of objects.
const ReportKind = "MigrationReport"

// Report is a plan, or what the runs on a folder have done.
type Report struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Applied is false for a plan.
	Applied bool   `json:"applied"`
	Dir     string `json:"dir"`
	// Repair says that the latest run repairs by itself.
	Repair bool `json:"repair"`
	// StartedAt is that of the folder's first run, and EndedAt the time of the last change.
	StartedAt time.Time `json:"startedAt"`
	EndedAt   time.Time `json:"endedAt"`
	// Running is true in a report that was saved before the end of its run.
	Running bool        `json:"running,omitempty"`
	Runs    []RunReport `json:"runs"`
	// Stopped is why the latest run has bound no more shoots. Warnings and Errors are that run's too.
	Stopped  string   `json:"stopped,omitempty"`
	Warnings []string `json:"warnings"`
	// Errors are the parts of the work that could not be done.
	Errors []string `json:"errors"`
	// Items are in the order in which they move.
	Items []Item `json:"items"`
}

// Count returns the number of items in any of the states.
func Count(items []Item, states ...State) (n int) {
	for i := range items {
		if slices.Contains(states, items[i].State) {
			n++
		}
	}
	return n
}

// Tally counts the items by their state, as in "2 done, 1 blocked".
func Tally(items []Item) string {
	var tally words.Tally
	for _, state := range States {
		tally.Add(Count(items, state), string(state))
	}
	return tally.String()
}
