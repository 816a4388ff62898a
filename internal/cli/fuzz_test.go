package cli_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/yaml"

	"github.com/machinestate/machinestate/internal/cli/check"
	"github.com/machinestate/machinestate/internal/cli/flags"
	"github.com/machinestate/machinestate/internal/cli/get"
	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/cli/repair"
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
	dump, err := os.ReadFile(filepath.Join(root, "internal", "source", "dump", "testdata", "dump-v1.yaml"))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(dump)
	var in bytes.Reader
	var out bytes.Buffer
	// cobra keeps every command that has a completion for ever, so each is made only once.
	g := &flags.Globals{Console: &output.Console{IOStreams: genericiooptions.IOStreams{In: &in, Out: &out, ErrOut: &out}}}
	root := &cobra.Command{}
	g.AddFlags(root)
	checkTo := check.NewCommand(g)
	verbs := []*cobra.Command{get.NewCommand(g), checkTo, repair.NewCommand(g)}
	root.AddCommand(verbs...)
	for _, verb := range verbs {
		verb.SetContext(context.Background())
		if err := verb.ParseFlags([]string{"-f", "-"}); err != nil {
			f.Fatal(err)
		}
	}
	if err := errors.Join(checkTo.Flags().Set("to", fixture.Destination), g.Parse()); err != nil {
		f.Fatal(err)
	}

	f.Fuzz(func(t *testing.T, data []byte) {
		for _, verb := range verbs {
			in.Reset(data)
			out.Reset()
			err := errors.Join(verb.RunE(verb, nil), g.Printer.Flush())
			hasControl := strings.ContainsFunc(out.String(), func(r rune) bool { return r != '\n' && unicode.IsControl(r) })
			if hasControl || (err == nil && out.Len() == 0) {
				t.Fatalf("%s printed nothing, or a control character: %q", verb.Name(), &out)
			}
		}
	})
}
