package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	gocmp "github.com/google/go-cmp/cmp"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/clock"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/repair"
	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/cluster"
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

func applyRepair(t *testing.T, s *landscape.Shoot, args ...string) result {
	t.Helper()
	dir := t.TempDir()
	r := on(t, s, 0, "repair", append(args, "--apply", "--backup-dir", dir)...)
	backups, err := filepath.Glob(filepath.Join(dir, "*"))
	must(t, err)
	for _, backup := range backups {
		data, err := os.ReadFile(backup)
		must(t, err)
		if _, err := inspect.ParseExport(data); err != nil || fixture.Leaks(string(data)) {
			t.Fatalf("backup %s does not open, or holds a secret: %v", backup, err)
		}
	}
	return r
}

func shootState(t *testing.T, s *landscape.Shoot) *gardencorev1beta1.ShootState {
	t.Helper()
	state, err := s.CurrentShootState(t.Context())
	must(t, err)
	return state
}

// codeWithoutNodes is the exit code once gardenlet's save was replaced. Only the webhook's safety copy can prove such a state.
func codeWithoutNodes(s *landscape.Shoot) int {
	if s.Shoot.Namespace == landscape.ProjectNamespace(landscape.GuardedProject) {
		return 0
	}
	return 2
}

func TestRepairKeepsEveryMachine(t *testing.T) {
	t.Parallel()
	repairer := as(t, "machinestate-reader", "machinestate-repairer")
	for _, d := range damages {
		t.Run(d.name, func(t *testing.T) {
			t.Parallel()
			withAndWithoutWebhooks(t, func(t *testing.T, s *landscape.Shoot) {
				before := export(t, s)
				do(t, d.steps(s)...)
				args := []string{"--kubeconfig", repairer}
				if d.needsExport {
					args = append(args, "--from-export", before)
				}
				damaged := shootState(t, s)
				contains(t, on(t, s, 1, "repair", args...).stdout, "Nothing was changed.")
				if shootState(t, s).ResourceVersion != damaged.ResourceVersion {
					t.Fatal("the plan has changed the ShootState")
				}

				// These shoots have no Nodes, and the repairer may not read the safety copy.
				last, verifyCode := "Nothing to repair.", 0
				if d.rule != validate.DuplicateState {
					contains(t, on(t, s, 2, "repair", append(args, "--apply", "--backup-dir", t.TempDir())...).stderr, "--discard-missing --apply")
					args, last = append(args, "--discard-missing"), "there is no proof"
					verifyCode = codeWithoutNodes(s)
				}
				applyRepair(t, s, args...)
				repaired := shootState(t, s)
				delete(repaired.Annotations, inspect.AnnotationComplete)
				if !gocmp.Equal(damaged.Spec.Gardener[0], repaired.Spec.Gardener[0]) || !gocmp.Equal(damaged.Annotations, repaired.Annotations) {
					t.Fatal("the secret's entry or the annotations have changed")
				}
				contains(t, applyRepair(t, s, args...).stdout, last)
				if rules := errorRules(check(t, s, verifyCode)); len(rules) > 0 {
					t.Fatalf("check has errors of %v", rules)
				}

				do(t, s.BeginRestore, s.RestoreWorker, s.RestoreMachines, s.AdoptMachines, s.FinishRestore)
				expectMachines(t, s, 12)
				plugin(t, verifyCode, "verify", "--against", before)
			})
		})
	}
}

func TestRepairDropsAStaleEntry(t *testing.T) {
	t.Parallel()
	withAndWithoutWebhooks(t, func(t *testing.T, s *landscape.Shoot) {
		do(t, s.Backup, s.DeleteObjects)
		contains(t, applyRepair(t, s, "--discard-missing").stdout, "whose machines are gone")
		// The gate cannot know that the VMs are gone too.
		do(t, overriding(s, validate.ControllerRunning, s.MigrateAndRestore))
		expectMachines(t, s, 0)
	})
}

func TestRepairDropsRepeatsAndANullEntry(t *testing.T) {
	t.Parallel()
	withAndWithoutWebhooks(t, func(t *testing.T, s *landscape.Shoot) {
		do(t, savedAs(edited(func(state *fixture.State) { state.Repeated().MachineDeployments["scaled-to-zero"] = nil }))(s)...)
		do(t, s.BeginRestore, fails(s.RestoreWorker, "panic"))
		contains(t, on(t, s, 2, "repair").stderr, "scaled-to-zero is null", "--discard-missing")
		contains(t, applyRepair(t, s, "--discard-missing").stdout, "12 machines and 18 repeats")
		do(t, s.RestoreAll)
		expectMachines(t, s, 12)
	})
}

func TestRepairFinishesAnInterruptedDeletion(t *testing.T) {
	t.Parallel()
	repairer := as(t, "machinestate-reader", "machinestate-repairer")
	withAndWithoutWebhooks(t, func(t *testing.T, s *landscape.Shoot) {
		do(t, s.MigrateAndSave, deleteSeven(s))
		controller := s.Controller.DeepCopy()
		must(t, s.Seed().Client.Create(t.Context(), controller))
		contains(t, on(t, s, 2, "repair", "--apply").stderr, "machine-controller-manager still exists")
		expectMachines(t, s, 5)

		must(t, s.Seed().Client.Delete(t.Context(), controller))
		applyRepair(t, s, "--kubeconfig", repairer)
		expectMachines(t, s, 0)
		do(t, s.SaveState, s.HandOver, s.RestoreAll)
		expectMachines(t, s, 12)
	})
}

func TestRepairCanBeUndone(t *testing.T) {
	t.Parallel()
	withAndWithoutWebhooks(t, func(t *testing.T, s *landscape.Shoot) {
		do(t, duplicateInSource(func(*landscape.Shoot) []byte { return fixture.Foreign })(s)...)
		resources := []gardencorev1beta1.NamedResourceReference{{Name: "keep", ResourceRef: autoscalingv1.CrossVersionObjectReference{APIVersion: "v1", Kind: "ConfigMap", Name: "keep"}}}
		must(t, s.EditShootState(t.Context(), func(state *gardencorev1beta1.ShootState) { state.Spec.Extensions[0].Resources = resources }))
		damaged := shootState(t, s)

		undo := regexp.MustCompile(`kubectl machinestate (repair .*--undo.*)`).FindStringSubmatch(applyRepair(t, s).stdout)
		if entry := shootState(t, s).Spec.Extensions[0]; entry.State != nil || !slices.Equal(entry.Resources, resources) {
			t.Fatalf("want the Worker's entry with its resources and without state, got %+v", entry)
		}
		args := append(strings.Fields(undo[1]), "--backup-dir", t.TempDir())
		contains(t, plugin(t, 2, args...).stderr, "would not bring back 12 machines")
		// The exit code is 1, because the undo restores the duplicate.
		plugin(t, 1, append(args, "--discard-missing")...)
		worker, err := s.CurrentWorker(t.Context())
		must(t, err)
		undone := shootState(t, s)
		if !apijson.Same(worker.Status.State.Raw, fixture.Foreign) || !apijson.Same(fixture.JSON(undone.Spec), fixture.JSON(damaged.Spec)) {
			t.Fatal("the undo did not restore both copies")
		}
		if worker.Annotations[inspect.AnnotationOverride]+undone.Annotations[inspect.AnnotationOverride] != "" {
			t.Fatal("an override is left behind")
		}
	})
}

func TestRepairStopsAtAConflictUntilTheUserChooses(t *testing.T) {
	t.Parallel()
	withAndWithoutWebhooks(t, func(t *testing.T, s *landscape.Shoot) {
		other := export(t, newShoot(t, landscape.OpenProject))
		do(t, savedAs(func(s *landscape.Shoot) []byte { return s.State().Older().Compressed() })(s)...)
		do(t, overriding(s, validate.DuplicateState, setWorkerEntry(s, s.State().Plain())))
		contains(t, on(t, s, 2, "repair", "--apply").stderr, "last record of 4 machines", "--from shootstate-worker", "--discard-missing")
		contains(t, on(t, s, 2, "repair", "--apply", "--from-export", other).stderr, "another shoot")

		on(t, s, codeWithoutNodes(s), "repair", "--apply", "--from", "shootstate-worker", "--backup-dir", t.TempDir())
		do(t, s.RestoreAll)
		expectMachines(t, s, 12)
	})
}

func TestRepairOverridesTheWebhook(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.GuardedProject)
	before := export(t, s)
	do(t, savedAs(edited(func(state *fixture.State) {
		ghost := state.Entry(0).Machines[0].DeepCopy()
		ghost.Name = "ghost"
		ghost.Spec.ProviderID = "gone"
		ghost.Labels["node"] = "gone"
		state.Entry(0).Machines = append(state.Entry(0).Machines, *ghost)
	}))(s)...)
	contains(t, on(t, s, 2, "repair", "--from-export", before).stderr, "last record of 1 machine")
	contains(t, applyRepair(t, s, "--from-export", before, "--discard-missing").stdout, "It lacks 1 machine of shootstate: ghost.")
	logged(t, "garden", `"reason":"kubectl machinestate repair"`)
	do(t, s.RestoreAll)
	expectMachines(t, s, 12)
}

// The emptied source seed has no Worker, so the duplicate in the destination's would go unseen.
func TestRepairRefusesAStaleSeedContext(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.OpenProject)
	do(t, duplicateInSource(func(s *landscape.Shoot) []byte { return s.State().Plain() })(s)...)
	do(t, s.RestoreWorker)
	for _, stale := range []string{fixture.Source, fixture.Destination + "=" + fixture.Source} {
		contains(t, on(t, s, 2, "repair", "--apply", "--seed-context", stale).stderr, `context "seed-a" is not seed seed-b`)
	}
	applyRepair(t, s, "--seed-context", fixture.Destination)
	do(t, s.RestoreAll)
	expectMachines(t, s, 12)
}

// beforeEachWrite is an observer that runs between a repair's reads and its writes.
type beforeEachWrite func() error

func (beforeEachWrite) Planned(*inspect.Snapshot, *planner.Plan, bool) {}
func (f beforeEachWrite) BackedUp([]string, string) error              { return f() }
func (beforeEachWrite) Waiting(advice.Step)                            {}
func (beforeEachWrite) Applied(string)                                 {}

func TestRepairDoesNotOverwriteAConcurrentChange(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.OpenProject)
	do(t, writeState(s, fixture.Foreign), s.Backup)
	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(&clientcmd.ClientConfigLoadingRules{ExplicitPath: land().Kubeconfig}, &clientcmd.ConfigOverrides{})
	access, err := kube.Connect(t.Context(), land().Garden.Config, kubeconfig, kube.AccessOptions{})
	must(t, err)
	env := &source.Env{Loader: cluster.Loader{Access: access}, Access: access, Clock: clock.RealClock{}}

	for _, change := range []func(*landscape.Shoot, []byte) step{writeState, setWorkerEntry} {
		changes := 0
		_, err := repair.Run(t.Context(), env, repair.Options{
			Selection: source.Selection{Namespace: s.Shoot.Namespace, Name: s.Shoot.Name}, Apply: true, BackupDir: t.TempDir(),
			Observer: beforeEachWrite(func() error {
				changes++
				return change(s, fmt.Appendf(nil, `{"other":%d,"key":%q}`, changes, fixture.Canary))(t.Context())
			}),
		})
		if !errors.Is(err, repair.ErrStateKeepsChanging) || fixture.Leaks(err.Error()) {
			t.Fatalf("want an error without a secret, got: %v", err)
		}
	}
	contains(t, string(shootState(t, s).Spec.Extensions[0].State.Raw), `"other"`)
	// The last repair stopped between its two writes. Running it again completes it.
	on(t, s, 0, "repair", "--apply", "--backup-dir", t.TempDir())
	expectErrors(t, s)
}
