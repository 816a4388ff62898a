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
	printer, items := newObserver(c, 3), manyItems()
	printer.Changed(migrate.Progress{Items: items, Now: fixture.Now})
	stderr.Reset()
	printer.Changed(migrate.Progress{Items: items, Now: fixture.Now})
	items[29].Progress = 50
	printer.Changed(migrate.Progress{Items: items, Now: fixture.Now})
	if stderr.String() != "[12:00:00 UTC] garden-dev/s29: moving from a to b, restoring, 50%.\n" {
		t.Errorf("got %q", &stderr)
	}
}

func TestTheLiveTableFitsTheTerminal(t *testing.T) {
	var table bytes.Buffer
	printer := output.NewPrinter(&table, output.Terminal{Width: 80, Height: 11}, fixture.Now)
	items := manyItems()
	items[29].Namespace, items[29].Detail = "garden-of-the-name-of-a-long-project", "Last error: the provider has not answered for a long time."
	printProgress(printer, items, migrate.Tally(items), 10)
	_ = printer.Flush()
	lines := strings.Split(strings.TrimSpace(table.String()), "\n")
	if len(lines) != 10 || strings.Join(strings.Fields(lines[1]), " ") != "...e-of-a-long-project/s29 b restoring 40% 90s 3 Last error: t..." || lines[9] != "1 moving, 29 done" {
		t.Fatalf("got:\n%s", &table)
	}
}

func TestTheTimeLeftComesFromTheShootsThatAreDone(t *testing.T) {
	done := func(took time.Duration) migrate.Item {
		return migrate.Item{State: migrate.Done, BoundAt: fixture.Now.Add(-took), EndedAt: fixture.Now}
	}
	moving := migrate.Item{State: migrate.Moving, BoundAt: fixture.Now.Add(-4 * time.Minute)}
	ready, waiting := migrate.Item{State: migrate.Ready}, migrate.Item{State: migrate.Waiting}
	for want, progress := range map[string]migrate.Progress{
		"1 ready, 1 moving":                         {Items: []migrate.Item{moving, ready}},
		"1 moving, 1 done; about 6m left":           {Items: []migrate.Item{done(10 * time.Minute), moving}},
		"3 ready, 1 moving, 1 done; about 20m left": {Items: []migrate.Item{done(10 * time.Minute), moving, ready, ready, ready}},
		// One was verified only the next day.
		"1 waiting, 3 done; at least 12m left":  {Items: []migrate.Item{done(10 * time.Minute), done(20 * time.Hour), done(12 * time.Minute), waiting}},
		"1 ready, 1 done; paused while a fails": {Items: []migrate.Item{done(time.Minute), ready}, Pause: "a fails"},
	} {
		progress.Now = fixture.Now
		if got := describeProgress(progress, 2); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
