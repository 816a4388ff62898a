package store

import (
	"fmt"
	"io"
	"slices"

	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Exports are the exports in a file or a folder.
type Exports struct {
	Path string
	All  []*file.ExportFile
	// Skipped has a warning for each file of the folder that was not read.
	Skipped []string

	byName map[string][]*file.ExportFile
}

// ReadExports reads a file, a folder or standard input.
func ReadExports(path string, recursive bool, stdin io.Reader) (*Exports, error) {
	files, err := file.ReadFiles([]string{path}, recursive, stdin)
	if err != nil {
		return nil, err
	}
	if files.HasDump() && len(files.Exports()) == 0 {
		return nil, fmt.Errorf("%s holds a dump, which leaves out parts of each Machine and cannot take the place of an export: "+
			"to judge it, pass it with -f", path)
	}
	exports := &Exports{Path: path, All: files.Exports(), Skipped: files.Skipped, byName: map[string][]*file.ExportFile{}}
	for _, e := range exports.All {
		exports.byName[e.Shoot.Name] = append(exports.byName[e.Shoot.Name], e)
	}
	return exports, nil
}

// ReadExport reads a file that must hold exactly one export.
func ReadExport(path string, stdin io.Reader) (*inspect.Export, error) {
	exports, err := ReadExports(path, false, stdin)
	if err != nil {
		return nil, err
	}
	if n := len(exports.All); n != 1 {
		return nil, fmt.Errorf("%s holds %s, not one: make one from kubectl's output with 'kubectl machinestate export -f'",
			path, words.Count(n, "export"))
	}
	return exports.All[0].Export, nil
}

// Of returns the exports of a shoot.
func (e *Exports) Of(s *inspect.Snapshot) []*file.ExportFile {
	return slices.DeleteFunc(slices.Clone(e.byName[s.Name]), func(file *file.ExportFile) bool { return !file.Of(s) })
}

// For returns the one export that is meant for a shoot. The only export is returned whatever its shoot, so that
// the caller can say whose it is.
func (e *Exports) For(s *inspect.Snapshot) (*file.ExportFile, error) {
	files := e.All
	if len(files) > 1 {
		files = e.Of(s)
	}
	if len(files) != 1 {
		return nil, fmt.Errorf("%s holds %s of %s, not one: make one from kubectl's output with 'kubectl machinestate export -f'",
			e.Path, words.Count(len(files), "export"), s.ID())
	}
	return files[0], nil
}

// SourceSeed returns the seed that a shoot was on when it was exported, or "".
func (e *Exports) SourceSeed(s *inspect.Snapshot) string {
	if files := e.Of(s); len(files) > 0 {
		return files[0].Shoot.Seed
	}
	return ""
}

// Copies returns what the exports of a shoot hold.
func (e *Exports) Copies(s *inspect.Snapshot) (copies []*inspect.Copy) {
	for _, file := range e.Of(s) {
		copies = append(copies, file.Copy())
	}
	return copies
}

// TwoExportsError is for a shoot that must have one export.
func TwoExportsError(first, second *file.ExportFile, shoot string) error {
	return fmt.Errorf("%s and %s are both exports of %s: pass one of them", first.Path, second.Path, shoot)
}
