package cli_test

import (
	"bytes"
	"strings"
	"testing"
	"unicode"

	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/yaml"

	"github.com/machinestate/machinestate/internal/cli"
	"github.com/machinestate/machinestate/test/fixture"
)

// Any input that is accepted can be checked, repaired and printed.
func FuzzFiles(f *testing.F) {
	w := fixture.NewShoot("a", "b", fixture.Size{Pools: 1, Zones: 1, PerZone: 1}, fixture.Now).Save()
	for _, item := range w.Items() {
		f.Add([]byte(item))
	}
	w.SetWorkerState(w.State().Plain())
	asYAML, err := yaml.JSONToYAML(w.Dump())
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range [][]byte{w.Dump(), asYAML, fixture.JSON(w.Export()), w.State().Plain(), w.HandOver().Restore().Dump()} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, args := range [][]string{{"get"}, {"check", "--to", fixture.Destination}, {"repair"}} {
			var out bytes.Buffer
			cli.Run(t.Context(), append(args, "-f", "-"), genericiooptions.IOStreams{In: bytes.NewReader(data), Out: &out, ErrOut: &out})
			if out.Len() == 0 || strings.ContainsFunc(out.String(), func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
				t.Fatalf("%s printed nothing, or a control character: %q", args[0], &out)
			}
		}
	})
}
