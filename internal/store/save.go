// Package store saves exports and backups in files, and finds the export of a shoot among them.
package store

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Target is where exports are saved: one file, or a folder with a file per shoot.
type Target struct {
	Path     string
	IsFolder bool
	// Extension, such as ".yaml", ends the names of the files in a folder.
	Extension string
	Overwrite bool
}

// IsFolder reports whether the path is a folder, or is written like one.
func IsFolder(path string) bool {
	return file.IsFolder(path) || (path != "" && os.IsPathSeparator(path[len(path)-1]))
}

// CreateFolder creates the target as a folder that only the user can read.
func (t *Target) CreateFolder() error { return os.MkdirAll(t.Path, 0o700) }

// Save writes a shoot's export, and returns the file's path. The error for a file that exists is an fs.ErrExist.
func (t *Target) Save(ctx context.Context, s *inspect.Snapshot, data []byte) (string, error) {
	path := t.Path
	if t.IsFolder {
		path = filepath.Join(path, FileName(cmp.Or(s.Namespace, s.ControlPlaneNamespace), s.Name)+t.Extension)
	}
	return path, WriteFile(ctx, path, data, t.Overwrite)
}
