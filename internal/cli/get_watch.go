package cli

import (
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/operations"
	"github.com/machinestate/machinestate/internal/render"
)

// getWatcher prints the reads of get -w.
type getWatcher struct {
	*getFlags
	console *console
	options operations.GetOptions
	printed render.Watch
	// problems are those of the last read, which are not repeated.
	problems []string
	lastRead time.Time
}

func (w *getWatcher) print(result *operations.GetResult) error {
	c := w.console
	if !w.lastRead.IsZero() {
		c.out.Now = c.out.Now.Add(time.Since(w.lastRead))
	} else if len(result.Shoots) == 0 && w.machine == "" {
		c.info(noShootsFound)
	}
	w.lastRead = time.Now()
	if err := w.printChanges(result); err != nil {
		return err
	}
	problems := slices.Concat(result.Warnings, result.DescribeErrors())
	for _, problem := range problems {
		if !slices.Contains(w.problems, problem) {
			c.toStderr(func(p *render.Printer) { p.Problem("warning", problem) })
		}
	}
	w.problems = problems
	return c.out.Flush()
}

func (w *getWatcher) printChanges(result *operations.GetResult) error {
	c := w.console
	shown, err := w.shown(w.options, result)
	if err != nil {
		return err
	}
	if !w.isData() {
		listing, err := w.listing(c, shown, w.options.Name != "" && w.machine == "")
		if err == nil {
			c.out.WatchListing(&w.printed, listing, result.IsPartial())
		}
		return err
	}
	changed := w.printed.Changed(shown)
	if len(changed) == 0 {
		return nil
	}
	if w.output == render.YAML {
		c.out.Line("---")
	}
	return printData(c, w.output, render.GetDocument(changed))
}
