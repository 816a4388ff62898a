package cli_test

import (
	"strings"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/machinestate/machinestate/internal/cli"
	"github.com/machinestate/machinestate/test/fixture"
)

// handedToWorker is a restore that has not created a Machine yet.
func handedToWorker(w *fixture.World) *fixture.World {
	state := w.State().Compressed()
	return w.HandOver().Restore().SetWorkerState(state)
}

func TestGetNeverMarksAHealthyMigration(t *testing.T) {
	t.Parallel()
	for name, step := range map[string]func(*fixture.World){
		"idle":                  func(*fixture.World) {},
		"pending":               func(w *fixture.World) { w.Pend() },
		"before the save":       func(w *fixture.World) { w.Migrate() },
		"saved":                 func(w *fixture.World) { w.Migrate().Save() },
		"half deleted":          func(w *fixture.World) { w.Migrate().Save().Machines = w.Machines[5:] },
		"emptied":               func(w *fixture.World) { w.Migrate().Save().DropObjects() },
		"handed over":           func(w *fixture.World) { w.HandOver() },
		"waiting for the state": func(w *fixture.World) { w.HandOver().Restore() },
		"with the hand-over":    func(w *fixture.World) { handedToWorker(w) },
		"with the controller":   func(w *fixture.World) { w.Arrive() },
		"restored":              func(w *fixture.World) { w.Arrive().EndRestore() },
		"hibernated":            func(w *fixture.World) { w.Hibernate().HandOver() },
		"workerless":            func(w *fixture.World) { w.RemoveWorkers().HandOver() },
		"with Pending Machines": func(w *fixture.World) {
			for _, m := range w.Arrive().Machines {
				w.SetPhase(m, machinev1alpha1.MachinePending, 0)
			}
		},
	} {
		for _, w := range []*fixture.World{fixture.New(), fixture.New().Save()} {
			step(w)
			if stdout, stderr := newSession(t, w).run(t.Context(), 0, "get -A"); !strings.HasSuffix(stdout, "  -\n") || stderr != "" {
				t.Errorf("%s:\n%s%s", name, stdout, stderr)
			}
		}
	}
}

func TestGetMarksWhatCheckStops(t *testing.T) {
	t.Parallel()
	older := fixture.New().State().Older().Compressed()
	for name, c := range map[string]struct {
		mark   string
		damage func(*fixture.World)
	}{
		"an empty state":              {"DANGER", func(w *fixture.World) { w.HandOver().SetSaved(nil) }},
		"an older duplicate":          {"DANGER", func(w *fixture.World) { w.HandOver().Restore().SetWorkerState(older) }},
		"bound with a duplicate":      {"DANGER", func(w *fixture.World) { w.Pend().SetWorkerState(fixture.Foreign) }},
		"started without Machines":    {"DANGER", func(w *fixture.World) { handedToWorker(w).Controller.Spec.Replicas = new(int32(1)) }},
		"an unreadable state":         {"stuck", func(w *fixture.World) { w.HandOver().SetSaved([]byte(`{"state":"H4sIAAAA"}`)) }},
		"gardenlet has given up":      {"stuck", func(w *fixture.World) { w.Arrive().Shoot.Status.LastOperation.State = "Failed" }},
		"bound with a bad machine":    {"at-risk", func(w *fixture.World) { w.Migrate().SetPhase(w.Machines[0], machinev1alpha1.MachineUnknown, 0) }},
		"idle with a duplicate":       {"if-moved", func(w *fixture.World) { w.SetWorkerState(fixture.Foreign) }},
		"idle with a whole duplicate": {"if-moved", func(w *fixture.World) { w.SetWorkerState(w.State().Compressed()) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := fixture.New()
			c.damage(w)
			s := newSession(t, devShoot("blog"), w)
			code := map[bool]int{true: 2}[name == "an unreadable state"]
			stdout, stderr := s.run(t.Context(), code, "get -A")
			expectMatch(t, stdout, `\ANAMESPACE .*\n.* shop .* `+c.mark+`\n.* blog .* -\n\z`)
			expectMatch(t, stderr, `^`+c.mark+`: .*\n  kubectl machinestate check shop -n garden-dev `)
			s.run(t.Context(), 1, "check shop -n garden-dev")
		})
	}
}

func TestGetMarksAControllerInTheWrongSeed(t *testing.T) {
	t.Parallel()
	s := newSession(t, fixture.New().Migrate().Save())
	s.Destination.Put(fixture.JSON(fixture.New().Controller))
	stdout, _ := s.run(t.Context(), 0, "get -A")
	expectMatch(t, stdout, ` shop .* DANGER$`)
}

func TestGetSaysUnknownForWhatItCouldNotRead(t *testing.T) {
	t.Parallel()
	s := newSession(t, devShoot("blog"), fixture.New().Migrate().Save())
	stdout, _ := s.run(t.Context(), 0, "get -A --from shootstate")
	expectMatch(t, stdout, ` shop .* unknown\n.* blog .* unknown$`)

	// get needs no right to Deployments.
	s.Source.Forbid("deployments")
	stdout, _ = s.run(t.Context(), 0, "get -A")
	expectMatch(t, stdout, ` shop .* unknown\n.* blog .* -$`)

	s.Source.Forbid("machines")
	stdout, _ = s.run(t.Context(), 2, "get -A")
	expectMatch(t, stdout, ` shop .* unknown\n.* blog .* unknown$`)
}

func TestWatchSaysOnceWhatToRunForANewMark(t *testing.T) {
	t.Parallel()
	s := newSession(t, fixture.New().HandOver())
	emptied := func() *fixture.World { return fixture.New().HandOver().SetSaved(nil) }
	stdout, stderr := s.watch("get -A -w", func() { s.Set(emptied()) }, func() {}, func() { s.Set(emptied().Restore()) })
	expectMatch(t, stdout, `\ANAMESPACE .*\n.* handed-over .* -\n.* handed-over .* DANGER\n.* restoring:.* DANGER\n\z`)
	expectMatch(t, stderr, `\A\nDANGER: .*\n  kubectl machinestate check shop .*\n\z`)
}

func TestTableOfShootsFits80Columns(t *testing.T) {
	t.Parallel()
	long := func(name string) *fixture.World {
		return fixture.NewShoot("ten-letter", name, fixture.Small, fixture.Now)
	}
	var dump []byte
	for _, w := range []*fixture.World{
		long("eleven-char").SetWorkerState(fixture.Foreign),
		long("live").Pend().SetOperation(gardencorev1beta1.LastOperationTypeLiveMigrate, gardencorev1beta1.LastOperationStateProcessing),
		fixture.NewShoot("a", "large", fixture.Size{Pools: 1, Zones: 1, PerZone: 1000}, fixture.Now).HandOver(),
	} {
		dump = append(dump, w.Dump()...)
	}
	in := strings.NewReader(strings.ReplaceAll(string(dump), fixture.Source, "aws-eu-central-1"))
	var out, errOut strings.Builder
	cli.Run(t.Context(), []string{"get", "-A", "-f", "-"}, genericiooptions.IOStreams{In: in, Out: &out, ErrOut: &errOut})
	expectMatch(t, out.String(), `^garden-ten-letter +eleven-char +idle +aws-eu-central-1 +12 +if-moved$`)
	expectMatch(t, out.String(), `(?s) live-migrating .* 1000 `)
	for line := range strings.Lines(out.String()) {
		if len(line) > len("\n")+80 {
			t.Errorf("%d columns: %s", len(line)-1, line)
		}
	}
}
