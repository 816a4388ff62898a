package advice_test

import (
	"strings"
	"testing"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestCommands(t *testing.T) {
	s := fixture.New().JoinNodes().Snapshot()
	called := func(in advice.Invocation) advice.Advisor { return in.For(s) }
	fromGarden := called(advice.Invocation{
		Context: words.Flag("--context", "my garden"), Seeds: map[string][]string{"": {"--context", "host"}}, ShootFlags: []string{"--shoot-context", "shop"},
	})
	fromSeed := called(advice.Invocation{Context: []string{"--context", "here"}, ContextIsSeed: true, SeedContext: "here"})
	fromFiles := called(advice.Invocation{FromFiles: true, FileFlags: []string{"-f", "dump.yaml"}, NamedExport: "shop.yaml"})

	for _, c := range []struct{ got, ending string }{
		{fromGarden.StopController(fixture.Source), "-n shoot--dev--shop --context host"},
		{fromGarden.StopController(fixture.Destination), "-n shoot--dev--shop --context seed-b"},
		{fromSeed.StopController(fixture.Source), "-n shoot--dev--shop --context here"},
		{fromGarden.OnSameInput("get"), "get shop -n garden-dev --context 'my garden'"},
		{fromGarden.Check(), "check shop -n garden-dev --context 'my garden' --shoot-context shop"},
		{fromSeed.InGarden("check"), "check shop -n garden-dev --context GARDEN --seed-context seed-a=here"},
		{fromFiles.Check(), "check shop -n garden-dev --against shop.yaml -f dump.yaml"},
		{called(advice.Invocation{NamedExport: "/dev/fd/63"}).Check(), "check shop -n garden-dev"},
		{called(advice.Invocation{ExportInFiles: "my shop.yaml"}).Repair(inspect.SourceExport), "--from-export 'my shop.yaml' --apply"},
		{fromFiles.Repair(""), "repair shop -n garden-dev --apply"},
	} {
		if !strings.HasSuffix(c.got, c.ending) {
			t.Errorf("%q does not end with %q", c.got, c.ending)
		}
	}
}
