package extension

import (
	"context"
	"fmt"

	extensionscontroller "github.com/gardener/gardener/extensions/pkg/controller"
	"github.com/gardener/gardener/extensions/pkg/controller/worker"
	"github.com/gardener/gardener/extensions/pkg/controller/worker/genericactuator"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"github.com/gardener/gardener/pkg/controllerutils"
	"github.com/gardener/gardener/pkg/utils"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/machinestate/machinestate/test/fixture"
)

// LabelZone is the zone's key in node templates. Most providers set only their CSI driver's key there.
const LabelZone = "topology.csi.cloud.example.com/zone"

// DeploymentName returns the name of a pool's MachineDeployment in a zone, counted from 1.
func DeploymentName(namespace, pool string, zone int) string {
	return fmt.Sprintf("%s-%s-z%d", namespace, pool, zone)
}

type delegateFactory struct{ seed client.Client }

func (f delegateFactory) WorkerDelegate(_ context.Context, w *extensionsv1alpha1.Worker, cluster *extensionscontroller.Cluster) (genericactuator.WorkerDelegate, error) {
	d := &delegate{seed: f.seed, worker: w}
	for _, pool := range w.Spec.Pools {
		hash, err := worker.WorkerPoolHash(pool, cluster, nil, nil)
		if err != nil {
			return nil, err
		}
		for i, zone := range pool.Zones {
			name := DeploymentName(w.Namespace, pool.Name, i+1)
			d.poolZones = append(d.poolZones, poolZone{pool: pool, zone: zone, zoneIndex: i, deployment: name, class: name + "-" + hash})
		}
	}
	return d, nil
}

// poolZone is one zone of one pool.
type poolZone struct {
	pool              extensionsv1alpha1.WorkerPool
	zone              string
	zoneIndex         int
	deployment, class string
}

type delegate struct {
	seed      client.Client
	worker    *extensionsv1alpha1.Worker
	poolZones []poolZone
}

func (d *delegate) GenerateMachineDeployments(context.Context) (worker.MachineDeployments, error) {
	var deployments worker.MachineDeployments
	for _, z := range d.poolZones {
		pool := z.pool
		index := int32(z.zoneIndex)
		zones := int32(len(pool.Zones))
		update := machinev1alpha1.UpdateConfiguration{
			MaxSurge:       new(worker.DistributePositiveIntOrPercent(index, pool.MaxSurge, zones, pool.Maximum)),
			MaxUnavailable: new(worker.DistributePositiveIntOrPercent(index, pool.MaxUnavailable, zones, pool.Minimum)),
		}
		settings := ptr.Deref(pool.MachineControllerManagerSettings, gardencorev1beta1.MachineControllerManagerSettings{})
		deployments = append(deployments, worker.MachineDeployment{
			Name: z.deployment, PoolName: pool.Name, ClassName: z.class, SecretName: z.class,
			Minimum:     worker.DistributeOverZones(index, pool.Minimum, zones),
			Maximum:     worker.DistributeOverZones(index, pool.Maximum, zones),
			Strategy:    strategyOf(pool, update),
			Labels:      utils.MergeStringMaps(pool.Labels, map[string]string{LabelZone: z.zone}),
			Annotations: pool.Annotations, Taints: pool.Taints,
			MachineConfiguration:         genericactuator.ReadMachineConfiguration(pool),
			AutoPreserveFailedMachineMax: worker.DistributeOverZones(index, ptr.Deref(settings.AutoPreserveFailedMachineMax, 0), zones),
		})
	}
	return deployments, nil
}

var inPlaceOrchestrations = map[gardencorev1beta1.MachineUpdateStrategy]machinev1alpha1.OrchestrationType{
	gardencorev1beta1.AutoInPlaceUpdate:   machinev1alpha1.OrchestrationTypeAuto,
	gardencorev1beta1.ManualInPlaceUpdate: machinev1alpha1.OrchestrationTypeManual,
}

func strategyOf(pool extensionsv1alpha1.WorkerPool, update machinev1alpha1.UpdateConfiguration) machinev1alpha1.MachineDeploymentStrategy {
	if orchestration, isInPlace := inPlaceOrchestrations[ptr.Deref(pool.UpdateStrategy, "")]; isInPlace {
		return machinev1alpha1.MachineDeploymentStrategy{
			Type:          machinev1alpha1.InPlaceUpdateMachineDeploymentStrategyType,
			InPlaceUpdate: &machinev1alpha1.InPlaceUpdateMachineDeployment{UpdateConfiguration: update, OrchestrationType: orchestration},
		}
	}
	return machinev1alpha1.MachineDeploymentStrategy{
		Type:          machinev1alpha1.RollingUpdateMachineDeploymentStrategyType,
		RollingUpdate: &machinev1alpha1.RollingUpdateMachineDeployment{UpdateConfiguration: update},
	}
}

func (d *delegate) DeployMachineClasses(ctx context.Context) error {
	for _, z := range d.poolZones {
		if err := d.deployClass(ctx, z); err != nil {
			return err
		}
	}
	return nil
}

func (d *delegate) deployClass(ctx context.Context, z poolZone) error {
	namespace := d.worker.Namespace
	userData, err := worker.FetchUserData(ctx, d.seed, namespace, z.pool)
	if err != nil {
		return err
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: z.class}}
	if _, err := controllerutils.GetAndCreateOrMergePatch(ctx, d.seed, secret, func() error {
		metav1.SetMetaDataLabel(&secret.ObjectMeta, v1beta1constants.GardenerPurpose, v1beta1constants.GardenPurposeMachineClass)
		secret.Data = map[string][]byte{"userData": userData}
		return nil
	}); err != nil {
		return err
	}
	class := &machinev1alpha1.MachineClass{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: z.class}}
	_, err = controllerutils.GetAndCreateOrMergePatch(ctx, d.seed, class, func() error {
		class.Provider = fixture.Provider
		class.ProviderSpec = runtime.RawExtension{Raw: fixture.JSON(z.pool.MachineImage)}
		class.SecretRef = &corev1.SecretReference{Namespace: namespace, Name: secret.Name}
		class.CredentialsSecretRef = &d.worker.Spec.SecretRef
		class.NodeTemplate = &machinev1alpha1.NodeTemplate{
			Capacity: z.pool.NodeTemplate.Capacity, InstanceType: z.pool.MachineType, Region: d.worker.Spec.Region, Zone: z.zone,
		}
		return nil
	})
	return err
}

func (*delegate) UpdateMachineImagesStatus(context.Context) error { return nil }
func (*delegate) PreReconcileHook(context.Context) error          { return nil }
func (*delegate) PostReconcileHook(context.Context) error         { return nil }
func (*delegate) PreDeleteHook(context.Context) error             { return nil }
func (*delegate) PostDeleteHook(context.Context) error            { return nil }
