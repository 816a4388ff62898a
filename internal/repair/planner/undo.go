package planner

import (
	"fmt"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// undo puts each backup back into the copy that it was taken from.
func (p *planner) undo() error {
	for _, backup := range p.options.Undo {
		if err := p.putBack(backup.Copy()); err != nil {
			return err
		}
	}
	if p.after.Copy(inspect.SourceWorker) == nil && p.after.Copy(inspect.SourceShootStateWorker) == nil {
		p.handOver()
	}
	return p.checkUndoKeepsMachines()
}

func (p *planner) putBack(backup *inspect.Copy) error {
	s, source := p.current, backup.Source
	hasObject := s.ShootState != nil
	if source == inspect.SourceWorker {
		hasObject = s.Worker != nil
	}
	switch {
	case source == inspect.SourceLive:
		return Refuse("an export of live is not a backup of a stored copy",
			advice.Step{Text: "To make it the saved state, pass it to --from-export instead."})
	case p.hasEdit(source):
		return Refuse(fmt.Sprintf("two backups are of %s: pass one", source))
	case !hasObject:
		return Refuse(fmt.Sprintf("the object that held %s no longer exists", source))
	}
	if c := s.Copy(source); c != nil && c.Format == backup.Format && apijson.Same(content(c), content(backup)) {
		return nil
	}
	raw := backup.Raw
	if backup.Format == inspect.FormatCompressed {
		raw = backup.State.Compressed()
	}
	p.addEdit(source, raw, fmt.Sprintf("Put the backup of %s back", source))
	return nil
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
	if len(lost) > 0 && !p.mayDiscard(lossOfVMs, lost...) {
		return Refuse(
			fmt.Sprintf("with these backups, the restore would not bring back %s: %s",
				words.Count(len(lost), "machine"), p.shortNames(lost)),
			advice.Step{Text: "To undo the repair and give up on their VMs, run this command again with --discard-missing."})
	}
	p.discard(lossOfVMs, lost...)
	return nil
}

func content(c *inspect.Copy) []byte {
	if c.Format.IsMachineState() {
		return c.State.Plain()
	}
	return c.Raw
}
