// Package output has what several verbs print with: text, tables, JSON, YAML, templates, JUnit and Markdown.
//
// Names, labels and messages come from clusters and files. Everything here escapes them, so that no
// control sequence reaches a terminal.
package output

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/fatih/color"
)

// Printer writes text.
type Printer struct {
	out *bufio.Writer
	Terminal
	// Now is the time that ages are measured against.
	Now time.Time
}

// Terminal describes where the text goes.
type Terminal struct {
	Color bool
	// Width is where paragraphs wrap. Zero is for pipes, and does not wrap.
	Width int
	// Height is zero unless the cursor can be moved.
	Height int
}

// CanRedraw reports whether lines that have been written can be replaced.
func (t Terminal) CanRedraw() bool { return t.Height > 0 }

// NewPrinter returns a Printer. Call Flush when done.
func NewPrinter(out io.Writer, terminal Terminal, now time.Time) *Printer {
	return &Printer{out: bufio.NewWriterSize(out, 64<<10), Terminal: terminal, Now: now}
}

// Flush writes what is buffered, and returns the first error of any write.
func (p *Printer) Flush() error { return p.out.Flush() }

// Style is the colour or weight of text.
type Style color.Attribute

// The styles.
const (
	Plain  = Style(color.Reset)
	Bold   = Style(color.Bold)
	Faint  = Style(color.Faint)
	Red    = Style(color.FgRed)
	Yellow = Style(color.FgYellow)
	Green  = Style(color.FgGreen)
)

// Span is text in one style.
type Span struct {
	style Style
	text  string
}

// Text returns the text in this style.
func (s Style) Text(text string) Span { return Span{s, text} }

func (p *Printer) write(s Span) { p.paint(s.style, Escape(s.text)) }

// paint writes text that has been escaped.
func (p *Printer) paint(s Style, text string) {
	if p.Color && s != Plain {
		painter := color.New(color.Attribute(s))
		painter.EnableColor()
		text = painter.Sprint(text)
	}
	_, _ = p.out.WriteString(text)
}

// Spans writes one line.
func (p *Printer) Spans(spans ...Span) {
	for _, s := range spans {
		p.write(s)
	}
	_ = p.out.WriteByte('\n')
}

// Line writes one line.
func (p *Printer) Line(text string) { p.Spans(Plain.Text(text)) }

// Styled writes one formatted line in one style.
func (p *Printer) Styled(s Style, format string, args ...any) {
	p.Spans(s.Text(fmt.Sprintf(format, args...)))
}

// Blank writes an empty line.
func (p *Printer) Blank() { p.Spans() }

// maxWidth keeps paragraphs readable in a wide terminal.
const maxWidth = 110

// Paragraph wraps text at spaces. Lines after the first are indented as far as lead is long.
func (p *Printer) Paragraph(lead Span, text string) {
	indent := utf8.RuneCountInString(lead.text)
	room := min(p.Width, maxWidth) - indent
	line := ""
	for word := range strings.SplitSeq(Escape(text), " ") {
		if p.Width > 0 && line != "" && utf8.RuneCountInString(line)+1+utf8.RuneCountInString(word) > room {
			p.Spans(lead, Plain.Text(line))
			lead = Plain.Text(strings.Repeat(" ", indent))
			line = ""
		}
		if line != "" {
			line += " "
		}
		line += word
	}
	p.Spans(lead, Plain.Text(line))
}

// Step writes advice. A command gets a line of its own and is never wrapped, so that it can be pasted.
func (p *Printer) Step(lead, text, command string) {
	if command == "" {
		p.Paragraph(Plain.Text(lead), text)
		return
	}
	p.Paragraph(Plain.Text(lead), text+":")
	indent := len(lead) - len(strings.TrimLeft(lead, " "))
	p.Styled(Bold, "%s  %s", lead[:indent], command)
}

// Advice writes a sentence that introduces a command.
func (p *Printer) Advice(text, command string) { p.Step("", text, command) }

// Problem writes an error or a warning, as the label says.
func (p *Printer) Problem(label, text string) {
	labelStyle := Yellow
	if label == "error" {
		labelStyle = Red
	}
	p.Spans(labelStyle.Text(label+": "), Plain.Text(text))
}
