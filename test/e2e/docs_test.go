package e2e

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	"helm.sh/helm/v4/pkg/strvals"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// blocks returns the sh blocks of a page that follow that comment.
func blocks(t *testing.T, page, comment string) (scripts []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(land().Root, "docs", page))
	must(t, err)
	for _, match := range regexp.MustCompile("(?s)<!-- "+comment+" -->\n```sh\n(.*?)```").FindAllSubmatch(text, -1) {
		scripts = append(scripts, string(match[1]))
	}
	if len(scripts) == 0 {
		t.Fatalf("%s has no %s block", page, comment)
	}
	return scripts
}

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

func TestRunbook(t *testing.T) {
	t.Parallel()
	shop, err := land().NewShoot(t.Context(), landscape.OpenProject, "shop")
	must(t, err)
	do(t, shop.Backup)
	contains(t, shell(t, blocks(t, "formats.md", "runbook")[0]), "GO: ")
	do(t, writeState(shop, fixture.Foreign))
	contains(t, shell(t, blocks(t, "migrating.md", "incident")[0]), "Repaired.")

	migrateDuring := func(script, want string, shoots ...*landscape.Shoot) {
		var gardenlet errgroup.Group
		for _, s := range shoots {
			gardenlet.Go(func() error { return migrateOnceBound(t.Context(), s) })
		}
		contains(t, shell(t, script), want)
		must(t, gardenlet.Wait())
	}
	runbook := blocks(t, "migrating.md", "runbook")
	migrateDuring(runbook[0], "OK: 1 done.", shop)

	var wave []*landscape.Shoot
	for range 2 {
		w := newWorld(landscape.GuardedProject)
		w.Shoot.Labels = map[string]string{"wave": "1"}
		wave = append(wave, create(t, w))
	}
	// This seed is out of reach, so it is not chosen.
	must(t, land().AddSeed(t.Context(), fixture.NewSeed("seed-c")))
	migrateDuring(runbook[1], "OK: 2 done.", wave...)

	blog, err := land().NewShoot(t.Context(), landscape.OpenProject, "blog")
	must(t, err)
	// Without -e, only the script itself can keep a failed export from being followed by the binding.
	failing := exec.CommandContext(t.Context(), "sh", "-c", "touch blog.yaml\n"+runbook[2])
	failing.Env, failing.Dir = land().Kubectl(t.Context()).Env, t.TempDir()
	contains(t, execute(t, failing, 2).stderr, "blog.yaml exists")
	migrateDuring(runbook[2], "OK: 12 kept.", blog)
}

// The values of each helm command must render, and together they must install both roles completely, in mode enforce.
func TestHelmCommandsInTheDocs(t *testing.T) {
	t.Parallel()
	var kinds []string
	for line := range strings.Lines(strings.Join(blocks(t, "webhook.md", "helm"), "")) {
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
	contains(t, shell(t, strings.TrimSpace(blocks(t, "webhook.md", "removal")[0])+" --dry-run=server"), `"guard-prod-garden" deleted`)
}
