package export_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/machinestate/machinestate/internal/cli/export"
	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestExportWritesTheBackupOfAnUnreadSeedOnlyIfNamed(t *testing.T) {
	for name, breakSeed := range map[string]func(*fakeapi.Landscape){
		"forbidden":  func(l *fakeapi.Landscape) { l.Source.Forbid("machines") },
		"wrong seed": func(l *fakeapi.Landscape) { l.SetContext(fixture.Source, l.Destination) },
	} {
		t.Run(name, func(t *testing.T) {
			l := fakeapi.New(t, fixture.New().SetSaved(fixture.New().State().Older().Compressed()))
			breakSeed(l)
			path := filepath.Join(t.TempDir(), "shop.json")
			save := func(from inspect.Source) error {
				result, err := export.Run(t.Context(), l.Env(t, kube.AccessOptions{}), export.Options{
					Selection: source.Selection{Name: "shop"}, From: from, Target: &store.Target{Path: path},
					Encode: func(s *inspect.Snapshot, c *inspect.Copy, now time.Time) ([]byte, error) {
						return export.Encode(output.JSON, s, c, now)
					},
				})
				if err != nil {
					t.Fatal(err)
				}
				return errors.Join(result.Errors...)
			}

			if err := save(""); err == nil || !strings.Contains(err.Error(), "pass --from shootstate") {
				t.Errorf("got %v", err)
			}
			if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
				t.Fatalf("the file was written: %v", err)
			}
			if err := save(inspect.SourceShootState); err != nil {
				t.Fatal(err)
			}
			if written, err := store.ReadExport(path, nil); err != nil || len(written.Copy().State.Machines) != 8 {
				t.Errorf("the backup was not written: %v", err)
			}
		})
	}
}

func TestExportRefusesASeedWhoseClustersCannotBeRead(t *testing.T) {
	l := fakeapi.New(t, fixture.New())
	l.Source.Forbid("clusters")
	result, err := export.Run(t.Context(), l.Env(t, kube.AccessOptions{}), export.Options{Selection: source.Selection{Name: "shop"}})
	if err != nil || len(result.Exports) > 0 || !kube.IsPermissionDenied(errors.Join(result.Errors...)) {
		t.Errorf("got %+v, %v", result, err)
	}
}
