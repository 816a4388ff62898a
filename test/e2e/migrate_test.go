package e2e

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"golang.org/x/sync/errgroup"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestMigrateNeedsOnlyTheExampleRoles(t *testing.T) {
	t.Parallel()
	updater := &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: "binding-updater"},
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{"core.gardener.cloud"}, Resources: []string{"shoots/binding"}, Verbs: []string{"update"}}},
	}
	must(t, land().Garden.Client.Create(t.Context(), updater))
	for _, role := range []string{"machinestate-migrator", updater.Name} {
		s := newShoot(t, landscape.GuardedProject)
		dir := t.TempDir()
		args := []string{"--to", fixture.Destination, "--ignore", "unguarded", "--dir", dir, "--kubeconfig", as(t, "machinestate-reader")}
		contains(t, on(t, s, 0, "migrate", args...).all(), "PLAN: 1 ready", "it is not known whether the garden accepts the bindings")
		contains(t, on(t, s, 2, "migrate", append(args, "--apply")...).all(), "INCOMPLETE: 1 blocked", "may not update shoots.core.gardener.cloud/binding")

		var gardenlet errgroup.Group
		key := s.Key().String()
		gardenlet.Go(func() error { return migrateOnceBound(t.Context(), s) })
		r := plugin(t, 0, "migrate", key, "--to", fixture.Destination, "--ignore", "unguarded", "--dir", dir, "--apply", "--kubeconfig", as(t, "machinestate-reader", role))
		must(t, gardenlet.Wait())
		contains(t, r.stdout, "12 kept", "OK: 1 done.")
		report, err := os.ReadFile(filepath.Join(dir, "report.md"))
		must(t, err)
		contains(t, string(report), "| "+key+" | seed-a | seed-b | done | 12 kept |")
	}
}

func TestMigrateBindsOnlyTheShootThatItChecked(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.OpenProject)
	var once sync.Once
	proxy, err := land().StartProxy(land().Admin(), func(ctx context.Context, request landscape.Request) (err error) {
		if request.IsWrite() {
			once.Do(func() {
				err = s.UpdateStatus(ctx, func(status *gardencorev1beta1.ShootStatus) {
					status.LastOperation.State = gardencorev1beta1.LastOperationStateFailed
				})
			})
		}
		return err
	})
	must(t, err)
	t.Cleanup(func() { must(t, proxy.Stop()) })

	r := on(t, s, 1, "migrate", "--to", fixture.Destination, "--ignore", "unguarded", "--dir", t.TempDir(), "--apply", "--timeout", "1m", "--kubeconfig", proxy.Kubeconfig)
	contains(t, r.stdout, "shoot-not-settled", "INCOMPLETE: 1 blocked.")
	must(t, land().Garden.Client.Get(t.Context(), s.Key(), s.Shoot))
	if *s.Shoot.Spec.SeedName != fixture.Source || len(proxy.Writes()) != 1 {
		t.Fatalf("the shoot is bound to %s after %+v", *s.Shoot.Spec.SeedName, proxy.Writes())
	}
}

func TestMigrateWritesItsReportAfterCtrlCAndResumes(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.OpenProject)
	dir := t.TempDir()
	// Without --dir, the folder is created in the current one.
	command := func() *exec.Cmd {
		cmd := land().Kubectl(t.Context(), "machinestate", "migrate", s.Key().String(), "--to", fixture.Destination, "--ignore", "unguarded", "--apply")
		cmd.Dir = dir
		return cmd
	}
	interrupted := command()
	var output landscape.Buffer
	interrupted.Stdout, interrupted.Stderr = &output, &output
	must(t, interrupted.Start())
	must(t, landscape.Eventually(t.Context(), func() error {
		if !strings.Contains(output.String(), "moving from seed-a to seed-b") {
			return errors.New(output.String())
		}
		return nil
	}))
	must(t, interrupted.Process.Signal(os.Interrupt))
	_ = interrupted.Wait()
	contains(t, output.String(), "INCOMPLETE: 1 moving.", "run the same command again", "error: interrupted")
	if reports, _ := filepath.Glob(filepath.Join(dir, "*", "report.*")); interrupted.ProcessState.ExitCode() != 2 || len(reports) != 2 {
		t.Fatalf("exit code %d, and reports %v", interrupted.ProcessState.ExitCode(), reports)
	}

	must(t, migrateOnceBound(t.Context(), s))
	contains(t, execute(t, command(), 0).stdout, "OK: 1 done.")
}
