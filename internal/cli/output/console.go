package output

import (
	"cmp"
	"io"
	"os"
	"strconv"
	"time"

	"golang.org/x/term"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

// Console is where the verbs print. Data goes to standard output, and everything else to standard error.
type Console struct {
	genericiooptions.IOStreams
	Color string
	// Printer writes to standard output. It is nil until the flags have been parsed.
	Printer *Printer
	Status  StatusLine
}

// Open creates the Printer, which measures ages against now.
func (c *Console) Open(now time.Time) {
	terminal := c.Terminal(c.Out)
	// As for other programs, an exported COLUMNS sets the width, also for a pipe.
	if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && columns > 0 {
		terminal.Width = columns
	}
	c.Printer = NewPrinter(c.Out, terminal, now)
	c.Status = StatusLine{out: c.ErrOut, width: c.Terminal(c.ErrOut).Width, Started: time.Now()}
}

// Terminal describes one of the streams.
func (c *Console) Terminal(stream io.Writer) Terminal {
	var t Terminal
	if file, ok := stream.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		width, height, _ := term.GetSize(int(file.Fd()))
		t.Width = cmp.Or(width, 80)
		if os.Getenv("TERM") != "dumb" {
			t.Height = cmp.Or(height, 24)
		}
	}
	t.Color = c.Color == "always" || (c.Color == "auto" && t.CanRedraw() && os.Getenv("NO_COLOR") == "")
	return t
}

// ToStderr writes to standard error, after what has been printed so far.
func (c *Console) ToStderr(write func(*Printer)) {
	if c.Printer != nil {
		_ = c.Printer.Flush()
	}
	c.Status.Clear()
	p := NewPrinter(c.ErrOut, c.Terminal(c.ErrOut), time.Time{})
	write(p)
	_ = p.Flush()
}

// Info writes a line to standard error.
func (c *Console) Info(text string) { c.ToStderr(func(p *Printer) { p.Line(text) }) }

// WriteData prints a document in one of the formats of Data.
func WriteData[T any](c *Console, format string, document T) error {
	data, err := Data(format, document)
	c.Printer.Raw(data)
	return err
}

// NoShootsFound is said when a selection is empty.
const NoShootsFound = "No shoots found."
