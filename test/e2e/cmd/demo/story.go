package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/fixture"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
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

// start runs a shoot of six VMs.
func (d *demo) start(ctx context.Context, project, name string) (*landscape.RunningShoot, error) {
	fmt.Printf("\nCreating shoot %s with 6 VMs...\n", name)
	return d.StartShoot(ctx, landscape.ShootOptions{
		Project: project, Name: name, Pools: []gardencorev1beta1.Worker{landscape.Pool("web", 2, 6, 10)},
	})
}

// deletedVMs shows the deletions in the cloud's log, and expects that many.
func deletedVMs(s *landscape.RunningShoot, want int) step {
	return func(context.Context) error {
		deleted := s.Cloud.Log().Deleted()
		fmt.Printf("\n# The cloud's log has %d deleted VMs.\n%s", len(deleted), deleted)
		if len(deleted) != want {
			return fmt.Errorf("%d VMs should have been deleted", want)
		}
		return nil
	}
}

func resume(pause *gardenlet.Pause) step {
	return func(context.Context) error {
		pause.Resume()
		return nil
	}
}

func (d *demo) healthy(ctx context.Context) error {
	s, err := d.start(ctx, landscape.GuardedProject, "shop")
	if err != nil {
		return err
	}
	handedOver := s.Gardenlet.PauseBefore(gardenlet.WaitForWorker)
	return landscape.Steps(ctx,
		s.Backup, say("1. A healthy migration, with the webhook in the garden and in both seeds."),
		d.plugin(0, "get shop -n garden-prod"),
		d.plugin(0, "check shop -n garden-prod --to seed-b"),
		d.plugin(0, "export shop -n garden-prod --output-file shop.yaml"),
		say("The shoot is bound. Gardener's own code saves the state, and hands it to the Worker in seed-b."),
		s.Bind, handedOver.Reached,
		d.plugin(0, "diff shop -n garden-prod"),
		say("It restores the machines, and machine-controller-manager finds their VMs."), resume(handedOver), s.AwaitSucceeded,
		d.plugin(0, "verify --against shop.yaml --wait"),
		s.AwaitSettled, deletedVMs(s, 0),
	)
}

func duplicate(s *landscape.RunningShoot) step {
	return func(ctx context.Context) error { return s.WriteWorkerState(ctx, fixture.Foreign) }
}

func (d *demo) unguarded(ctx context.Context) error {
	s, err := d.start(ctx, landscape.OpenProject, "blog")
	if err != nil {
		return err
	}
	return landscape.Steps(ctx,
		say("2. Without the webhook. A provider extension has left state in the Worker."), duplicate(s),
		d.plugin(0, "export blog -n garden-dev --output-file blog.yaml"),
		say("The shoot is bound."), s.Migrate, say("Gardener has migrated it, and reports success."),
		deletedVMs(s, 6),
		d.plugin(1, "verify --against blog.yaml --wait"),
	)
}

// showDenial prints the Shoot's last error, which must be the webhook's.
func showDenial(s *landscape.RunningShoot) step {
	return func(ctx context.Context) error {
		if err := s.AwaitError(ctx, "denied the request"); err != nil {
			return err
		}
		shoot, err := s.Shoot(ctx)
		if err != nil {
			return err
		}
		fmt.Printf("\n%s\n", shoot.Status.LastErrors[0].Description)
		return nil
	}
}

func (d *demo) guarded(ctx context.Context) error {
	s, err := d.start(ctx, landscape.GuardedProject, "wiki")
	if err != nil {
		return err
	}
	if err := landscape.Steps(ctx,
		say("3. The same duplicate, with the webhook."), duplicate(s),
		d.plugin(0, "export wiki -n garden-prod --output-file wiki.yaml"),
		say("The shoot is bound, and gardenlet asks the Worker to migrate:"), s.Bind, showDenial(s),
	); err != nil {
		return err
	}
	// Holding the retry keeps the output the same from run to run.
	retry := s.Gardenlet.PauseBefore(gardenlet.BeginMigrate)
	return landscape.Steps(ctx,
		retry.Reached,
		d.plugin(0, "repair wiki -n garden-prod --apply"),
		say("gardenlet's next retry goes through."), resume(retry), s.AwaitSucceeded,
		d.plugin(0, "verify --against wiki.yaml --wait"),
		s.AwaitSettled, deletedVMs(s, 0),
	)
}
