package output

import (
	"bytes"
	"strings"
	"testing"
)

func TestDrawnLinesReplaceThemselves(t *testing.T) {
	var terminal bytes.Buffer
	status := StatusLine{out: &terminal, width: 80}
	status.Draw(strings.Repeat("a row\n", 10))
	status.Draw("one line\n")
	status.Clear()
	status.Clear()
	if got := terminal.String(); strings.Count(got, "\x1b[10A") != 1 || strings.Count(got, "\x1b[1A") != 1 {
		t.Errorf("got %q", got)
	}
}
