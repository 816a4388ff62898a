package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// rescueLabel takes the place of the source in the name of a rescue's export.
const rescueLabel = "rescue"

// BackUp exports a copy into a new file in dir, and returns the file's path.
func BackUp(ctx context.Context, dir string, s *inspect.Snapshot, c *inspect.Copy, now time.Time) (string, error) {
	export, err := inspect.NewExport(s, c, now)
	if err != nil {
		return "", err
	}
	return saveNew(ctx, dir, string(c.Source), export)
}

// SaveRescue writes the export of a rescue into a new file in dir, and returns the file's path.
func SaveRescue(ctx context.Context, dir string, export *inspect.Export) (string, error) {
	return saveNew(ctx, dir, rescueLabel, export)
}

func saveNew(ctx context.Context, dir, label string, export *inspect.Export) (string, error) {
	data, err := json.MarshalIndent(export, "", "  ")
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	base := filepath.Join(dir, FileName(export.Shoot.Namespace, export.Shoot.Name, label, export.Time.Format("20060102-150405")))
	path := base + ".json"
	for n := 2; ; n++ {
		if err := WriteFile(ctx, path, append(data, '\n'), false); !errors.Is(err, fs.ErrExist) {
			return path, err
		}
		path = fmt.Sprintf("%s-%d.json", base, n)
	}
}

// saved yields the shoot's files in dir that have the label and can be read, by their paths.
func saved(dir, label string, s *inspect.Snapshot) iter.Seq2[string, *inspect.Export] {
	return func(yield func(string, *inspect.Export) bool) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), FileName(s.Namespace, s.Name, label)+"_") {
				continue
			}
			path := filepath.Join(dir, entry.Name())
			if export, err := ReadExport(path, nil); err == nil && export.Of(s) && !yield(path, export) {
				return
			}
		}
	}
}

// FindBackup returns the shoot's backup in dir that has the digest, or nil if none can be read.
func FindBackup(dir string, s *inspect.Snapshot, digest string) *inspect.Export {
	for _, backup := range saved(dir, string(inspect.SourceShootState), s) {
		if backup.Digest == digest {
			return backup
		}
	}
	return nil
}

// FindRescue returns the latest export of a rescue since the shoot was last bound, or nil.
func FindRescue(dir string, s *inspect.Snapshot) (latest *inspect.Export, path string) {
	// Within one second, a later one lists more.
	size := func(e *inspect.Export) int { return len(e.Recreated) + len(e.LeftOut) }
	for name, export := range saved(dir, rescueLabel, s) {
		isLater := latest == nil || cmp.Or(export.Time.Compare(latest.Time), cmp.Compare(size(export), size(latest))) > 0
		if isLater && export.Recreated != nil && export.Complete != nil && !export.Time.Before(s.BoundAt()) {
			latest, path = export, name
		}
	}
	return latest, path
}
