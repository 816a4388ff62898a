package main

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/machinestate/machinestate/test/e2e/landscape"
)

// writeExamples dumps one shoot before its migration, and again during a restore that will lose machines.
func (d *demo) writeExamples(ctx context.Context, dir string) error {
	s, err := d.NewShoot(ctx, landscape.OpenProject, "shop")
	if err != nil {
		return err
	}
	save := func(name string, commands ...func() string) step {
		return func(ctx context.Context) error {
			var documents [][]byte
			for _, command := range commands {
				cmd := d.Kubectl(ctx, strings.Fields(command())...)
				cmd.Stderr = os.Stderr
				out, err := cmd.Output()
				if err != nil {
					return err
				}
				documents = append(documents, out)
			}
			return os.WriteFile(filepath.Join(dir, name), bytes.Join(documents, []byte("---\n")), 0o644)
		}
	}
	garden := func() string { return "get shoots,shootstates,seeds -n garden-dev -o yaml --show-managed-fields" }
	seed := func() string {
		return "get workers,machinedeployments,machinesets,machines -o yaml -n " + s.Namespace() + " --context " + s.Seed().Name
	}
	return landscape.Steps(ctx,
		s.Backup, save("healthy.yaml", garden, seed),
		save("export.yaml", func() string { return "machinestate export shop -n garden-dev" }),
		func(ctx context.Context) error { return s.WriteWorkerState(ctx, s.State().Older().Compressed()) },
		s.MigrateAndSave, s.HandOver, s.BeginRestore,
		func(ctx context.Context) error {
			if s.RestoreWorker(ctx) == nil {
				return errors.New("the first attempt of this restore succeeded, but should have failed")
			}
			return nil
		},
		save("duplicate.yaml", garden, seed),
	)
}
