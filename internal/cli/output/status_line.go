package output

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/machinestate/machinestate/internal/text/words"
)

// ProgressBar shows how many of several shoots are done, if standard error is a terminal.
func ProgressBar(c *Console, title string) func(done, total int) {
	var bar *progressbar.ProgressBar
	return func(done, total int) {
		if total < 2 || c.Terminal(c.ErrOut).Width == 0 {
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

// StatusLine is text that rewrites itself on a terminal. Elsewhere each change is a line of its own.
type StatusLine struct {
	// mutex lets requests be logged from any goroutine.
	mutex   sync.Mutex
	out     io.Writer
	width   int
	Started time.Time
	last    string
	// drawn is the number of lines that draw has left on the terminal.
	drawn int
}

const clearLine = "\r\x1b[K"

// Set replaces the text.
func (l *StatusLine) Set(text string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	line := fmt.Sprintf("[%s] %s", time.Since(l.Started).Round(time.Second), Escape(text))
	if l.width > 0 {
		_, _ = fmt.Fprint(l.out, clearLine, words.Clip(line, max(l.width-4, 1)))
	} else if text != l.last {
		_, _ = fmt.Fprintln(l.out, line)
	}
	l.last = text
}

// Draw replaces what it has drawn before by whole lines. The terminal cuts them off, since a wrapped line would be miscounted.
func (l *StatusLine) Draw(lines string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	const wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
	_, _ = fmt.Fprint(l.out, l.erase()+wrapOff+lines+wrapOn)
	l.drawn = strings.Count(lines, "\n")
}

func (l *StatusLine) erase() string {
	if l.drawn == 0 {
		return ""
	}
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", l.drawn)
}

// Log writes a line that stays.
func (l *StatusLine) Log(line string) {
	l.Clear()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	_, _ = fmt.Fprintln(l.out, line)
}

// Clear erases what Set and Draw have left on the terminal.
func (l *StatusLine) Clear() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.drawn > 0 {
		_, _ = fmt.Fprint(l.out, l.erase())
		l.drawn = 0
	}
	if l.width > 0 && l.last != "" {
		_, _ = fmt.Fprint(l.out, clearLine)
		l.last = ""
	}
}
