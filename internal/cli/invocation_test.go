package cli_test

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/machinestate/machinestate/internal/cli"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

// suggestedCommand runs check, and returns the command of the rule's first finding.
func suggestedCommand(t *testing.T, w *fixture.World, flags, rule string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	args := slices.Concat([]string{"check", "garden-dev/shop", "-o", "json", "--now", w.Now.Format(time.RFC3339)}, strings.Fields(flags))
	cli.Run(t.Context(), args, genericiooptions.IOStreams{In: bytes.NewReader(w.Dump()), Out: &stdout, ErrOut: &stderr})
	var list struct{ Items []validate.Report }
	if err := json.Unmarshal(stdout.Bytes(), &list); err != nil {
		t.Fatalf("%v: %s", err, &stderr)
	}
	findings := list.Items[0].Findings
	i := slices.IndexFunc(findings, func(f validate.Finding) bool { return f.Rule == rule })
	if i < 0 {
		t.Fatalf("no %s in %+v", rule, findings)
	}
	return findings[i].Command
}

func TestSuggestedCommandsKeepTheFlags(t *testing.T) {
	duplicate := fixture.New().SetWorkerState(fixture.Foreign)
	restoring := fixture.New().HandOver().Restore().SetWorkerState(fixture.Foreign)
	emptied := fixture.New().HandOver().Restore().SetSaved(nil)
	failed := fixture.New().Arrive().SetOperation(gardencorev1beta1.LastOperationTypeRestore, gardencorev1beta1.LastOperationStateFailed)
	stillInSource := fixture.New().Migrate().Save()
	stillInSource.Worker = nil
	stillInSource.Controller = fixture.New().Controller
	short := fixture.New().SetReplicas(0, 4)
	shortState := short.State().Compressed()
	short.HandOver().Restore().SetSaved(shortState)
	const (
		repair = "kubectl machinestate repair shop -n garden-dev "
		retry  = "kubectl annotate shoot shop -n garden-dev gardener.cloud/operation=retry "
		stop   = "kubectl scale deployment machine-controller-manager --replicas=0 -n shoot--dev--shop "
	)

	for _, c := range []struct {
		world             *fixture.World
		flags, rule, want string
	}{
		{duplicate, "", validate.DuplicateState, repair + "--apply"},
		{
			duplicate, "--kubeconfig config --context garden --seed-context seed-a=a --shoot-context a --token secret --as me", validate.DuplicateState,
			repair + "--apply --kubeconfig config --context garden --as me --seed-context seed-a=a --shoot-context a",
		},
		{duplicate, "-f dump.json --server https://me:secret@garden.invalid", validate.DuplicateState, repair + "--apply --server garden.invalid"},
		{duplicate, "--context a", validate.DuplicateState, repair + "--apply --context a"},
		{restoring, "--context seed-b", validate.DuplicateState, repair + "--apply --context garden"},
		{emptied, "--against exports", validate.EmptyState, repair + "--from-export exports/shop.json --apply"},
		{emptied, "-f dump.json -f exports", validate.EmptyState, repair + "--from-export exports/shop.json --apply"},
		{emptied, "", validate.EmptyState, repair + "--from nodes --apply"},

		{failed, "--context garden --seed-context seed-b", validate.MigrationFailed, retry + "--context garden"},
		{failed, "--kubeconfig config --context seed-b", validate.MigrationFailed, retry + "--kubeconfig config --context garden"},

		{stillInSource, "--context garden", validate.ControllerRunning, stop + "--context seed-a"},
		{stillInSource, "--kubeconfig config --seed-context a", validate.ControllerRunning, stop + "--kubeconfig config --context a"},
		{stillInSource, "--seed-context seed-a=a --seed-context seed-b", validate.ControllerRunning, stop + "--context a"},
		{stillInSource, "--seed-kubeconfig seed-a=./config --seed-context seed-a=a", validate.ControllerRunning, stop + "--kubeconfig ./config --context a"},
		{stillInSource, "-f - --seed-context a", validate.ControllerRunning, stop + "--context seed-a"},

		{short, "--context garden", validate.IncompleteState, "kubectl machinestate check shop -n garden-dev --context garden"},
		{short, "-f dump.json", validate.IncompleteState, "kubectl machinestate check shop -n garden-dev"},
	} {
		t.Run(c.rule+" "+c.flags, func(t *testing.T) {
			t.Chdir(t.TempDir())
			t.Setenv("KUBECONFIG", "config")
			l := fakeapi.New(t, c.world)
			l.SetContext("a", l.Source)
			for _, err := range []error{
				clientcmd.WriteToFile(*l.Kubeconfig, "config"),
				os.WriteFile("dump.json", c.world.Dump(), 0o600),
				os.Mkdir("exports", 0o700),
				os.WriteFile("exports/shop.json", fixture.JSON(fixture.New().Export()), 0o600),
			} {
				if err != nil {
					t.Fatal(err)
				}
			}
			if got := suggestedCommand(t, c.world, c.flags, c.rule); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}
