package output

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/machinestate/machinestate/internal/text/words"
)

// Table aligns cells by their visible width, which text/tabwriter cannot do with colours.
type Table struct {
	rows []row
	// WrapLast moves the last cell under its row if the terminal is too narrow for it.
	WrapLast    bool
	HideHeaders bool
	// Clip cuts each row off at the width of the terminal.
	Clip bool
	// Widths are the least widths of the columns. Printing the table raises them to its own.
	Widths []int
}

// cell is escaped text.
type cell struct {
	Span
	width int
}

func newCell(s Style, text string) cell {
	if isPrintableASCII(text) {
		return cell{Span{s, text}, len(text)}
	}
	text = Escape(text)
	return cell{Span{s, text}, utf8.RuneCountInString(text)}
}

type row struct {
	cells []cell
	// free marks a line of text between the rows, which does not affect the column widths.
	free bool
}

// NewTable returns a table with only its header.
func NewTable(headers ...string) *Table {
	t := &Table{}
	t.Add(Bold, headers...)
	return t
}

// Add appends a row.
func (t *Table) Add(s Style, texts ...string) {
	cells := make([]cell, len(texts))
	for i, text := range texts {
		cells[i] = newCell(s, text)
	}
	t.rows = append(t.rows, row{cells: cells})
}

// Paint styles one cell of the last row.
func (t *Table) Paint(column int, s Style) { t.rows[len(t.rows)-1].cells[column].style = s }

// AddFree appends a line of text that does not affect the widths of the columns.
func (t *Table) AddFree(s Style, text string) {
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
			return append(cells[:i:i], cell{Span{c.style, string([]rune(c.text)[:room-len(mark)]) + mark}, room})
		}
		room -= widths[i] + gap
	}
	return cells
}

// Table writes a table.
func (p *Printer) Table(t *Table) {
	for _, r := range t.rows {
		for i, cell := range r.cells {
			if i == len(t.Widths) {
				t.Widths = append(t.Widths, 0)
			}
			if !r.free {
				t.Widths[i] = max(t.Widths[i], cell.width)
			}
		}
	}
	widths := t.Widths
	spaces := strings.Repeat(" ", slices.Max(widths)+gap)
	last := len(widths) - 1
	room := p.Width - gap*last
	for _, width := range widths[:last] {
		room -= width
	}
	for n, r := range t.rows {
		if n == 0 && t.HideHeaders {
			continue
		}
		cells := r.cells
		wraps := t.WrapLast && p.Width > 0 && n > 0 && !r.free && cells[last].width > max(room, 0)
		if wraps {
			cells = cells[:last]
		}
		if t.Clip {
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
		p.Blank()
		if wraps {
			p.Spans(Span{Plain, "  "}, r.cells[last].Span)
		}
	}
}

// Aligned lines up what follows the first two spaces of each line.
func Aligned(lines []string) []string {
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

// OrDash returns a dash for an empty cell.
func OrDash(text string) string { return cmp.Or(text, "-") }

// Folded keeps the first lines, and counts the rest.
func Folded(lines []string, most int) []string {
	if len(lines) <= most+1 {
		return lines
	}
	return append(lines[:most:most], fmt.Sprintf("and %d more", len(lines)-most))
}

// Len returns the number of rows, with the header.
func (t *Table) Len() int { return len(t.rows) }
