// Package render writes snapshots, reports and plans as text, JSON, YAML, JUnit and Markdown.
//
// Names, labels and messages come from clusters and files. Everything here escapes them, so that no
// control sequence reaches a terminal.
package render

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"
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

type style = color.Attribute

const (
	plain  = color.Reset
	bold   = color.Bold
	faint  = color.Faint
	red    = color.FgRed
	yellow = color.FgYellow
	green  = color.FgGreen
)

// span is text in one style.
type span struct {
	style style
	text  string
}

func (p *Printer) write(s span) { p.paint(s.style, Escape(s.text)) }

// paint writes text that has been escaped.
func (p *Printer) paint(s style, text string) {
	if p.Color && s != plain {
		painter := color.New(s)
		painter.EnableColor()
		text = painter.Sprint(text)
	}
	_, _ = p.out.WriteString(text)
}

func (p *Printer) spans(spans ...span) {
	for _, s := range spans {
		p.write(s)
	}
	_ = p.out.WriteByte('\n')
}

// Line writes one line.
func (p *Printer) Line(text string) { p.spans(span{plain, text}) }

func (p *Printer) styled(s style, format string, args ...any) {
	p.spans(span{s, fmt.Sprintf(format, args...)})
}

func (p *Printer) blank() { p.spans() }

// maxWidth keeps paragraphs readable in a wide terminal.
const maxWidth = 110

// paragraph wraps text at spaces. Lines after the first are indented as far as lead is long.
func (p *Printer) paragraph(lead span, text string) {
	indent := utf8.RuneCountInString(lead.text)
	room := min(p.Width, maxWidth) - indent
	line := ""
	for word := range strings.SplitSeq(Escape(text), " ") {
		if p.Width > 0 && line != "" && utf8.RuneCountInString(line)+1+utf8.RuneCountInString(word) > room {
			p.spans(lead, span{plain, line})
			lead = span{plain, strings.Repeat(" ", indent)}
			line = ""
		}
		if line != "" {
			line += " "
		}
		line += word
	}
	p.spans(lead, span{plain, line})
}

// step writes advice. A command gets a line of its own and is never wrapped, so that it can be pasted.
func (p *Printer) step(lead, text, command string) {
	if command == "" {
		p.paragraph(span{plain, lead}, text)
		return
	}
	p.paragraph(span{plain, lead}, text+":")
	indent := len(lead) - len(strings.TrimLeft(lead, " "))
	p.styled(bold, "%s  %s", lead[:indent], command)
}

// Escape replaces characters that could control a terminal or disguise text with escape sequences.
func Escape(text string) string {
	if isPrintableASCII(text) || !strings.ContainsFunc(text, unsafeRune) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if unsafeRune(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func isPrintableASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

func unsafeRune(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' '
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Advice writes a sentence that introduces a command.
func (p *Printer) Advice(text, command string) { p.step("", text, command) }

// Problem writes an error or a warning, as the label says.
func (p *Printer) Problem(label, text string) {
	labelStyle := yellow
	if label == "error" {
		labelStyle = red
	}
	p.spans(span{labelStyle, label + ": "}, span{plain, text})
}
