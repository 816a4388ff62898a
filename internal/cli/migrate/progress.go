package migrate

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/migrate"
)

// observer shows a run on standard error: a live table on a terminal, and elsewhere a line per change.
type observer struct {
	*output.Console
	maxParallel int

	mutex sync.Mutex
	// printed has the last line of each shoot.
	printed map[string]string
}

func newObserver(c *output.Console, maxParallel int) *observer {
	return &observer{Console: c, maxParallel: maxParallel, printed: map[string]string{}}
}

// log writes a line that begins with the time of day. That is in UTC, as in the journal.
func (p *observer) log(now time.Time, spans ...output.Span) {
	p.ToStderr(func(printer *output.Printer) {
		printer.Spans(append([]output.Span{output.Plain.Text(now.UTC().Format("[15:04:05 MST] "))}, spans...)...)
	})
}

func (p *observer) Started(now time.Time, dir string) {
	p.log(now, output.Plain.Text("Keeping the exports and the progress in "+dir+"."))
}

func (p *observer) Changed(progress migrate.Progress) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if terminal := p.Terminal(p.ErrOut); terminal.CanRedraw() {
		var table bytes.Buffer
		printer := output.NewPrinter(&table, terminal, progress.Now)
		printProgress(printer, progress.Items, describeProgress(progress, p.maxParallel), terminal.Height-1)
		_ = printer.Flush()
		p.Status.Draw(table.String())
		return
	}
	for _, item := range progress.Items {
		if line := describeChange(&item); line != p.printed[item.ID()] {
			p.printed[item.ID()] = line
			p.log(progress.Now, output.Plain.Text(line))
		}
	}
}

func (p *observer) Warning(now time.Time, text string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.log(now, output.Yellow.Text("warning: "), output.Plain.Text(text))
}

func (p *observer) Alarm(now time.Time, item migrate.Item) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.printed[item.ID()] = describeChange(&item)
	p.log(now, output.Red.Text("error: "), output.Plain.Text(item.ID()+": "+item.Detail))
	if item.Command != "" {
		p.ToStderr(func(printer *output.Printer) { printer.Advice("Next", item.Command) })
	}
}

func (p *observer) Repairing(now time.Time, step migrate.RepairStep) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.log(now, output.Plain.Text(step.Namespace+"/"+step.Name+": repair: "+step.Step+"."))
}

// describeProgress is the last line of the live table.
func describeProgress(progress migrate.Progress, maxParallel int) string {
	tally, left := migrate.Tally(progress.Items), timeLeft(progress, maxParallel)
	switch {
	case progress.Pause != "":
		return tally + "; paused while " + progress.Pause
	case left == 0:
		return tally
	case migrate.Count(progress.Items, migrate.Waiting) > 0:
		return tally + "; at least " + duration.HumanDuration(left) + " left"
	default:
		return tally + "; about " + duration.HumanDuration(left) + " left"
	}
}

// timeLeft takes each shoot to need the median time of those that are done. It returns 0 if that tells nothing.
func timeLeft(progress migrate.Progress, maxParallel int) time.Duration {
	var times []time.Duration
	for _, item := range progress.Items {
		if item.State == migrate.Done {
			times = append(times, item.EndedAt.Sub(item.BoundAt))
		}
	}
	if len(times) == 0 {
		return 0
	}
	slices.Sort(times)
	typical := times[(len(times)-1)/2]
	// Each of the shoots that move at once has a slot, with the time until that is free.
	var slots []time.Duration
	for _, item := range progress.Items {
		if item.State == migrate.Moving {
			slots = append(slots, max(typical-progress.Now.Sub(item.BoundAt), 0))
		}
	}
	for range migrate.Count(progress.Items, migrate.Ready, migrate.Waiting) {
		if len(slots) < maxParallel {
			slots = append(slots, 0)
		}
		slots[slices.Index(slots, slices.Min(slots))] += typical
	}
	return slices.Max(append(slots, 0))
}

// printProgress writes the live table in at most that many lines. The shoots that need attention come first.
func printProgress(p *output.Printer, items []migrate.Item, summary string, lines int) {
	order := []migrate.State{migrate.Failed, migrate.Moving, migrate.Waiting, migrate.Ready, migrate.Blocked, migrate.Done}
	shown := slices.Clone(items)
	if room := max(lines-2, 1); len(shown) > room {
		slices.SortStableFunc(shown, func(x, y migrate.Item) int { return slices.Index(order, x.State) - slices.Index(order, y.State) })
		shown = shown[:room]
	}
	t := output.NewTable("SHOOT", "TO", "STAGE", "TIME", "MACHINES", "DETAIL")
	t.Clip = true
	for _, item := range shown {
		stage := string(item.State)
		if item.State == migrate.Moving {
			stage = string(item.Stage)
		}
		if item.State == migrate.Moving && item.Stage.IsIdle() {
			stage = migrate.Settling
		}
		if item.Stage.UnderWay() {
			stage += fmt.Sprintf(" %d%%", item.Progress)
		}
		t.Add(output.Plain, clipStart(item.ID(), p.Width/3), clipStart(output.OrDash(item.To), p.Width/6),
			stage, elapsed(&item, p.Now), describeMachines(&item), item.Detail)
		t.Paint(2, stateStyles[item.State])
	}
	p.Table(t)
	p.Line(summary)
}

// clipStart keeps the end of a long name, which tells it from its neighbours.
func clipStart(name string, width int) string {
	if runes := []rune(name); len(runes) > max(width, 8) {
		return "..." + string(runes[len(runes)-max(width, 8)+3:])
	}
	return name
}
