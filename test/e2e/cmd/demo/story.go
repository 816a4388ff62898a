package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
	"github.com/machinestate/machinestate/test/fixture"
)

type demo struct{ *landscape.Landscape }

type step = func(context.Context) error

// tellStory checks each step as it shows it.
func (d *demo) tellStory(ctx context.Context) error {
	return landscape.Steps(ctx, d.unguarded, d.guard, d.healthy, d.guarded, printHeading("To try it yourself, run: make demo STAY=1"))
}

func (d *demo) guard(ctx context.Context) error {
	fmt.Println("\nInstalling the webhook in the garden and in both seeds...")
	return d.GuardAll(ctx)
}

func printHeading(text string) step {
	return func(context.Context) error {
		fmt.Printf("\n# %s\n", text)
		return nil
	}
}

// runPlugin prints a plugin command, runs it, and checks its exit code and that it prints none of the unwanted texts.
func (d *demo) runPlugin(code int, line string, unwanted ...string) step {
	return func(ctx context.Context) error {
		fmt.Printf("\n$ kubectl machinestate %s\n", line)
		cmd := d.Kubectl(ctx, append([]string{"machinestate"}, strings.Fields(line)...)...)
		cmd.Dir = d.Dir
		var output strings.Builder
		cmd.Stdout = io.MultiWriter(os.Stdout, &output)
		cmd.Stderr = cmd.Stdout
		if err := cmd.Run(); cmd.ProcessState == nil {
			return fmt.Errorf("running %q: %w", line, err)
		}
		if got := cmd.ProcessState.ExitCode(); got != code {
			return fmt.Errorf("%q exited with %d, want %d", line, got, code)
		}
		for _, text := range unwanted {
			if strings.Contains(output.String(), text) {
				return fmt.Errorf("%q printed %q", line, text)
			}
		}
		return nil
	}
}

// startShoot starts a shoot with six VMs.
func (d *demo) startShoot(ctx context.Context, project, name string) (*landscape.RunningShoot, error) {
	fmt.Printf("\nCreating shoot %s with 6 VMs...\n", name)
	return d.StartShoot(ctx, landscape.ShootOptions{
		Project: project, Name: name, Pools: []gardencorev1beta1.Worker{landscape.Pool("web", 2, 6, 10)},
	})
}

// expectDeletedVMs prints the deletions in the cloud's log, and checks their number.
func expectDeletedVMs(s *landscape.RunningShoot, want int) step {
	return func(context.Context) error {
		deleted := s.Cloud.Log().Deleted()
		fmt.Printf("\n# The cloud's log has %d deleted VMs.\n%s", len(deleted), deleted)
		if len(deleted) != want {
			return fmt.Errorf("%d VMs were deleted, want %d", len(deleted), want)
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

func expectSelectorAndNoShootState(s *landscape.RunningShoot) step {
	return func(ctx context.Context) error {
		if _, err := s.ShootState(ctx); !apierrors.IsNotFound(err) {
			return errors.Join(errors.New("the shoot should have no ShootState"), err)
		}
		shoot, err := s.Shoot(ctx)
		if err == nil && shoot.Spec.SeedSelector == nil {
			return errors.New("the shoot has no seed selector")
		}
		return err
	}
}

func writeDuplicate(s *landscape.RunningShoot) step {
	return func(ctx context.Context) error { return s.WriteWorkerState(ctx, fixture.Foreign) }
}

func (d *demo) unguarded(ctx context.Context) error {
	s, err := d.startShoot(ctx, landscape.OpenProject, "blog")
	if err != nil {
		return err
	}
	return landscape.Steps(ctx,
		printHeading("1. Without the webhook. A provider extension has left state in the Worker."), writeDuplicate(s),
		d.runPlugin(1, "migrate blog -n garden-dev --to seed-b --apply"),
		d.runPlugin(0, "export blog -n garden-dev --output-file blog.yaml"),
		printHeading("Someone binds the shoot to seed-b by hand."), s.Migrate, printHeading("Gardener has migrated it, and reports success."),
		expectDeletedVMs(s, 6),
		d.runPlugin(1, "verify --against blog.yaml --wait"),
	)
}

func (d *demo) healthy(ctx context.Context) error {
	s, err := d.startShoot(ctx, landscape.GuardedProject, "shop")
	if err != nil {
		return err
	}
	return landscape.Steps(ctx,
		printHeading("2. A healthy migration."),
		printHeading("The shoot has a seed selector. It has no ShootState, because its seed takes no backups."), expectSelectorAndNoShootState(s),
		d.runPlugin(0, "migrate shop -n garden-prod --to seed-b"),
		d.runPlugin(0, "migrate shop -n garden-prod --to seed-b --apply", "STOP", "error:"),
		d.runPlugin(0, "get shop -n garden-prod"),
		s.AwaitSettled, expectDeletedVMs(s, 0),
	)
}

// showDenial prints the Shoot's last error, which must be the webhook's.
func showDenial(s *landscape.RunningShoot) step {
	return func(ctx context.Context) error {
		denial, err := s.AwaitErrorDescription(ctx, "denied the request")
		if err != nil {
			return err
		}
		fmt.Printf("\n%s\n", denial)
		return nil
	}
}

func (d *demo) guarded(ctx context.Context) error {
	s, err := d.startShoot(ctx, landscape.GuardedProject, "wiki")
	if err != nil {
		return err
	}
	if err := landscape.Steps(ctx,
		printHeading("3. The duplicate again, with the webhook."), writeDuplicate(s),
		d.runPlugin(0, "export wiki -n garden-prod --output-file wiki.yaml"),
		printHeading("The shoot is bound to seed-b by hand, and gardenlet asks the Worker to migrate:"), s.Bind, showDenial(s),
	); err != nil {
		return err
	}
	// Pausing the retry keeps the output the same from run to run.
	retry := s.Gardenlet.PauseBefore(gardenlet.BeginMigrate)
	return landscape.Steps(ctx,
		retry.Reached,
		d.runPlugin(0, "repair wiki -n garden-prod --apply"),
		printHeading("gardenlet's next retry succeeds."), resume(retry), s.AwaitSucceeded,
		d.runPlugin(0, "verify --against wiki.yaml --wait"),
		s.AwaitSettled, expectDeletedVMs(s, 0),
	)
}
