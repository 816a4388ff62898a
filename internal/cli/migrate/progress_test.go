package migrate

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

func manyItems() (items []migrate.Item) {
	for i := range 30 {
		items = append(items, migrate.Item{Namespace: "garden-dev", Name: fmt.Sprint("s", i), From: "a", To: "b", State: migrate.Done, Machines: 3})
	}
	last := &items[29]
	last.State, last.Stage, last.Progress, last.BoundAt = migrate.Moving, inspect.StageRestoring, 40, fixture.Now.Add(-90*time.Second)
	return items
}

func TestAPipeGetsALinePerChange(t *testing.T) {
	var stderr bytes.Buffer
	c := &output.Console{IOStreams: genericiooptions.IOStreams{Out: &bytes.Buffer{}, ErrOut: &stderr}}
	c.Open(fixture.Now)
	printer, items := newObserver(c), manyItems()
	printer.Changed(items)
	stderr.Reset()
	printer.Changed(items)
	items[29].Progress = 50
	printer.Changed(items)
	if _, line, _ := strings.Cut(stderr.String(), "] "); line != "garden-dev/s29: moving from a to b, restoring, 50%.\n" {
		t.Errorf("got %q", &stderr)
	}
}

func TestTheLiveTableFitsTheTerminal(t *testing.T) {
	var table bytes.Buffer
	printer := output.NewPrinter(&table, output.Terminal{Width: 80, Height: 11}, fixture.Now)
	items := manyItems()
	items[29].Namespace, items[29].Detail = "garden-of-the-name-of-a-long-project", "Last error: the provider has not answered for a long time."
	printProgress(printer, items, 10)
	_ = printer.Flush()
	lines := strings.Split(strings.TrimSpace(table.String()), "\n")
	if len(lines) != 10 || strings.Join(strings.Fields(lines[1]), " ") != "...e-of-a-long-project/s29 b restoring 40% 90s 3 Last error: t..." || lines[9] != "1 moving, 29 done" {
		t.Fatalf("got:\n%s", &table)
	}
}
