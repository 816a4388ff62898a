package planner

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// journal is the mark on the ShootState of a migration whose repair has not finished.
type journal struct {
	// BoundAt tells this migration from an earlier one.
	BoundAt time.Time `json:"boundAt,omitzero"`
	// Machines and Digest describe the backup of the complete state, which gardenlet can overwrite until the
	// source seed is empty.
	Machines int    `json:"machines,omitempty"`
	Digest   string `json:"digest,omitempty"`

	isOpen bool
}

func journalOf(s *inspect.Snapshot) journal {
	var j journal
	if s.ShootState == nil || !s.Saved() || json.Unmarshal([]byte(s.ShootState.Repair), &j) != nil {
		return journal{BoundAt: s.BoundAt()}
	}
	if bound := s.BoundAt(); !bound.IsZero() && !bound.Equal(j.BoundAt) {
		return journal{BoundAt: bound}
	}
	j.isOpen = true
	return j
}

func (j *journal) isOverwritten(saved *inspect.Copy) bool {
	return len(stateOf(saved).Machines) < j.Machines
}

// WantedBackup returns the digest of the backup that has the complete state, if gardenlet has overwritten that
// during a repair, and else "".
func WantedBackup(s *inspect.Snapshot) string {
	if j := journalOf(s); j.isOverwritten(s.Copy(inspect.SourceShootState)) {
		return j.Digest
	}
	return ""
}

func (p *planner) useBackup() error {
	saved := p.current.Copy(inspect.SourceShootState)
	switch {
	case p.Backup != nil:
		return p.use(p.Backup.Copy(), "Put back the complete state, which gardenlet has overwritten during a repair")
	case p.forecast.NodesComplete || p.mayDiscard("the overwritten state"):
		return nil
	default:
		return &RefusalError{
			Reason: fmt.Sprintf("gardenlet has overwritten the saved state during a repair: it had %s and has %d, and that repair's backup was not found",
				words.Count(p.journal.Machines, "machine"), len(stateOf(saved).Machines)),
			Steps: []Step{{Text: "Run this command again with the --backup-dir of that repair."}, p.useBestRecord()},
		}
	}
}

// planMarks decides what the repair waits for, and which of its marks it writes or removes.
func (p *planner) planMarks() {
	s := p.current
	if p.Wait == nil && len(p.Undo) == 0 {
		p.Wait = p.waitForClasses()
	}
	if p.wantsNodes && p.doubtsSavedState() && p.Wait == nil && p.nodesWillReturn() {
		p.Wait = &Step{Text: "Wait for the shoot's API server, to add the machines that only the Nodes know. --discard-missing goes on without them"}
	}

	if s.ShootState != nil {
		// The backup is outdated once the user or a rescue has decided what is saved.
		if len(p.Deletions) == 0 && (p.followsSeed || len(p.record.Machines) < p.journal.Machines) {
			p.journal.Machines = 0
			p.journal.Digest = ""
		}
		changesState := p.edits(inspect.SourceShootState) || p.edits(inspect.SourceShootStateWorker) || len(p.Deletions) > 0
		if mark, _ := json.Marshal(p.journal); changesState && s.Saved() && string(mark) != s.ShootState.Repair {
			p.Mark = string(mark)
		}
		p.confirm()
		p.Unmark = s.ShootState.Repair != "" && p.Wait == nil && !p.doubtsSavedState() && (!p.isSourceDown() || p.journal.Digest == "")
	}
	p.findOverrides()
	if p.doubtsSavedState() && p.HasWrites() && p.Wait == nil {
		p.addNote("The repair cannot finish without the Nodes, because %s.", p.evidence.Doubt)
	}
	p.unprotected, p.notReady = sortedSet(p.unprotected), sortedSet(p.notReady)
	if len(p.notReady) > 0 {
		p.addNote("Without --from nodes, a Node that is not ready gets no Machine, because its VM is most likely gone: %s.", words.List(p.notReady, len(p.notReady)))
	}
	if len(p.unprotected) > 0 {
		p.addNote("No Machine can be made for %s, because its name is not known or is taken, or its pool is gone. "+
			"machine-controller-manager deletes the VM of such a Node without a drain, so drain it first: %s.",
			words.Count(len(p.unprotected), "Node"), words.List(p.unprotected, len(p.unprotected)))
	}
	p.Release = p.Hold && p.Wait == nil && !p.doubtsSavedState() && !p.keepsControllerStopped()
	if p.needlessHold = p.weighsPrecaution() && !p.Hold; p.needlessHold {
		p.Hold, p.Release = true, p.Wait == nil
		p.addNote("machine-controller-manager was stopped before the Nodes had answered. They show no reason for that.")
	}
	// A retry may have started it since an earlier run has left its mark.
	p.stops = p.Hold && s.Controller != nil && (!s.Controller.Held || (s.Controller.Running() && !p.Holds))
	if p.Hold && p.Wait == nil && !p.Release {
		p.addNote("machine-controller-manager stays stopped, but only until a retry or a reconcile starts it.")
	}
}

func (p *planner) findOverrides() {
	s := p.current
	// An edit removes the override that it replaces.
	overrides := func(sources ...inspect.Source) bool {
		return slices.ContainsFunc(p.Edits, func(e Edit) bool { return e.Override != "" && slices.Contains(sources, e.Source) })
	}
	if s.ShootState != nil && isOwnOverride(s.ShootState.Override) && !overrides(inspect.SourceShootState, inspect.SourceShootStateWorker) {
		p.Overrides = append(p.Overrides, inspect.SourceShootState)
	}
	if s.Worker != nil && isOwnOverride(s.Worker.Override) && !overrides(inspect.SourceWorker) {
		p.Overrides = append(p.Overrides, inspect.SourceWorker)
	}
}
