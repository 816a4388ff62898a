package planner

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// journal is the value of the mark on the ShootState of a migration whose repair has not finished.
type journal struct {
	// BoundAt tells this migration from an earlier one.
	BoundAt time.Time `json:"boundAt,omitzero"`
	// Machines and Digest describe the backup of the complete state, which gardenlet can overwrite until the
	// source seed is empty.
	Machines int    `json:"machines,omitempty"`
	Digest   string `json:"digest,omitempty"`

	// isOpen says that the ShootState has the mark.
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

// RewriteJournal returns a ShootState's mark with another digest, and with nothing that a journal does not have.
func RewriteJournal(mark string, replace func(digest string) string) (rewritten string, isJournal bool) {
	var j journal
	if json.Unmarshal([]byte(mark), &j) != nil {
		return "", false
	}
	if j.Digest != "" {
		j.Digest = replace(j.Digest)
	}
	value, err := json.Marshal(j)
	return string(value), err == nil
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

// recallWatchedState acts as if the run had written a journal, if gardenlet has overwritten the state while it only watched.
func (p *planner) recallWatchedState(s *inspect.Snapshot) {
	watched := p.options.Memory.Watched
	if watched == nil || !s.Saved() || p.journal.isOpen {
		return
	}
	if len(stateOf(s.Copy(inspect.SourceShootState)).Machines) < watched.Machines {
		p.journal.Machines, p.journal.Digest = watched.Machines, watched.Backup.Digest
		p.options.Backup = watched.Backup
	}
}

// useBackup puts back the state that the journal names.
func (p *planner) useBackup() error {
	switch {
	case p.options.Backup != nil:
		return p.useRecord(p.options.Backup.Copy(), "Put back the complete state, which gardenlet has overwritten during a repair")
	case p.forecast.NodesComplete:
		return nil
	case p.mayDiscard(lossOfOverwrittenState):
		p.discard(lossOfOverwrittenState)
		return nil
	default:
		return Refuse(
			fmt.Sprintf("gardenlet has overwritten the saved state during a repair: it had %s and has %d, "+
				"and that repair's backup was not found",
				words.Count(p.journal.Machines, "machine"), len(stateOf(p.saved()).Machines)),
			advice.Step{Text: "Run this command again with the --backup-dir of that repair."}, p.repairFromBestRecord())
	}
}
