package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWrite(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	for _, step := range []struct {
		ctx       context.Context
		data      string
		overwrite bool
		err       error
		content   string
	}{
		{interrupted, "never", false, context.Canceled, ""},
		{t.Context(), "first", false, nil, "first"},
		{t.Context(), "second", false, fs.ErrExist, "first"},
		{interrupted, "third", true, context.Canceled, "first"},
		{t.Context(), "fourth", true, nil, "fourth"},
	} {
		err := WriteFile(step.ctx, path, []byte(step.data), step.overwrite)
		content, _ := os.ReadFile(path)
		entries, _ := os.ReadDir(dir)
		if !errors.Is(err, step.err) || string(content) != step.content || len(entries) != min(len(content), 1) {
			t.Fatalf("%s: got %v, with %q in %v", step.data, err, content, entries)
		}
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("got %v, %v", info, err)
	}
}

func TestNamesAreLocalAndDistinct(t *testing.T) {
	seen := map[string]bool{}
	for _, parts := range [][]string{{"..", ".."}, {"a/../../b"}, {`a\b`}, {"/etc"}, {"a", "b"}, {"a_b"}, {"a%5Fb"}, {"A"}, {"a"}, {"-rf"}, {"\x1b[2J"}} {
		name := FileName(parts...)
		if !filepath.IsLocal(name) || strings.ContainsAny(name, "/\\\x1b") || strings.ContainsAny(name[:1], ".-") || seen[strings.ToLower(name)] {
			t.Errorf("%q becomes %q", parts, name)
		}
		seen[strings.ToLower(name)] = true
	}
}
