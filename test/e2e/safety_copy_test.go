package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/gardener/gardener/pkg/utils/gardener/shootstate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/internal/store/safetycopy"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
)

// keepCopies runs two replicas of the garden role for a new project, in a mode that lets every write pass.
func keepCopies(t *testing.T, project string, values landscape.Values) *landscape.Webhook {
	t.Helper()
	must(t, land().AddProject(t.Context(), project))
	values["mode"] = "warn"
	w := install(t, land().Garden, project, values)
	start(t, w)
	start(t, w)
	do(t, w.Active)
	return w
}

func copiesOf(t *testing.T, s *landscape.Shoot) []corev1.Secret {
	t.Helper()
	list := &corev1.SecretList{}
	must(t, land().Garden.Client.List(t.Context(), list, client.InNamespace(safetycopy.Namespace), client.MatchingLabels{"machinestate.gardener.cloud/shoot-uid": string(s.Shoot.UID)}))
	return list.Items
}

func expectCopies(t *testing.T, s *landscape.Shoot, want int) {
	t.Helper()
	if got := len(copiesOf(t, s)); got != want {
		t.Fatalf("got %d Secrets, want %d", got, want)
	}
}

func TestSafetyCopyBringsBackWhatAnOverwriteHasDropped(t *testing.T) {
	t.Parallel()
	const project = "copies"
	w := keepCopies(t, project, landscape.Values{})
	s := newShoot(t, project)
	dryRun := func(ctx context.Context) error {
		return shootstate.Deploy(ctx, clock.RealClock{}, client.NewDryRunClient(land().Garden.Client), s.Seed().Client, s.Shoot, s.Namespace(), false)
	}
	do(t, s.Backup, s.Bind, s.BeginMigrate, s.MigrateWorker, dryRun)
	expectCopies(t, s, 0)
	contains(t, on(t, s, 2, "get", "--from", "safety-copy").stderr, "has no safety copy")

	// The save equals the backup, and the overwrite follows at once.
	do(t, s.SaveState, setSaved(s, s.State().Older().Compressed()), s.DeleteObjects, s.HandOver)
	expectCopies(t, s, 1)

	contains(t, on(t, s, 0, "get", "--from", "safety-copy").stdout, "Machines in safety-copy")
	contains(t, on(t, s, 1, "diff", "safety-copy", "shootstate").stdout, "4 machines lost")
	expectErrors(t, s, validate.IncompleteState)
	contains(t, on(t, s, 1, "repair").stdout, "--from safety-copy --apply")
	exported := filepath.Join(t.TempDir(), "kept.yaml")
	on(t, s, 0, "export", "--from", "safety-copy", "--output-file", exported)
	contains(t, shell(t, "SHOOT_UID="+string(s.Shoot.UID)+"\n"+expect.Blocks(t, land(), "formats.md", "safety-copy")[0]), `"kind":"MachineStateExport"`)
	applyRepair(t, s, "--from", "safety-copy")
	do(t, s.RestoreAll)
	expectMachines(t, s, 12)

	// The copy outlives the ShootState.
	must(t, s.EditShootState(t.Context(), func(state *gardencorev1beta1.ShootState) { state.Finalizers = nil }))
	must(t, shootstate.Delete(t.Context(), land().Garden.Client, s.Shoot))
	reader := as(t, "machinestate-reader", w.Name+"-reader")
	contains(t, on(t, s, 0, "verify", "--kubeconfig", reader).stdout, "Against: the safety copy", "from seed-a", "OK: 12 kept.")
	plugin(t, 0, "verify", "--against", exported)
	must(t, s.ShallowDelete(t.Context(), s.Machines[0]))
	contains(t, on(t, s, 1, "verify", "--kubeconfig", reader).stdout, "1 machine lost")

	without := as(t, "machinestate-reader")
	contains(t, on(t, s, 2, "verify", "--against", "safety-copy", "--kubeconfig", without).stderr, "may not list secrets")
	contains(t, on(t, s, 2, "verify", "--kubeconfig", without).stderr, "using the Nodes")
}

func TestSafetyCopyOfLargeStateIsKept(t *testing.T) {
	t.Parallel()
	const project = "bigcopy"
	keepCopies(t, project, landscape.Values{})
	world := newWorld(project)
	for _, m := range world.Machines {
		var noise strings.Builder
		for noise.Len() < 135_000 {
			noise.WriteString(rand.Text())
		}
		m.Annotations = map[string]string{"noise": noise.String()}
	}
	s := create(t, world)
	if size := len(s.State().Compressed()); size <= 1<<20 {
		t.Fatalf("the state has only %d bytes", size)
	}
	do(t, s.MigrateAndSave, setSaved(s, nil))
	expectCopies(t, s, 2)
	on(t, s, 0, "diff", "safety-copy", "live")
}

// This test is not parallel, because its webhook deletes the copies of every project.
func TestSafetyCopiesAreDeletedAfterTheRetention(t *testing.T) {
	const project = "expiry"
	keepCopies(t, project, landscape.Values{"safetyCopies": landscape.Values{"retention": "1s"}})
	ended, running := newShoot(t, project), newShoot(t, project)
	do(t, running.MigrateAndSave, ended.MigrateAndSave, ended.HandOver)
	expectCopies(t, ended, 1)
	do(t, ended.RestoreAll)
	must(t, landscape.Eventually(t.Context(), func() error {
		if left := copiesOf(t, ended); len(left) > 0 {
			return fmt.Errorf("%s is left", left[0].Name)
		}
		return nil
	}))
	expectCopies(t, running, 1)
}
