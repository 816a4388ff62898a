package diff

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/machinestate/machinestate/internal/cli/flags"
	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/store"
)

// runExternalDiff calls the program as kubectl diff does: with two folders that hold a file per object.
func runExternalDiff(ctx context.Context, c *output.Console, program string, comparison *Comparison) error {
	ctx, stop := flags.CancelOnInterrupt(ctx)
	defer stop()
	dir, err := os.MkdirTemp("", "machinestate-diff-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	folders := []string{filepath.Join(dir, "left"), filepath.Join(dir, "right")}
	if err := errors.Join(os.Mkdir(folders[0], 0o700), os.Mkdir(folders[1], 0o700)); err != nil {
		return err
	}
	for _, change := range comparison.Changes {
		left, right, err := texts(&change)
		if err != nil {
			return err
		}
		name := store.FileName(strings.ToLower(change.Kind), change.Name) + ".yaml"
		if err := errors.Join(os.WriteFile(filepath.Join(folders[0], name), left, 0o600),
			os.WriteFile(filepath.Join(folders[1], name), right, 0o600)); err != nil {
			return err
		}
	}

	args := append(strings.Fields(program), folders...)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...) //nolint:gosec // The user names the program.
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.In, c.Out, c.ErrOut
	// Like diff, the program exits with 1 for differences.
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != 1 {
		return fmt.Errorf("KUBECTL_EXTERNAL_DIFF %q: %w", program, err)
	}
	return nil
}
