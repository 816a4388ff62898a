package get

import (
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/cli/output"
)

// watcher prints the reads of get -w.
type watcher struct {
	*command
	console *output.Console
	options options
	printed printedRows
	// problems are those of the last read, which are not repeated.
	problems []string
	lastRead time.Time
}

func (w *watcher) printRead(result *reading) error {
	c := w.console
	if !w.lastRead.IsZero() {
		c.Printer.Now = c.Printer.Now.Add(time.Since(w.lastRead))
	} else if len(result.Shoots) == 0 && w.machine == "" {
		c.Info(output.NoShootsFound)
	}
	w.lastRead = time.Now()
	if err := w.printChanges(result); err != nil {
		return err
	}
	problems := slices.Concat(result.Warnings, result.DescribeErrors())
	for _, problem := range problems {
		if !slices.Contains(w.problems, problem) {
			c.ToStderr(func(p *output.Printer) { p.Problem("warning", problem) })
		}
	}
	w.problems = problems
	return c.Printer.Flush()
}

func (w *watcher) printChanges(result *reading) error {
	c := w.console
	shown, err := w.shown(w.options, result)
	if err != nil {
		return err
	}
	if !w.isData() {
		listing, err := w.listing(shown, w.options.Name != "" && w.machine == "", c.Printer.Now)
		if err != nil {
			return err
		}
		printWatchListing(c.Printer, &w.printed, listing, result.isPartial())
		if w.explainsMarks() {
			printNextSteps(c, w.printed.WithNewRisk(shown))
		}
		return nil
	}
	changed := w.printed.Changed(shown)
	if len(changed) == 0 {
		return nil
	}
	if w.output == output.YAML {
		c.Printer.Line("---")
	}
	return output.WriteData(c, w.output, document(changed))
}
