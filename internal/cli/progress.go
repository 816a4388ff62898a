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
func progressBar(c *console, title string) func(done, total int) {
	var bar *progressbar.ProgressBar
	return func(done, total int) {
		if total < 2 || c.terminal(c.ErrOut).Width == 0 {
			return
		}
		if done == 0 {
			bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(c.ErrOut), progressbar.OptionSetDescription(title),
				progressbar.OptionShowCount(), progressbar.OptionSetWidth(30), progressbar.OptionSetPredictTime(false),
				progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish())
		}
		_ = bar.Set(done)
	}
}

// statusLine is one line that rewrites itself on a terminal. Elsewhere each change is a line of its own.
type statusLine struct {
	out     io.Writer
	width   int
	started time.Time
	last    string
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

func (l *statusLine) clear() {
	if l.width > 0 && l.last != "" {
		_, _ = fmt.Fprint(l.out, clearLine)
		l.last = ""
	}
}
