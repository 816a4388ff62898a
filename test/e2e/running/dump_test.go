package running

import (
	"strings"
	"testing"

	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
)

// The shoot has real Nodes, and a state that a repair has confirmed from them.
func TestDumpAnswersAsTheClustersDidThroughARepair(t *testing.T) {
	t.Parallel()
	s := start(t, twoZones(landscape.OpenProject))
	before := expect.Export(t, s)
	expectSame := func(parts ...string) {
		t.Helper()
		answers, dump := expect.SameOnADump(t, land(), []string{s.Key.String()}, 0, before)
		for _, part := range parts {
			if !strings.Contains(answers+dump, part) {
				t.Fatalf("missing %q in:\n%s%s", part, answers, dump)
			}
		}
	}
	expectSame(`"verdict": "go"`, "all: true")

	s.Gardenlet.InterruptDeletion(s.Cloud.Machines()[1:3]...)
	pause := bindUntil(t, s, gardenlet.DeployAPIServer)
	expectSame(`"verdict": "stop"`, "input: nodes")
	pause = resumeUntil(t, s, pause, gardenlet.DeployMCM)
	expectSame(`"lost": 2`, "all: true")

	expect.Plugin(t, s, 0, "repair", "--from", "nodes", "--apply", "--backup-dir", t.TempDir())
	expectSame(`"verdict": "go"`, `"record": "shootstate"`, "edited: true")

	pause.Resume()
	do(t, s.AwaitSettled)
	expectSame(`"result": "ok"`)
}
