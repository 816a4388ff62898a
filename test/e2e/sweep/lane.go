package sweep

import (
	"context"
	"errors"
	"fmt"
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

// lane runs one schedule at a time. It has its own project and Seeds, which a schedule may change, and an API
// server for the shoot, which takes longer to start than a schedule runs.
type lane struct {
	land                *landscape.Landscape
	project             string
	source, destination *landscape.Cluster
	// twin stands for the shoots of the same names in another landscape. All lanes share it.
	cluster, twin *landscape.ShootCluster
	shoots        int
}

func newLane(ctx context.Context, land *landscape.Landscape, twin *landscape.ShootCluster, number int) (_ *lane, err error) {
	l := &lane{land: land, twin: twin, project: fmt.Sprintf("lane%d", number)}
	if err := land.AddProject(ctx, l.project); err != nil {
		return nil, err
	}
	if l.source, l.destination, err = land.AddSeedPair(ctx, l.project); err != nil {
		return nil, err
	}
	if l.cluster, err = land.StartShootCluster(ctx, l.project); err != nil {
		return nil, err
	}
	return l, land.StartCache(ctx, l.cluster.Cluster)
}

func (l *lane) nextName() string {
	l.shoots++
	return fmt.Sprintf("s%d", l.shoots)
}

func (l *lane) user() landscape.User {
	return landscape.User{l.land.Garden.Name: l.land.Garden.Config, l.source.Name: l.source.Config, l.destination.Name: l.destination.Config}
}

// setGuards makes the API servers call only these paths of the webhook for the shoot. Under the failure policy
// Ignore, a path that is not called is the same as one that is down.
func (l *lane) setGuards(ctx context.Context, namespace string, guards []string) error {
	labels := map[string]*string{landscape.LabelProject: new(landscape.GuardedProject)}
	for _, guard := range allGuards {
		labels[landscape.LabelSkip(guard)] = new("true")
		if slices.Contains(guards, guard) {
			labels[landscape.LabelSkip(guard)] = nil
		}
	}
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":%s}}`, fixture.JSON(labels)))
	label := func(cluster *landscape.Cluster, name string) error {
		return client.IgnoreNotFound(cluster.Client.Patch(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, patch))
	}
	return errors.Join(label(l.land.Garden, landscape.ProjectNamespace(l.project)), label(l.source, namespace), label(l.destination, namespace))
}

// remove deletes the objects of a stopped shoot that the plugin lists for later ones. Gardener refuses to delete a
// Shoot that is still migrating, so a few stay.
func (l *lane) remove(ctx context.Context, s *landscape.RunningShoot) {
	_ = l.land.Garden.Client.Delete(ctx, &gardencorev1beta1.Shoot{ObjectMeta: metav1.ObjectMeta{Namespace: s.Key.Namespace, Name: s.Key.Name}})
	_ = l.destination.Client.Delete(ctx, &extensionsv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}})
	_ = l.destination.Client.Delete(ctx, &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: v1beta1constants.DeploymentNameMachineControllerManager}})
}
