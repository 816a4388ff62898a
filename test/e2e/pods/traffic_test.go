package pods_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// request is a dry run, with the answer that it must get.
type request struct {
	name string
	send func(context.Context, client.Client) error
	// rule is the rule that denies it. It is empty if the request must pass, without a warning.
	rule string
}

func newShoot(name string) *fixture.World {
	return fixture.NewShoot("pods", name, fixture.Small, time.Now())
}

// createShoot creates a shoot's namespace, Cluster, Worker and stopped machine-controller-manager.
func (c *cluster) createShoot(t testing.TB, w *fixture.World) {
	t.Helper()
	c.createNamespace(t, w.Namespace(), map[string]string{v1beta1constants.GardenRole: v1beta1constants.GardenRoleShoot})
	shootCluster := w.Cluster()
	shootCluster.Spec.CloudProfile.Raw = []byte("{}")
	c.create(t, shootCluster)
	c.create(t, w.Worker)
	if w.Controller != nil {
		c.create(t, w.Controller)
	}
}

func (c *cluster) create(t testing.TB, object client.Object) {
	t.Helper()
	created, _ := object.DeepCopyObject().(client.Object)
	created.SetResourceVersion("")
	created.SetUID("")
	// The garbage collector runs here, and no controller that would remove a finalizer.
	created.SetOwnerReferences(nil)
	created.SetFinalizers(nil)
	must(t, c.Client.Create(t.Context(), created))
}

func statePatch(state []byte) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"state":%s}}`, state))
}

func writeState(w *fixture.World, state []byte) func(context.Context, client.Client) error {
	return func(ctx context.Context, c client.Client) error {
		return c.Status().Patch(ctx, w.Worker.DeepCopy(), statePatch(state), client.DryRunAll)
	}
}

func startController(w *fixture.World) func(context.Context, client.Client) error {
	return func(ctx context.Context, c client.Client) error {
		return c.Patch(ctx, w.Controller.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":1}}`)), client.DryRunAll)
	}
}

// handOver creates a shoot whose Worker has got its state. With isRestored, its machine objects are there too.
func (c *cluster) handOver(t testing.TB, w *fixture.World, isRestored bool) *fixture.World {
	t.Helper()
	source := *w
	c.createShoot(t, w.HandOver().Restore())
	must(t, c.Client.Status().Patch(t.Context(), w.Worker.DeepCopy(), statePatch(source.State().Compressed())))
	if isRestored {
		for _, deployment := range source.Deployments {
			c.create(t, deployment)
		}
		for _, set := range source.Sets {
			c.create(t, set)
		}
		for _, machine := range source.Machines {
			c.create(t, machine)
		}
	}
	return w
}

// prepareRequests creates shoots at several stages of a migration, and returns a harmful and a healthy request for each path.
func (c *cluster) prepareRequests(t testing.TB) []request {
	t.Helper()
	leaving := newShoot("leaving").Migrate()
	leaving.Worker.Annotations = map[string]string{v1beta1constants.GardenerOperation: v1beta1constants.GardenerOperationMigrate}
	c.createShoot(t, leaving)
	arriving := newShoot("arriving")
	state := arriving.State().Compressed()
	c.createShoot(t, arriving.HandOver().Restore())
	return []request{
		{"a duplicate", writeState(leaving, leaving.State().Plain()), validate.DuplicateState},
		{"a hand-over", writeState(arriving, state), ""},
		{"a start without Machines", startController(c.handOver(t, newShoot("lost"), false)), validate.ControllerRunning},
		{"a start with all Machines", startController(c.handOver(t, newShoot("restored"), true)), ""},
	}
}

// try fails unless the request gets its answer.
func (c *cluster) try(ctx context.Context, r request) error {
	warnings := &landscape.Warnings{}
	sender, err := c.WithWarnings(warnings)
	if err != nil {
		return err
	}
	switch err := r.send(ctx, sender); {
	case r.rule != "" && err == nil:
		return fmt.Errorf("%s has passed; warnings: %q", r.name, warnings)
	case r.rule != "" && strings.Contains(err.Error(), "denied the request: ["+r.rule+"]"):
		return nil
	case err != nil:
		return fmt.Errorf("%s has failed: %w", r.name, err)
	case warnings.String() != "":
		return fmt.Errorf("%s has got a warning: %s", r.name, warnings)
	default:
		return nil
	}
}

func (c *cluster) awaitAnswers(t testing.TB, requests ...request) {
	t.Helper()
	for _, r := range requests {
		must(t, landscape.Eventually(t.Context(), func() error { return c.try(t.Context(), r) }))
	}
}

// underTraffic sends each request again and again while change runs, and fails if one gets a wrong answer.
func (c *cluster) underTraffic(t *testing.T, requests []request, change func()) {
	t.Helper()
	sending, stop := context.WithCancel(t.Context())
	var senders sync.WaitGroup
	sent := make([]int, len(requests))
	wrong := make([][]error, len(requests))
	for i, r := range requests {
		senders.Go(func() {
			for isLast := false; !isLast; time.Sleep(100 * time.Millisecond) {
				isLast = sending.Err() != nil
				sent[i]++
				if err := c.try(t.Context(), r); err != nil {
					wrong[i] = append(wrong[i], fmt.Errorf("%s: %w", time.Now().Format(time.StampMilli), err))
				}
			}
		})
	}
	defer func() {
		stop()
		senders.Wait()
		total := 0
		for i, errs := range wrong {
			total += sent[i]
			if len(errs) > 0 {
				t.Errorf("%d of %d answers were wrong; the first and the last:\n%v", len(errs), sent[i], errors.Join(errs[0], errs[len(errs)-1]))
			}
		}
		t.Logf("%d requests", total)
	}()
	change()
}
