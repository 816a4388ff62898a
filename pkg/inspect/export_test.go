package inspect_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestEditedExportIsRefused(t *testing.T) {
	w := fixture.New()
	w.Sets = w.Sets[1:]
	export := string(fixture.JSON(w.Export()))
	if _, err := inspect.ParseExport([]byte(export)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ old, edited, cause string }{
		{`"replicas":3`, `"replicas":2`, "digest"},
		{`"name":"shop"`, `"name":"blog"`, "digest"},
		{`"leftOut":[{"name":"`, `"leftOut":[{"name":"x`, "digest"},
		{`cloud/v1"`, `cloud/v2"`, "version"},
		{`"objects"`, `"OBJECTS"`, "format"},
		{`"state":`, `"stat":`, "truncated"},
	} {
		if _, err := inspect.ParseExport([]byte(strings.Replace(export, c.old, c.edited, 1))); !strings.Contains(fmt.Sprint(err), c.cause) {
			t.Errorf("%s: got %v", c.edited, err)
		}
	}
}

func TestLiveKeepsUnknownFields(t *testing.T) {
	w := fixture.New()
	objects := &inspect.Objects{Deployments: w.Deployments}
	machine := bytes.Replace(fixture.JSON(w.Machines[0]), []byte(`"providerID"`), []byte(`"future":1,"providerID"`), 1)
	if err := errors.Join(objects.Add(inspect.KindMachineSet, fixture.JSON(w.Sets[0])), objects.Add(inspect.KindMachine, machine)); err != nil {
		t.Fatal(err)
	}
	if plain := string(objects.Copy().State.Plain()); !strings.Contains(plain, `"future":1`) || strings.Contains(plain, "Running") || strings.Contains(plain, "ownerReferences") {
		t.Fatalf("want the unknown field, and neither status nor owners: %s", plain)
	}
}

// Never regenerate the files in testdata: users have stored exports and backups like them.
func TestStoredExportsStillOpen(t *testing.T) {
	for file, want := range map[string]string{
		"v1-live.json":    "live objects: 1 machine, 1 left out",
		"v1-foreign.json": "worker foreign: JSON that is not machine state, 0 left out",
	} {
		data, err := os.ReadFile(filepath.Join("testdata", file))
		if err != nil {
			t.Fatal(err)
		}
		export, err := inspect.ParseExport(data)
		if err != nil {
			t.Fatal(err)
		}
		c := export.Copy()
		if got := fmt.Sprintf("%s %s: %s, %d left out", c.Source, c.Format, c.Describe(), len(c.LeftOut)); got != want || !apijson.Same(fixture.JSON(export), data) {
			t.Errorf("%s: got %q, or a field was lost", file, got)
		}
	}
}
