package file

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

// In a folder, the files with these extensions are read. One that is not named as YAML or JSON may hold any text.
var (
	dataExtensions = []string{".yaml", ".yml", ".json", ".jsonl", ".ndjson"}
	textExtensions = []string{"", ".txt"}
)

// JournalName is the journal in the folder of migrate. It holds no object, and a kill can cut its last line off.
const JournalName = "journal.jsonl"

// ExpandPaths splits the values of -f at commas and expands patterns, as kubectl does. A name that exists, and a
// pattern without a match, stay as they are.
func ExpandPaths(values []string) (paths []string) {
	for _, value := range values {
		parts := []string{value}
		if _, err := os.Lstat(value); err != nil {
			parts = strings.Split(value, ",")
		}
		for _, part := range parts {
			matches, _ := filepath.Glob(part)
			if _, err := os.Lstat(part); err == nil || len(matches) == 0 {
				matches = []string{part}
			}
			paths = append(paths, matches...)
		}
	}
	return paths
}

// reader adds the content of files to an input.
type reader struct {
	*input
	recursive bool
	stdin     io.Reader

	seen        map[objectKey]seenObject
	seenDumps   [][]byte
	objectCount int
	// skipped has the warning for each of skippedPaths.
	skipped, skippedPaths []string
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
	case path == "":
		return errors.New("the name of a file is empty")
	case path == Stdin:
		err = r.readStream(displayName(path), r.stdin)
	case IsFolder(path):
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

// IsFolder reports whether the path is a folder, or a link to one.
func IsFolder(path string) bool {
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
		extension := strings.ToLower(filepath.Ext(child))
		mayBeText := slices.Contains(textExtensions, extension)
		wanted := mayBeText || slices.Contains(dataExtensions, extension)
		if IsFolder(child) {
			// A link to a folder is not followed.
			wanted, mayBeText = r.recursive && entry.IsDir(), false
		}
		if !wanted || strings.HasPrefix(entry.Name(), ".") || entry.Name() == JournalName {
			continue
		}
		err := r.readPath(child)
		if mayBeText && errors.As(err, &notDataError{}) {
			r.skipped = append(r.skipped, "skipped "+err.Error())
			r.skippedPaths = append(r.skippedPaths, child)
		} else if err != nil {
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
	documents, err := ReadDocuments(stream)
	if err != nil {
		return err
	}
	return r.addDocuments(path, documents)
}
