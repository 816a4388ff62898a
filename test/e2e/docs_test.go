package e2e

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	"helm.sh/helm/v4/pkg/strvals"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

func shell(t *testing.T, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Env = land().Kubectl(t.Context()).Env
	cmd.Dir = t.TempDir()
	return execute(t, cmd, 0).all()
}

func awaitBinding(s *landscape.Shoot) func(context.Context) error {
	return func(ctx context.Context) error {
		return landscape.Await(ctx, func() error {
			if err := land().Garden.Client.Get(ctx, s.Key(), s.Shoot); err != nil {
				return err
			}
			if inspect.StageOf(s.Shoot) != inspect.StagePending {
				return errors.New("the shoot is not bound yet")
			}
			return nil
		})
	}
}

// migrateOnceBound waits until the shoot is bound, and then runs gardenlet's steps.
func migrateOnceBound(ctx context.Context, s *landscape.Shoot) error {
	return landscape.Steps(ctx, awaitBinding(s), s.BeginMigrate, s.MigrateWorker, s.SaveState, s.HandOver, s.RestoreAll)
}

// The runbook's commands of migrate need a guarded landscape, and are tested in the package unattended.
func TestRunbook(t *testing.T) {
	t.Parallel()
	shop, err := land().NewShoot(t.Context(), landscape.OpenProject, "shop")
	must(t, err)
	do(t, shop.Backup)
	contains(t, shell(t, expect.Blocks(t, land(), "inspect.md", "runbook")[0]), "GO: ")
	do(t, writeState(shop, fixture.Foreign))
	contains(t, shell(t, expect.Blocks(t, land(), "incident.md", "incident")[0]), "Repaired.")

	byHand := expect.Blocks(t, land(), "migrating.md", "runbook")[0]
	blog, err := land().NewShoot(t.Context(), landscape.OpenProject, "blog")
	must(t, err)
	// Without -e, only the script itself can keep a failed export from being followed by the binding.
	failing := exec.CommandContext(t.Context(), "sh", "-c", "touch blog.yaml\n"+byHand)
	failing.Env, failing.Dir = land().Kubectl(t.Context()).Env, t.TempDir()
	contains(t, execute(t, failing, 2).stderr, "blog.yaml exists")
	var gardenlet errgroup.Group
	gardenlet.Go(func() error { return migrateOnceBound(t.Context(), blog) })
	contains(t, shell(t, byHand), "OK: 12 kept.")
	must(t, gardenlet.Wait())
}

// The values of each helm command must render, and together they must install both roles completely, in mode enforce.
func TestHelmCommandsInTheDocs(t *testing.T) {
	t.Parallel()
	var kinds []string
	for line := range strings.Lines(strings.Join(expect.Blocks(t, land(), "protect.md", "helm"), "")) {
		_, set, _ := strings.Cut(strings.TrimSpace(line), "--set ")
		values, err := strvals.Parse(set)
		must(t, err)
		objects, err := land().Render("garden", values)
		must(t, err)
		if deployment := landscape.Find[appsv1.Deployment](objects, "Deployment"); deployment != nil {
			contains(t, strings.Join(deployment.Spec.Template.Spec.Containers[0].Args, " "), "--mode=enforce")
		}
		for _, object := range objects {
			if kind := object.GetKind(); kind == "Deployment" || kind == "ValidatingWebhookConfiguration" {
				kinds = append(kinds, object.GetName()+" "+kind)
			}
		}
	}
	slices.Sort(kinds)
	if len(kinds) != 4 || len(slices.Compact(kinds)) != 4 {
		t.Fatalf("want a Deployment and a configuration for each role: %v", kinds)
	}
}

// The command runs as a dry run, because other tests need these webhooks.
func TestEmergencyRemovalFindsTheWebhook(t *testing.T) {
	t.Parallel()
	contains(t, shell(t, strings.TrimSpace(expect.Blocks(t, land(), "incident.md", "removal")[0])+" --dry-run=server"), `"guard-prod-garden" deleted`)
}
