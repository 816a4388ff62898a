package unattended

import (
	"testing"

	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestRunbook(t *testing.T) {
	t.Parallel()
	start(t, shoot("shop", 1, ""), shoot("blog", 1, "1"), shoot("wiki", 1, "2"))
	// This seed is out of reach, so it is not chosen.
	must(t, land().AddSeed(t.Context(), fixture.NewSeed("seed-c")))
	for _, script := range expect.Blocks(t, land(), "migrating.md", "migrate") {
		expect.Text(t, expect.Paste(t, land(), script, 0), "webhook\n", "OK: 1 done.")
	}
}
