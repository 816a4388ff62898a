package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/internal/words"
)

// progressBar shows how many of several shoots are done, if standard error is a terminal.
func (a *app) progressBar(title string) (update func(done, total int), finish func()) {
	var bar *progressbar.ProgressBar
	update = func(done, total int) {
		if bar == nil && total > 1 && a.terminal(a.streams.ErrOut).Width > 0 {
			bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(a.streams.ErrOut), progressbar.OptionSetDescription(title),
				progressbar.OptionShowCount(), progressbar.OptionSetWidth(30), progressbar.OptionSetPredictTime(false),
				progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
		}
		if bar != nil {
			_ = bar.Set(done)
		}
	}
	return update, func() {
		if bar != nil {
			_ = bar.Finish()
		}
	}
}

// statusLine is one line that rewrites itself on a terminal. Elsewhere each change is a line of its own.
type statusLine struct {
	out     io.Writer
	width   int
	started time.Time
	last    string
}

func (a *app) statusLine() *statusLine {
	return &statusLine{out: a.streams.ErrOut, width: a.terminal(a.streams.ErrOut).Width, started: time.Now()}
}

const clearLine = "\r\x1b[K"

func (l *statusLine) set(text string) {
	line := fmt.Sprintf("[%s] %s", time.Since(l.started).Round(time.Second), render.Escape(text))
	if l.width > 0 {
		_, _ = fmt.Fprint(l.out, clearLine, words.Clip(line, max(l.width-4, 1)))
	} else if text != l.last {
		_, _ = fmt.Fprintln(l.out, line)
	}
	l.last = text
}

func (l *statusLine) finish() {
	if l.width > 0 {
		_, _ = fmt.Fprint(l.out, clearLine)
	}
}
