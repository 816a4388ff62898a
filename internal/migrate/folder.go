package migrate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Folder is the folder of a migration. It has an export per shoot, a record per shoot in a subfolder, the journal
// and the report.
type Folder struct{ Path string }

func (f Folder) recordsPath() string { return filepath.Join(f.Path, "records") }

// BackupsPath is where the repairs of a run keep their backups.
func (f Folder) BackupsPath() string { return filepath.Join(f.Path, "backups") }

// isNew reports whether the folder knows no shoot. One that cannot be read is not new.
func (f Folder) isNew() bool {
	records, recordsErr := f.Records()
	j, journalErr := f.readJournal()
	return recordsErr == nil && journalErr == nil &&
		len(records)+len(j.history.shoots)+len(f.ExportedShoots())+len(f.reportedItems()) == 0
}

// reportedItems returns the shoots of the last report. In a folder from before the journal, nothing else names those that
// were not bound.
func (f Folder) reportedItems() []Item {
	var report Report
	data, _ := os.ReadFile(f.ReportPath(".json"))
	if json.Unmarshal(data, &report) != nil || report.Kind != ReportKind || !report.Applied {
		return nil
	}
	return report.Items
}

// ExportPath is where export --output-file would write the shoot into this folder.
func (f Folder) ExportPath(shoot source.Key) string {
	return filepath.Join(f.Path, store.FileName(shoot.Namespace, shoot.Name)+".yaml")
}

// ExportedShoots returns the shoots that the folder's files are named after.
func (f Folder) ExportedShoots() (shoots []source.Key) {
	entries, _ := os.ReadDir(f.Path)
	for _, entry := range entries {
		namespace, name, _ := strings.Cut(strings.TrimSuffix(entry.Name(), ".yaml"), "_")
		key := source.Key{Namespace: namespace, Name: name}
		if namespace != "" && name != "" && filepath.Base(f.ExportPath(key)) == entry.Name() {
			shoots = append(shoots, key)
		}
	}
	return shoots
}

// Lock creates the folder, and takes it for this process. The system releases the lock if the process is killed.
func (f Folder) Lock() (unlock func(), err error) {
	if err := os.MkdirAll(f.recordsPath(), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(f.Path, ".lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", f.Path, err)
	}
	if !locked {
		return nil, fmt.Errorf("another migrate is running on %s: to see how far it is, leave out --apply", f.Path)
	}
	return func() { _ = lock.Unlock() }, nil
}

// Records reads all records. A folder that does not exist has none.
func (f Folder) Records() (map[source.Key]*Record, error) {
	entries, err := os.ReadDir(f.recordsPath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	records := map[source.Key]*Record{}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(f.recordsPath(), entry.Name())
		record, err := readRecord(path)
		if err != nil {
			return nil, fmt.Errorf("the record %s cannot be read, so it is not known whether its shoot was bound: %w", path, err)
		}
		records[source.Key{Namespace: record.Shoot.Namespace, Name: record.Shoot.Name}] = record
	}
	return records, nil
}

func readRecord(path string) (*Record, error) {
	data, err := os.ReadFile(path) //nolint:gosec // The user names the folder.
	if err != nil {
		return nil, err
	}
	record := &Record{}
	if err := json.Unmarshal(data, record); err != nil {
		return nil, err
	}
	if record.APIVersion != inspect.ExportAPIVersion || record.Kind != RecordKind || record.Shoot.Name == "" {
		return nil, fmt.Errorf("it is not a %s of version %s", RecordKind, inspect.ExportAPIVersion)
	}
	return record, nil
}

// SaveRecord writes a shoot's record.
func (f Folder) SaveRecord(ctx context.Context, record *Record) error {
	data, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	path := filepath.Join(f.recordsPath(), store.FileName(record.Shoot.Namespace, record.Shoot.Name)+".json")
	return store.WriteFile(ctx, path, append(data, '\n'), true)
}

// SetExportAside renames a shoot's export, if there is one, so that it is kept but no longer read.
func (f Folder) SetExportAside(shoot source.Key) error {
	path := f.ExportPath(shoot)
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return os.Rename(path, path+".bak")
	}
	return nil
}

// SaveExport writes a shoot's export, and reads it back.
func (f Folder) SaveExport(ctx context.Context, shoot source.Key, data []byte) (*inspect.Export, error) {
	if err := store.WriteFile(ctx, f.ExportPath(shoot), data, true); err != nil {
		return nil, err
	}
	return f.ReadExport(shoot)
}

// ReadExport reads a shoot's export.
func (f Folder) ReadExport(shoot source.Key) (*inspect.Export, error) {
	return store.ReadExport(f.ExportPath(shoot), nil)
}

// ReportPath is where the report in the format with that extension goes.
func (f Folder) ReportPath(extension string) string { return filepath.Join(f.Path, "report"+extension) }
