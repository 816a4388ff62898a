package planner

import (
	"time"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Options are what the user has asked for, and what the planner cannot see in a Snapshot.
type Options struct {
	Now time.Time
	// Invocation is repeated by the commands in the plan.
	Invocation advice.Invocation
	// Export or From, if set, is the record that becomes the saved state.
	Export *inspect.Export
	From   inspect.Source
	// Undo are backups to put back where they came from. Nothing else is repaired then.
	Undo []*inspect.Export
	// DiscardMissing gives up on the machines that no remaining copy would hold, and goes on without a complete record.
	DiscardMissing bool
	// ProviderID, if set, says what a rebuilt Machine gets where the provider is not known.
	ProviderID ProviderIDChoice

	// Backup is the export with the digest that WantedBackup returns, if it was found.
	Backup *inspect.Export
	// EarlierRescue is the export of the rescue that this run, or an interrupted one, has begun.
	EarlierRescue *inspect.Export
	// Unreachable are the inputs whose cluster is down.
	Unreachable []inspect.Input
	// A failed read refuses the plan, unless its input is Tolerated. A Required input refuses it however it is missing.
	Tolerated, Required []inspect.Input

	OwnHold OwnHold
	Memory  Memory
}

// OwnHold is what this run has done to machine-controller-manager. The clusters show a hold, but not whose it is.
type OwnHold struct {
	// Active says that this run holds the controller, even if it could not mark that.
	Active bool
	// Precaution says that this run has begun a hold before it had a plan, and that no plan has called for it since.
	Precaution bool
}
