package cluster

import (
	"context"
	"slices"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// readEvents lists the Events of each Shoot, and those of the Worker, the machine objects and the controller in its seed.
func (b *batch) readEvents(ctx context.Context, around *source.Surroundings) {
	source.ForEach(b.shoots, source.ParallelRequests, func(s *inspect.Snapshot) {
		own := around.Shoots[s]
		if b.garden != nil {
			query := kube.Query{Namespace: s.Namespace, Fields: "involvedObject.name=" + s.Name}
			own.Events = append(own.Events, listEvents(ctx, b.garden, query, func(about corev1.ObjectReference) bool {
				return about.Name == s.Name && (about.Kind == "Shoot" || about.Kind == "ShootState")
			}))
		}
		// A seed that has failed would take its time again for each shoot, and one that is not proved may be another.
		if s.Gap(inspect.InputWorker) != nil || s.ControlPlaneNamespace == "" {
			return
		}
		seed, err := b.access.CurrentSeed, error(nil)
		if b.garden != nil {
			seed, err = b.access.HostSeed(ctx, s.SeedName())
		}
		if err == nil {
			own.Events = append(own.Events, listEvents(ctx, seed.Client, kube.Query{Namespace: s.ControlPlaneNamespace}, isAboutMachines))
		}
	})
}

func isAboutMachines(about corev1.ObjectReference) bool {
	kinds := []string{extensionsv1alpha1.WorkerResource, inspect.KindMachineDeployment, inspect.KindMachineSet, inspect.KindMachine}
	return slices.Contains(kinds, about.Kind) ||
		(about.Kind == "Deployment" && about.Name == v1beta1constants.DeploymentNameMachineControllerManager)
}

func listEvents(ctx context.Context, client *kube.Client, query kube.Query, isWanted func(corev1.ObjectReference) bool) source.Events {
	items, _, err := kube.ListEach(ctx, client, kube.Events, query, apijson.Parse[corev1.Event])
	items = slices.DeleteFunc(items, func(event *corev1.Event) bool { return !isWanted(event.InvolvedObject) })
	return source.Events{Cluster: client.Name, Items: items, Err: err}
}
