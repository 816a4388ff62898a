package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/term"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/file"
)

// console is where the verbs print. Data goes to standard output, and everything else to standard error.
type console struct {
	genericiooptions.IOStreams
	color string
	// out is nil until the flags have been parsed.
	out    *render.Printer
	status statusLine
	// files are the files of -f, whose notes are printed at the end.
	files *file.Files
	// notes are warnings about other files.
	notes []string
	// outcome is that of the verb's operation.
	outcome source.Outcome
}

func (c *console) open(now time.Time) {
	terminal := c.terminal(c.Out)
	// As for other programs, an exported COLUMNS sets the width, also for a pipe.
	if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && columns > 0 {
		terminal.Width = columns
	}
	c.out = render.NewPrinter(c.Out, terminal, now)
	c.status = statusLine{out: c.ErrOut, width: c.terminal(c.ErrOut).Width, started: time.Now()}
}

func (c *console) terminal(stream io.Writer) render.Terminal {
	var t render.Terminal
	if file, ok := stream.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		width, height, _ := term.GetSize(int(file.Fd()))
		t.Width = cmp.Or(width, 80)
		if os.Getenv("TERM") != "dumb" {
			t.Height = cmp.Or(height, 24)
		}
	}
	t.Color = c.color == "always" || (c.color == "auto" && t.CanRedraw() && os.Getenv("NO_COLOR") == "")
	return t
}

// toStderr writes to standard error, after what has been printed so far.
func (c *console) toStderr(write func(*render.Printer)) {
	if c.out != nil {
		_ = c.out.Flush()
	}
	c.status.clear()
	p := render.NewPrinter(c.ErrOut, c.terminal(c.ErrOut), time.Time{})
	write(p)
	_ = p.Flush()
}

func (c *console) info(text string) { c.toStderr(func(p *render.Printer) { p.Line(text) }) }

func printData[T any](c *console, format string, document T) error {
	data, err := render.Data(format, document)
	c.out.Raw(data)
	return err
}

// finish prints the warnings and errors, and returns the exit code. err is the command's, and may be nil.
func (c *console) finish(err error) int {
	warnings, errs := slices.Concat(c.notes, c.outcome.Warnings), c.outcome.Errors
	if c.files != nil {
		warnings = slices.Concat(c.files.Skipped, c.files.Notes, warnings)
	}
	if several, ok := err.(interface{ Unwrap() []error }); ok {
		errs = append(errs, several.Unwrap()...)
	} else if err != nil {
		errs = append(errs, err)
	}
	if c.out != nil {
		if err := c.out.Flush(); err != nil {
			errs = append(errs, fmt.Errorf("writing the output: %w", err))
		}
	}
	c.toStderr(func(p *render.Printer) { printProblems(p, warnings, errs) })
	switch {
	case len(errs) > 0:
		return exitIncomplete
	case c.outcome.Found:
		return exitFound
	default:
		return 0
	}
}

// printProblems prints each text once, however many shoots share its cause.
func printProblems(p *render.Printer, warnings []string, errs []error) {
	printed := map[string]bool{}
	printOnce := func(label, text string) {
		if !printed[text] {
			printed[text] = true
			p.Problem(label, text)
		}
	}
	for _, warning := range warnings {
		printOnce("warning", warning)
	}
	for _, err := range errs {
		printOnce("error", source.DescribeError(err))
		var refusal *planner.RefusalError
		if errors.As(err, &refusal) {
			p.Steps(refusal.Steps)
		}
	}
}
