package main

import (
	"strings"
	"testing"

	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
)

func TestTheStoryAndTheSuggestions(t *testing.T) {
	l, err := landscape.Start(t.Context())
	expect.NoError(t, err)
	t.Cleanup(func() { expect.NoError(t, l.Stop()) })
	d := &demo{Landscape: l}
	expect.NoError(t, d.tellStory(t.Context()))

	expect.NoError(t, d.startPlayground(t.Context()))
	var output string
	for _, s := range suggestions {
		for _, command := range s.commands {
			code := 0
			if strings.Contains(command, " check ") {
				code = 1
			}
			output += expect.Paste(t, d.Landscape, command, code)
		}
	}
	expect.Text(t, output, "GUARDED: 3 guarded", "1 done", "error duplicate-state", "Repaired.")
}
