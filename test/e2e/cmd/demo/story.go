package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/test/e2e/landscape"
)

type demo struct{ *landscape.Landscape }

type step = func(context.Context) error

func say(text string) step {
	return func(context.Context) error {
		fmt.Printf("\n# %s\n", text)
		return nil
	}
}

// plugin shows a command and its output, and expects that exit code.
func (d *demo) plugin(code int, line string) step {
	return func(ctx context.Context) error {
		fmt.Printf("\n$ kubectl machinestate %s\n", line)
		cmd := d.Kubectl(ctx, append([]string{"machinestate"}, strings.Fields(line)...)...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = d.Dir, os.Stdout, os.Stdout
		if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
			return fmt.Errorf("%s should exit with %d: %w", line, code, cmp.Or(err, errors.New("it has succeeded")))
		}
		return nil
	}
}

func (d *demo) healthy(ctx context.Context) error {
	s, err := d.NewShoot(ctx, landscape.GuardedProject, "shop")
	if err != nil {
		return err
	}
	return landscape.Steps(ctx,
		s.Backup, say("1. A healthy migration, with the webhook in the garden and in both seeds."),
		d.plugin(0, "get shop -n garden-prod"),
		d.plugin(0, "check shop -n garden-prod --to seed-b"),
		d.plugin(0, "export shop -n garden-prod --output-file shop.yaml"),
		say("Gardener's own code saves the state, and hands it to the Worker in seed-b."),
		s.MigrateAndSave, s.HandOver, s.BeginRestore, s.RestoreWorker,
		d.plugin(0, "diff shop -n garden-prod"),
		say("It restores the machines."), s.RestoreMachines, s.FinishRestore,
		d.plugin(0, "diff shop.yaml live"),
	)
}

func duplicate(s *landscape.Shoot) step {
	return func(ctx context.Context) error { return s.WriteWorkerState(ctx, s.State().Plain()) }
}

func (d *demo) unguarded(ctx context.Context) error {
	s, err := d.NewShoot(ctx, landscape.OpenProject, "blog")
	if err != nil {
		return err
	}
	return landscape.Steps(ctx,
		say("2. Without the webhook. A provider extension has left state in the Worker."), duplicate(s),
		d.plugin(0, "export blog -n garden-dev --output-file blog.yaml"),
		s.MigrateAndRestore, say("Gardener has migrated the shoot, and reports success."),
		d.plugin(1, "verify --against blog.yaml"),
	)
}

func (d *demo) guarded(ctx context.Context) error {
	s, err := d.NewShoot(ctx, landscape.GuardedProject, "wiki")
	if err != nil {
		return err
	}
	return landscape.Steps(ctx,
		say("3. The same duplicate, with the webhook."), duplicate(s),
		d.plugin(0, "export wiki -n garden-prod --output-file wiki.yaml"),
		s.Bind, s.BeginMigrate, say("gardenlet asks the Worker to migrate:"),
		func(ctx context.Context) error {
			denial := s.MigrateWorker(ctx)
			if !apierrors.IsForbidden(denial) {
				return fmt.Errorf("the webhook should have denied this: %w", cmp.Or(denial, errors.New("it was allowed")))
			}
			fmt.Printf("\n%v\n", denial)
			return nil
		},
		d.plugin(0, "repair wiki -n garden-prod --apply"),
		say("gardenlet's next retry goes through."), s.MigrateWorker, s.SaveState, s.HandOver, s.RestoreAll,
		d.plugin(0, "verify --against wiki.yaml"),
	)
}
