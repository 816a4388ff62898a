package cli_test

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"testing"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/machinestate/machinestate/internal/cli"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

// To a landscape in another year, this computer's clock is far off.
func TestTimesComeFromTheServer(t *testing.T) {
	for _, year := range []int{2001, 2099} {
		for deleting, want := range map[time.Duration]validate.Verdict{time.Minute: validate.Wait, 9 * time.Hour: validate.Stop} {
			w := fixture.NewShoot("dev", "shop", fixture.Small, time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC))
			w.SetPhase(w.Machines[0], machinev1alpha1.MachineTerminating, deleting)
			l := fakeapi.New(t, w)
			l.Garden.SetTime(w.Now)
			kubeconfig := filepath.Join(t.TempDir(), "config")
			if err := clientcmd.WriteToFile(*l.Kubeconfig, kubeconfig); err != nil {
				t.Fatal(err)
			}
			run := func(verb string) []byte {
				var stdout, stderr bytes.Buffer
				cli.Run(t.Context(), []string{verb, "garden-dev/shop", "-o", "json", "--kubeconfig", kubeconfig}, genericiooptions.IOStreams{Out: &stdout, ErrOut: &stderr})
				return stdout.Bytes()
			}

			var list struct{ Items []validate.Report }
			if output := run("check"); json.Unmarshal(output, &list) != nil || len(list.Items) != 1 || list.Items[0].Verdict != want {
				t.Errorf("in %d, after a deletion of %s: want %s, got %s", year, deleting, want, output)
			}
			if export, err := inspect.ParseExport(run("export")); err != nil || export.Time.Year() != year {
				t.Errorf("in %d: got the export %+v, %v", year, export, err)
			}
		}
	}
}
