package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// WriteFile writes a file atomically, with mode 0600. If the file exists and overwrite is false, it returns fs.ErrExist.
// It leaves no file behind if it fails or ctx is canceled.
func WriteFile(ctx context.Context, path string, data []byte, overwrite bool) (err error) {
	defer func() {
		// Report the path that the caller gave, not that of the temporary file.
		var pathErr *fs.PathError
		var linkErr *os.LinkError
		if errors.As(err, &pathErr) {
			err = pathErr.Err
		} else if errors.As(err, &linkErr) {
			err = linkErr.Err
		}
		if err != nil {
			err = fmt.Errorf("writing %s: %w", path, err)
		}
	}()
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".machinestate-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()

	_, err = temp.Write(data)
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if !overwrite {
		// Unlike a rename, a link fails if the name is taken. Some file systems have no links.
		if err := os.Link(temp.Name(), path); err == nil || errors.Is(err, fs.ErrExist) {
			return err
		}
		if _, err := os.Lstat(path); err == nil {
			return fs.ErrExist
		}
	}
	return os.Rename(temp.Name(), path)
}

// FileName joins parts into a file name that is valid on every system and cannot point outside its directory.
// Different parts give different names.
func FileName(parts ...string) string {
	var name strings.Builder
	for i, part := range parts {
		if i > 0 {
			name.WriteByte('_')
		}
		for j, c := range []byte(part) {
			if 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || (j > 0 && (c == '-' || c == '.')) {
				name.WriteByte(c)
			} else {
				fmt.Fprintf(&name, "%%%02X", c)
			}
		}
	}
	return name.String()
}
