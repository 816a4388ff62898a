package export_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/machinestate/machinestate/internal/cli/export"
	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestYAMLExportIsReadBack(t *testing.T) {
	w := fixture.NewShoot("dev", "shop", fixture.Size{Pools: 1, Zones: 2, PerZone: 100}, fixture.Now)
	for name, c := range map[string]struct {
		state  []byte
		isJSON bool
	}{
		"several chunks":      {w.State().Plain(), false},
		"a negative zero":     {[]byte(`{"a":-0}`), true},
		"a merge key":         {[]byte(`{"<<":{"a":1}}`), true},
		"an unsafe character": {[]byte(`{"a":"\u202e"}`), true},
		"too many values":     {[]byte(`{"a":"` + strings.Repeat(",", 4_000_000) + `"}`), true},
	} {
		s := w.Snapshot()
		text, err := export.Encode(output.YAML, s, inspect.Decode(inspect.SourceWorker, c.state), fixture.Now)
		if err != nil || (text[0] == '{') != c.isJSON {
			t.Fatalf("%s: got %.20q, %v", name, text, err)
		}
		files, err := file.ReadFiles([]string{file.Stdin}, false, bytes.NewReader(text))
		if err != nil || !apijson.Same(files.Exports()[0].State, c.state) {
			t.Errorf("%s: the state has changed: %v", name, err)
		}
	}
}
