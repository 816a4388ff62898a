package repair

import (
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/apijson"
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
				Steps:  []Step{{"To make it the saved state", p.command("repair", "--from-export", "FILE")}},
			}
		case slices.ContainsFunc(p.Edits, func(e Edit) bool { return e.Source == c.Source }):
			return &RefusalError{Reason: fmt.Sprintf("two backups are of %s: pass one", c.Source)}
		case c.Source == inspect.SourceWorker && p.current.Worker == nil, c.Source != inspect.SourceWorker && p.current.ShootState == nil:
			return &RefusalError{Reason: fmt.Sprintf("the object that held %s no longer exists", c.Source)}
		case current != nil && current.Format == c.Format && apijson.Same(content(current), content(c)):
		default:
			p.addEdit(c.Source, raw, fmt.Sprintf("Put the backup of %s back", c.Source))
		}
	}
	return nil
}

func content(c *inspect.Copy) []byte {
	if c.Format.IsMachineState() {
		return c.State.Plain()
	}
	return c.Raw
}
