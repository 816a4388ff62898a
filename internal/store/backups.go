package store

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/machinestate/machinestate/internal/atomicfile"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// FindBackup returns the shoot's backup in dir that has the digest, or nil if none can be read.
func FindBackup(dir string, s *inspect.Snapshot, digest string) *inspect.Export {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), atomicfile.Name(s.Namespace, s.Name, string(inspect.SourceShootState))+"_") {
			continue
		}
		if backup, err := ReadExport(filepath.Join(dir, entry.Name()), nil); err == nil && backup.Digest == digest && backup.Of(s) {
			return backup
		}
	}
	return nil
}
