package command_test

import (
	"strings"
	"testing"

	"github.com/machinestate/machinestate/internal/command"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestCommands(t *testing.T) {
	w := fixture.New().JoinNodes()
	called := func(in words.Invocation) *inspect.Snapshot {
		s := w.Snapshot()
		s.Witnesses = []*inspect.Copy{w.Export().Copy()}
		s.Invocation = in
		return s
	}
	fromGarden := called(words.Invocation{
		Context: words.Flag("--context", "my garden"), Seeds: map[string][]string{"": {"--context", "host"}}, ShootFlags: []string{"--shoot-context", "shop"},
	})
	fromSeed := called(words.Invocation{Context: []string{"--context", "here"}, ContextIsSeed: true, SeedContext: "here"})
	fromFiles := called(words.Invocation{FromFiles: true, FileFlags: []string{"-f", "dump.yaml"}, Export: "shop.yaml"})

	for _, c := range []struct{ got, ending string }{
		{command.StopController(fromGarden, fixture.Source), "-n shoot--dev--shop --context host"},
		{command.StopController(fromGarden, fixture.Destination), "-n shoot--dev--shop --context seed-b"},
		{command.StopController(fromSeed, fixture.Source), "-n shoot--dev--shop --context here"},
		{command.OnSameInput(fromGarden, "get"), "get shop -n garden-dev --context 'my garden'"},
		{command.Check(fromGarden), "check shop -n garden-dev --context 'my garden' --shoot-context shop"},
		{command.InGarden(fromSeed, "check"), "check shop -n garden-dev --context GARDEN --seed-context seed-a=here"},
		{command.Check(fromFiles), "check shop -n garden-dev --against shop.yaml -f dump.yaml"},
		{command.Check(called(words.Invocation{Export: "/dev/fd/63"})), "check shop -n garden-dev"},
		{command.Plugin(fromFiles, "repair", "--apply"), "repair shop -n garden-dev --apply"},
	} {
		if !strings.HasSuffix(c.got, c.ending) {
			t.Errorf("%q does not end with %q", c.got, c.ending)
		}
	}
}
