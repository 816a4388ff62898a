package repair

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/machinestate/machinestate/internal/atomicfile"
	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// BackUp exports the plan's backups into dir. It returns their paths, and the command that undoes the
// edits, which is empty if they only add.
func BackUp(ctx context.Context, dir string, s *inspect.Snapshot, plan *Plan, now time.Time) (paths []string, undo string, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, "", err
	}
	var args []string
	for _, c := range plan.Backups {
		path, err := backUp(ctx, dir, s, c, now)
		if err != nil {
			return nil, "", fmt.Errorf("nothing was changed, because %s could not be backed up: %w", c.Source, err)
		}
		paths = append(paths, path)
		if slices.ContainsFunc(plan.Edits, func(e Edit) bool { return e.Before == c }) {
			args = append(args, "--undo", words.ShellQuote(path))
		}
	}
	if len(args) > 0 {
		undo = words.Command("repair", s.Namespace, s.Name, append(args, "--apply")...)
	}
	return paths, undo, nil
}

func backUp(ctx context.Context, dir string, s *inspect.Snapshot, c *inspect.Copy, now time.Time) (string, error) {
	export, err := inspect.NewExport(s, c, now)
	if err != nil {
		return "", err
	}
	data, err := json.MarshalIndent(export, "", "  ")
	if err != nil {
		return "", err
	}
	name := atomicfile.Name(s.Namespace, s.Name, string(c.Source), now.UTC().Format("20060102-150405"))
	for suffix, n := "", 2; ; suffix, n = "-"+strconv.Itoa(n), n+1 {
		path := filepath.Join(dir, name+suffix+".json")
		if err := atomicfile.Write(ctx, path, append(data, '\n'), false); !errors.Is(err, fs.ErrExist) {
			return path, err
		}
	}
}
