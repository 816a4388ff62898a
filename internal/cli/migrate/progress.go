package migrate

import (
	"bytes"
	"fmt"
	"time"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/migrate"
)

// observer shows a run on standard error: a live table on a terminal, and elsewhere a line per change.
type observer struct {
	*output.Console
	// printed has the last line of each shoot.
	printed map[string]string
}

func newObserver(c *output.Console) *observer {
	return &observer{Console: c, printed: map[string]string{}}
}

func (p *observer) Started(dir string) {
	p.Info("Keeping the exports and the progress in " + dir + ".")
}

func (p *observer) Changed(items []migrate.Item) {
	if terminal := p.Terminal(p.ErrOut); terminal.CanRedraw() {
		var table bytes.Buffer
		printer := output.NewPrinter(&table, terminal, time.Now())
		printProgress(printer, items, terminal.Height-1)
		_ = printer.Flush()
		p.Status.Draw(table.String())
		return
	}
	for _, item := range items {
		if line := describeChange(&item); line != p.printed[item.ID()] {
			p.printed[item.ID()] = line
			p.Info(fmt.Sprintf("[%s] %s", time.Since(p.Status.Started).Round(time.Second), line))
		}
	}
}

func (p *observer) Warning(text string) {
	p.ToStderr(func(printer *output.Printer) { printer.Problem("warning", text) })
}

func (p *observer) Alarm(item migrate.Item) {
	p.printed[item.ID()] = describeChange(&item)
	p.ToStderr(func(printer *output.Printer) {
		printer.Problem("error", item.ID()+": "+item.Detail)
		if item.Command != "" {
			printer.Advice("Next", item.Command)
		}
	})
}
