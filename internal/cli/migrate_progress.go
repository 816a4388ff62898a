package cli

import (
	"bytes"
	"fmt"
	"time"

	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/internal/render"
)

// migratePrinter shows a run on standard error: a live table on a terminal, and elsewhere a line per change.
type migratePrinter struct {
	*console
	// printed has the last line of each shoot.
	printed map[string]string
}

func newMigratePrinter(c *console) *migratePrinter {
	return &migratePrinter{console: c, printed: map[string]string{}}
}

func (p *migratePrinter) Started(dir string) {
	p.info("Keeping the exports and the progress in " + dir + ".")
}

func (p *migratePrinter) Changed(items []migrate.Item) {
	if terminal := p.terminal(p.ErrOut); terminal.CanRedraw() {
		var table bytes.Buffer
		printer := render.NewPrinter(&table, terminal, time.Now())
		printer.MigrationProgress(items, terminal.Height-1)
		_ = printer.Flush()
		p.status.draw(table.String())
		return
	}
	for _, item := range items {
		if line := render.MigrationChange(&item); line != p.printed[item.ID()] {
			p.printed[item.ID()] = line
			p.info(fmt.Sprintf("[%s] %s", time.Since(p.status.started).Round(time.Second), line))
		}
	}
}

func (p *migratePrinter) Warning(text string) {
	p.toStderr(func(printer *render.Printer) { printer.Problem("warning", text) })
}

func (p *migratePrinter) Alarm(item migrate.Item) {
	p.printed[item.ID()] = render.MigrationChange(&item)
	p.toStderr(func(printer *render.Printer) {
		printer.Problem("error", item.ID()+": "+item.Detail)
		if item.Command != "" {
			printer.Advice("Next", item.Command)
		}
	})
}
