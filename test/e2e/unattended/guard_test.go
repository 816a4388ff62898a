package unattended

import (
	"fmt"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestAnUnguardedSeedIsNoticed(t *testing.T) {
	// It changes the landscape, so it runs before the parallel tests.
	s := start(t, shoot("lonely", 1, ""))[0]
	label := func(component string) {
		configuration := &admissionregistrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "machinestate-webhook-seed"}}
		patch := fmt.Appendf(nil, `{"metadata":{"labels":{"app.kubernetes.io/component":%q}}}`, component)
		must(t, s.Destination.Client.Patch(t.Context(), configuration, client.RawPatch(types.MergePatchType, patch)))
	}
	label("other")
	defer label("seed")
	args := []string{"--to", fixture.Destination, "--dir", t.TempDir(), "--apply"}
	expect.Text(t, expect.Plugin(t, s, 1, "migrate", args...), "does not guard seed seed-b", " none\n")

	user, err := land().NewUser(t.Context(), "machinestate-reader", "machinestate-migrator")
	must(t, err)
	kubeconfig, err := land().WriteKubeconfig(land().Garden.Name, user)
	must(t, err)
	expect.Text(t, expect.Plugin(t, s, 2, "migrate", append(args, "--repair", "--kubeconfig", kubeconfig)...), "needs the role machinestate-repairer")
	expect.Text(t, expect.Plugin(t, s, 0, "migrate", append(args, "--repair")...), " repair\n", "OK: 1 done.")
}
