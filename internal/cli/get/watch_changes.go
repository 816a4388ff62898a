package get

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/cli/output"
)

// printedRows remembers what get -w has printed, so that it prints only what has changed.
type printedRows struct {
	NoHeaders bool

	rows   []listRow
	widths []int
	items  map[string][sha256.Size]byte
	risks  map[string]Risk
}

// printWatchListing writes the rows that are new or have changed, and those that are gone with a word at their end.
// No row counts as gone if the read was partial.
func printWatchListing(p *output.Printer, w *printedRows, l *listing, isPartial bool) {
	before := map[rowID]string{}
	for _, row := range w.rows {
		before[row.id] = l.stateOf(row)
	}
	changes := *l
	changes.rows = slices.DeleteFunc(slices.Clone(l.rows), func(row listRow) bool { return before[row.id] == l.stateOf(row) })
	for _, row := range l.rows {
		delete(before, row.id)
	}
	current := slices.Clone(l.rows)
	for _, row := range w.rows {
		switch _, isAbsent := before[row.id]; {
		case !isAbsent:
		case isPartial:
			current = append(current, row)
		// A list of names is for scripts, which would take the word for a name.
		case l.headers != nil:
			row.cells = slices.Clone(row.cells)
			if l.endsWithRisk || l.endsWithNote {
				row.cells, row.style = row.cells[:len(row.cells)-1], output.Plain
			}
			row.cells = append(row.cells, "(gone)")
			changes.rows = append(changes.rows, row)
		}
	}
	w.rows = current
	if len(changes.rows) > 0 {
		t := changes.table(w.NoHeaders || w.widths != nil)
		t.Widths = w.widths
		if w.widths == nil && l.endsWithRisk {
			// The stage will change, and the rows that have been printed cannot move.
			t.Widths = []int{0, 0, widestStage}
		}
		p.Table(t)
		w.widths = t.Widths
	}
}

func (l *listing) stateOf(row listRow) string {
	cells := slices.Clone(row.cells)
	if l.endsWithNote {
		cells[slices.Index(l.headers, ageHeader)] = ""
	}
	return fmt.Sprintf("%q", cells)
}

// WithNewRisk returns the shoots whose Risk is not that of their last read.
func (w *printedRows) WithNewRisk(shoots []shownShoot) (changed []shownShoot) {
	if w.risks == nil {
		w.risks = map[string]Risk{}
	}
	for _, s := range shoots {
		if w.risks[s.key()] != s.Risk {
			w.risks[s.key()] = s.Risk
			changed = append(changed, s)
		}
	}
	return changed
}

// Changed returns the shoots whose JSON is not that which was last printed.
func (w *printedRows) Changed(shoots []shownShoot) (changed []shownShoot) {
	if w.items == nil {
		w.items = map[string][sha256.Size]byte{}
	}
	for _, s := range shoots {
		data, _ := json.Marshal(s.item())
		if digest := sha256.Sum256(data); w.items[s.key()] != digest {
			w.items[s.key()] = digest
			changed = append(changed, s)
		}
	}
	return changed
}
