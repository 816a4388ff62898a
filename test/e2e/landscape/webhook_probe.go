package landscape

import (
	"context"
	"fmt"
	"strings"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/fixture"
)

// Active waits until the API server calls the webhook, by sending dry runs of a harmful write until one is answered.
func (w *Webhook) Active(ctx context.Context) error {
	cluster := w.install.Cluster
	warnings := &Warnings{}
	c, err := cluster.WithWarnings(warnings)
	if err != nil {
		return err
	}
	write, rule, err := w.prepareProbe(ctx, c)
	if err != nil {
		return err
	}
	return Eventually(ctx, func() error {
		if err := write(); !strings.Contains(fmt.Sprint(err, warnings), "["+rule+"]") {
			return fmt.Errorf("%s does not call the webhook; warnings: %s; error: %w", cluster.Name, warnings, err)
		}
		return nil
	})
}

// prepareProbe returns a dry run, and the rule that it breaks.
func (w *Webhook) prepareProbe(ctx context.Context, c client.Client) (write func() error, rule string, err error) {
	probe := fixture.NewShoot(w.install.Project, "probe", fixture.Small, time.Now())
	if w.install.Cluster == w.l.Garden {
		state := probe.SetWorkerEntry(fixture.Foreign).ShootState
		state.ResourceVersion = ""
		return func() error { return c.Create(ctx, state.DeepCopy(), client.DryRunAll) }, "duplicate-state", nil
	}

	labels := map[string]string{LabelProject: w.install.Project, v1beta1constants.GardenRole: v1beta1constants.GardenRoleShoot}
	if err := w.install.Cluster.EnsureNamespace(ctx, probe.Namespace(), labels); err != nil {
		return nil, "", err
	}
	state := []byte("{}")
	if w.install.OnlyGate {
		state = probe.State().Compressed()
		probe.Worker.Annotations = map[string]string{v1beta1constants.GardenerOperation: v1beta1constants.GardenerOperationWaitForState}
	}
	if err := createWithStatus(ctx, c, probe.Worker, false); client.IgnoreAlreadyExists(err) != nil {
		return nil, "", err
	}
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"state":%s}}`, state))
	if !w.install.OnlyGate {
		return func() error { return c.Status().Patch(ctx, probe.Worker.DeepCopy(), patch, client.DryRunAll) }, "duplicate-state", nil
	}
	probe.Controller.ResourceVersion = ""
	write = func() error { return c.Create(ctx, probe.Controller.DeepCopy(), client.DryRunAll) }
	return write, "controller-running", c.Status().Patch(ctx, probe.Worker, patch)
}
