package dump

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// extensions are those of the files that are read in a folder.
var extensions = []string{"", ".yaml", ".yml", ".json", ".jsonl", ".ndjson", ".txt"}

// reader adds the content of files to an input.
type reader struct {
	*input
	recursive bool
	stdin     io.Reader

	seen        map[objectKey]seenObject
	objectCount int
}

func displayName(path string) string {
	if path == Stdin {
		return "standard input"
	}
	return path
}

func (r *reader) readPath(path string) error {
	var err error
	switch {
	case path == Stdin:
		err = r.readStream(displayName(path), r.stdin)
	case isFolder(path):
		return r.readFolder(path)
	default:
		err = r.readFile(path)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return fmt.Errorf("%s: %w", displayName(path), err)
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (r *reader) readFolder(path string) error {
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		child := filepath.Join(path, entry.Name())
		wanted := slices.Contains(extensions, strings.ToLower(filepath.Ext(child)))
		if isFolder(child) {
			// A link to a folder is not followed.
			wanted = r.recursive && entry.IsDir()
		}
		if !wanted || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if err := r.readPath(child); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readFile(path string) error {
	file, err := os.Open(path) //nolint:gosec // The user names the input.
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > MaxFileBytes {
		return errFileTooLarge
	}
	return r.readStream(path, file)
}

func (r *reader) readStream(path string, stream io.Reader) error {
	text, err := readText(stream)
	if err != nil {
		return err
	}
	documents, err := parseDocuments(stripFence(text))
	if err != nil {
		return err
	}
	return r.addDocuments(path, documents)
}
