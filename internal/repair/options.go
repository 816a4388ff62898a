package repair

import (
	"time"

	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Options are the options of Run.
type Options struct {
	source.Selection
	// Nodes makes it an error if the Nodes cannot be read. They are tried in any case.
	Nodes bool
	// Exports, if set, has the export that becomes the saved state.
	Exports *store.Exports
	// Before, if set, is an export that only helps to judge the Nodes.
	Before *inspect.Copy
	// Plan is passed to the planner, with what the run knows added.
	Plan planner.Options
	// Apply needs an Env with Access.
	Apply     bool
	BackupDir string
	// IsUnattended refuses a plan that costs a VM and rescues none, since nobody has seen it.
	IsUnattended bool
	// Timeout bounds how long a repair waits for gardenlet and the extension.
	Timeout  time.Duration
	Observer Observer
}

// Observer is told of each step of a repair as it happens.
type Observer interface {
	// Planned is called for the first plan, and for each later one with other writes.
	Planned(s *inspect.Snapshot, plan *planner.Plan, isFirst bool)
	// BackedUp is called before the first write of a plan. If it fails, nothing is written.
	// undoCommand is empty if the edits only add copies, or record a rescue.
	BackedUp(paths []string, undoCommand string) error
	Applied(step string)
	// Waiting is called once for each thing that the repair waits for.
	Waiting(step advice.Step)
}

// Result is the shoot as it was last read, with what is left to do.
type Result struct {
	source.Outcome
	Shoot *inspect.Snapshot
	Plan  *planner.Plan
	// Applied says that an earlier plan was written.
	Applied bool
	// VerifyCommand tells which VMs were lost. It is set after a rescue.
	VerifyCommand string
	Advisor       advice.Advisor
}
