package planner

import (
	"fmt"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// undo puts each backup back into the copy that it was taken from.
func (p *planner) undo() error {
	for _, backup := range p.Undo {
		c := backup.Copy()
		raw := c.Raw
		if c.Format == inspect.FormatCompressed {
			raw = c.State.Compressed()
		}
		current := p.current.Copy(c.Source)
		switch {
		case c.Source == inspect.SourceLive:
			return &RefusalError{
				Reason: "an export of live is not a backup of a stored copy",
				Steps:  []Step{{Text: "To make it the saved state, pass it to --from-export instead."}},
			}
		case p.edits(c.Source):
			return &RefusalError{Reason: fmt.Sprintf("two backups are of %s: pass one", c.Source)}
		case c.Source == inspect.SourceWorker && p.current.Worker == nil, c.Source != inspect.SourceWorker && p.current.ShootState == nil:
			return &RefusalError{Reason: fmt.Sprintf("the object that held %s no longer exists", c.Source)}
		case current != nil && current.Format == c.Format && apijson.Same(content(current), content(c)):
		default:
			p.addEdit(c.Source, raw, fmt.Sprintf("Put the backup of %s back", c.Source))
		}
	}
	if p.after.Copy(inspect.SourceWorker) == nil && p.after.Copy(inspect.SourceShootStateWorker) == nil {
		p.handOver()
	}
	return p.checkUndoKeepsMachines()
}

// checkUndoKeepsMachines refuses to put back a copy that makes the running migration lose machines.
func (p *planner) checkUndoKeepsMachines() error {
	if p.current.Stage().IsIdle() {
		return nil
	}
	after := p.after.Forecast()
	var lost []string
	for _, m := range p.forecast.With(inspect.FateComesBack) {
		if then := after.Machine(m.Identity); m.HasVM() && (then == nil || then.Fate != inspect.FateComesBack) {
			lost = append(lost, m.Name)
		}
	}
	if len(lost) == 0 || p.mayDiscard(lost...) {
		return nil
	}
	return &RefusalError{
		Reason: fmt.Sprintf("with these backups, the restore would not bring back %s: %s", words.Count(len(lost), "machine"), p.shortNames(lost)),
		Steps:  []Step{{Text: "To undo the repair and give up on their VMs, run this command again with --discard-missing."}},
	}
}

func content(c *inspect.Copy) []byte {
	if c.Format.IsMachineState() {
		return c.State.Plain()
	}
	return c.Raw
}
