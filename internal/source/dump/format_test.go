package dump_test

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/yaml"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/dump"
	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/fixture"
)

// version1 was written by the first release that had dump. Never change it: every later release must read it.
const version1 = "testdata/dump-v1.yaml"

func readVersion1(t *testing.T) []byte {
	t.Helper()
	data, err := os.ReadFile(version1)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestVersion1GivesItsVerdictHoweverItWasSaved(t *testing.T) {
	asYAML := readVersion1(t)
	asJSON, err := yaml.YAMLToJSON(asYAML)
	if err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string][]byte{
		"as written": asYAML, "as JSON": asJSON, "on Windows": append([]byte("\ufeff"), bytes.ReplaceAll(asYAML, []byte("\n"), []byte("\r\n"))...),
	} {
		files, err := file.ReadFiles([]string{file.Stdin}, false, bytes.NewReader(data))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		shoots, err := files.Snapshots(t.Context(), source.CheckQuery(source.Query{}, false, false))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		s := shoots[0]
		report := validate.Check(s, validate.Options{Now: files.Time()})
		if !files.Time().Equal(fixture.Now) || report.Verdict != validate.Stop || report.Machines.Lost != 1 || report.Size.ShootState != 1966 ||
			!slices.Equal(report.Failed, []string{validate.ControllerRunning, validate.DuplicateState}) {
			t.Errorf("%s: at %v, got %s", name, files.Time(), fixture.JSON(report))
		}
		if len(s.Nodes) != 3 || len(s.SafetyCopy().State.Machines) != 3 || s.Copy(inspect.SourceShootStateWorker).Format != inspect.FormatForeign ||
			!slices.Equal(s.ControllersElsewhere, []string{fixture.Source}) || !apierrors.IsForbidden(s.Gap(inspect.InputPersisted).Err) {
			t.Errorf("%s: got %+v", name, s)
		}
	}
}

func TestNoFieldOfVersion1IsIgnored(t *testing.T) {
	data, err := yaml.YAMLToJSON(readVersion1(t))
	if err != nil {
		t.Fatal(err)
	}
	d, err := dump.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	if again := fixture.JSON(d); !apijson.Same(again, data) {
		t.Errorf("read:\n%s\nof:\n%s", again, data)
	}
}

func TestDumpThatIsCutAfterAnyLineIsRefused(t *testing.T) {
	lines := slices.Collect(strings.Lines(string(readVersion1(t))))
	for n := range lines {
		if _, err := file.ReadFiles([]string{file.Stdin}, false, strings.NewReader(strings.Join(lines[:n], ""))); err == nil {
			t.Errorf("the first %d lines pass for a dump", n)
		}
	}
}

func TestInputThatWasCutOutIsUnreadAndNotAbsent(t *testing.T) {
	s, err := (&dump.Shoot{Name: "shop", Absent: []inspect.Input{inspect.InputWorker}}).Decode()
	if err != nil || s.Gap(inspect.InputWorker) != nil || s.Gap(inspect.InputShootState) == nil {
		t.Errorf("got %+v, %v", s, err)
	}
}
