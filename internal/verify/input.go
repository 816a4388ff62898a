package verify

import (
	"time"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Input is what Compare compares.
type Input struct {
	Export *inspect.Export
	// Before is Export.Copy(), and Path is the export's file.
	Before *inspect.Copy
	Path   string
	// IsSafetyCopy says that Export is the shoot's safety copy, and has no file.
	IsSafetyCopy bool
	Shoot        *inspect.Snapshot
	Now          time.Time
	Seen         Seen
	// Nodes is set if there is no export. Export then only names the shoot, and Compare derives Before.
	Nodes *NodeMemory
	// Invocation is repeated by the commands in the report.
	Invocation advice.Invocation
}

func (in Input) advisor() advice.Advisor {
	in.Invocation.NamedExport = in.Path
	return in.Invocation.For(in.Shoot)
}

// movedSince reports whether the shoot has been bound since the export, or was migrating or being rescued then.
func movedSince(export *inspect.Export, s *inspect.Snapshot) bool {
	from := export.Shoot.Seed
	switch {
	case s.Stage().IsBound() || export.Shoot.Stage.UnderWay() || export.Recreated != nil:
		return true
	case from == "":
		// An export from a bare ShootState names no seed.
		return s.RestoreEnded() || s.BoundAt().After(export.Time)
	default:
		// The shoot may have been migrated to another seed and back.
		return (s.Shoot != nil && from != s.SeedName()) || (s.RestoreEnded() && s.LastOperation().LastUpdateTime.After(export.Time))
	}
}

// Observe records one read of the shoot, and makes it the one to compare.
func (in *Input) Observe(s *inspect.Snapshot) {
	in.Shoot = s
	in.Seen.Add(s)
	if in.Nodes == nil {
		return
	}
	// Until the binding, machines come and go as usual.
	if !in.HasMoved(s) && (s.Nodes != nil || in.Nodes.machines == nil) {
		in.Export = describe(s, in.Now)
		in.Nodes = &NodeMemory{arrived: hasArrived(s)}
	}
	in.Nodes.add(s, in.HasMoved(s))
}

// HasMoved reports whether the shoot has been bound since the export or the first poll, or had just arrived then.
func (in Input) HasMoved(s *inspect.Snapshot) bool {
	return (in.Nodes != nil && in.Nodes.arrived) || movedSince(in.Export, s)
}
