package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/machinestate/machinestate/internal/text/words"
)

// table aligns cells by their visible width, which text/tabwriter cannot do with colours.
type table struct {
	rows []row
	// wrapLast moves the last cell under its row if the terminal is too narrow for it.
	wrapLast    bool
	hideHeaders bool
	// clip cuts each row off at the width of the terminal.
	clip bool
	// widths are the least widths of the columns. Printing the table raises them to its own.
	widths []int
}

// cell is escaped text.
type cell struct {
	span
	width int
}

func newCell(s style, text string) cell {
	if isPrintableASCII(text) {
		return cell{span{s, text}, len(text)}
	}
	text = Escape(text)
	return cell{span{s, text}, utf8.RuneCountInString(text)}
}

type row struct {
	cells []cell
	// free marks a line of text between the rows, which does not affect the column widths.
	free bool
}

func newTable(headers ...string) *table {
	t := &table{}
	t.add(bold, headers...)
	return t
}

func (t *table) add(s style, texts ...string) {
	cells := make([]cell, len(texts))
	for i, text := range texts {
		cells[i] = newCell(s, text)
	}
	t.rows = append(t.rows, row{cells: cells})
}

// paint styles one cell of the last row.
func (t *table) paint(column int, s style) { t.rows[len(t.rows)-1].cells[column].style = s }

func (t *table) addFree(s style, text string) {
	t.rows = append(t.rows, row{cells: []cell{newCell(s, text)}, free: true})
}

// gap is the space between two columns.
const gap = 2

func clipCells(cells []cell, widths []int, room int) []cell {
	const mark = "..."
	for i, c := range cells {
		if c.width > room {
			if room <= 2*len(mark) {
				return cells[:i]
			}
			return append(cells[:i:i], cell{span{c.style, string([]rune(c.text)[:room-len(mark)]) + mark}, room})
		}
		room -= widths[i] + gap
	}
	return cells
}

func (p *Printer) table(t *table) {
	for _, r := range t.rows {
		for i, cell := range r.cells {
			if i == len(t.widths) {
				t.widths = append(t.widths, 0)
			}
			if !r.free {
				t.widths[i] = max(t.widths[i], cell.width)
			}
		}
	}
	widths := t.widths
	spaces := strings.Repeat(" ", slices.Max(widths)+gap)
	last := len(widths) - 1
	room := p.Width - gap*last
	for _, width := range widths[:last] {
		room -= width
	}
	for n, r := range t.rows {
		if n == 0 && t.hideHeaders {
			continue
		}
		cells := r.cells
		wraps := t.wrapLast && p.Width > 0 && n > 0 && !r.free && cells[last].width > max(room, 0)
		if wraps {
			cells = cells[:last]
		}
		if t.clip {
			cells = clipCells(cells, widths, p.Width-1)
		}
		for len(cells) > 0 && cells[len(cells)-1].text == "" {
			cells = cells[:len(cells)-1]
		}
		for i, cell := range cells {
			p.paint(cell.style, cell.text)
			if i < len(cells)-1 {
				_, _ = p.out.WriteString(spaces[:widths[i]-cell.width+gap])
			}
		}
		p.blank()
		if wraps {
			p.spans(span{plain, "  "}, r.cells[last].span)
		}
	}
}

// aligned lines up what follows the first two spaces of each line.
func aligned(lines []string) []string {
	width := 0
	for _, line := range lines {
		if first, _, more := strings.Cut(line, "  "); more {
			width = max(width, utf8.RuneCountInString(first))
		}
	}
	return words.Map(lines, func(line string) string {
		if first, tail, more := strings.Cut(line, "  "); more {
			return fmt.Sprintf("%-*s  %s", width, first, tail)
		}
		return line
	})
}

func orDash(text string) string { return cmp.Or(text, "-") }
