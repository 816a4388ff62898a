package inspect

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/apijson"
)

// PoolChange is a difference between a pool in the Shoot and what gardenlet last applied to the Worker.
type PoolChange struct {
	Pool string
	// Field is empty if the pool was removed. Applied and Wanted are empty where they are not for display.
	Field, Applied, Wanted string
}

// The fields of a PoolChange that do not lead to another MachineClass alone.
const (
	fieldZones   = "zones"
	fieldMaximum = "maximum"
)

// pendingPoolChanges lists the changes that cost machines, among those that wait for the maintenance
// window. They do not raise the Shoot's generation, yet a restore applies them.
func (s *Snapshot) pendingPoolChanges(state *State) []PoolChange {
	if s.Shoot == nil || s.Worker == nil || s.Shoot.Spec.Maintenance == nil || !ptr.Deref(s.Shoot.Spec.Maintenance.ConfineSpecUpdateRollout, false) {
		return nil
	}
	machines := map[string]int{}
	for _, m := range state.Machines {
		machines[m.Pool]++
	}
	var changes []PoolChange
	for i := range s.Worker.pools {
		applied := &s.Worker.pools[i]
		if machines[applied.Name] == 0 {
			continue
		}
		wanted := s.pool(applied.Name)
		if wanted == nil {
			changes = append(changes, PoolChange{Pool: applied.Name})
			continue
		}
		changes = append(changes, comparePool(applied, wanted, &s.Shoot.Spec.Kubernetes)...)
		if wanted.Maximum < applied.Maximum && int(wanted.Maximum) < machines[applied.Name] {
			changes = append(changes, PoolChange{applied.Name, fieldMaximum, strconv.Itoa(int(applied.Maximum)), strconv.Itoa(int(wanted.Maximum))})
		}
	}
	return changes
}

// pool returns the Shoot's pool of that name, or nil.
func (s *Snapshot) pool(name string) *gardencorev1beta1.Worker {
	pools := s.Shoot.Spec.Provider.Workers
	if i := slices.IndexFunc(pools, func(w gardencorev1beta1.Worker) bool { return w.Name == name }); i >= 0 {
		return &pools[i]
	}
	return nil
}

// comparePool compares the zones, which name the deployments, and what goes into the name of the class.
func comparePool(applied *extensionsv1alpha1.WorkerPool, wanted *gardencorev1beta1.Worker, kubernetes *gardencorev1beta1.Kubernetes) (changes []PoolChange) {
	compare := func(field, before, after string) {
		if before != after {
			changes = append(changes, PoolChange{applied.Name, field, before, after})
		}
	}
	// A zone that is added at the end only adds a deployment.
	if len(wanted.Zones) < len(applied.Zones) || !slices.Equal(applied.Zones, wanted.Zones[:len(applied.Zones)]) {
		compare(fieldZones, strings.Join(applied.Zones, ","), strings.Join(wanted.Zones, ","))
	}
	compare("machine type", applied.MachineType, wanted.Machine.Type)
	if image := wanted.Machine.Image; image != nil {
		compare("image", applied.MachineImage.Name+" "+applied.MachineImage.Version, image.Name+" "+ptr.Deref(image.Version, applied.MachineImage.Version))
	}
	before, after := ptr.Deref(applied.Volume, extensionsv1alpha1.Volume{}), ptr.Deref(wanted.Volume, gardencorev1beta1.Volume{})
	compare("volume size", before.Size, after.VolumeSize)
	compare("volume type", ptr.Deref(before.Type, ""), ptr.Deref(after.Type, ""))
	if cri := applied.Labels[extensionsv1alpha1.CRINameWorkerLabel]; cri != "" && wanted.CRI != nil {
		compare("container runtime", cri, string(wanted.CRI.Name))
	}

	own := ptr.Deref(wanted.Kubernetes, gardencorev1beta1.WorkerKubernetes{})
	if applied.KubernetesVersion != nil {
		compare("Kubernetes version", minorVersion(*applied.KubernetesVersion), minorVersion(ptr.Deref(own.Version, kubernetes.Version)))
	}
	// Older gardenlets record neither the update strategy nor the kubelet's configuration.
	if applied.UpdateStrategy != nil && !sameKubelet(applied.KubeletConfig, cmp.Or(own.Kubelet, kubernetes.Kubelet)) {
		changes = append(changes, PoolChange{Pool: applied.Name, Field: "kubelet configuration"})
	}
	if !apijson.Same(ptr.Deref(applied.ProviderConfig, k8sruntime.RawExtension{}).Raw, ptr.Deref(wanted.ProviderConfig, k8sruntime.RawExtension{}).Raw) {
		changes = append(changes, PoolChange{Pool: applied.Name, Field: "providerConfig"})
	}
	return changes
}

// sameKubelet compares the fields that roll a pool.
func sameKubelet(a, b *gardencorev1beta1.KubeletConfig) bool {
	rolling := func(config *gardencorev1beta1.KubeletConfig) gardencorev1beta1.KubeletConfig {
		all := ptr.Deref(config, gardencorev1beta1.KubeletConfig{})
		return gardencorev1beta1.KubeletConfig{KubeReserved: all.KubeReserved, EvictionHard: all.EvictionHard, CPUManagerPolicy: all.CPUManagerPolicy}
	}
	return equality.Semantic.DeepEqual(rolling(a), rolling(b))
}

func minorVersion(version string) string {
	parts := strings.Split(version, ".")
	return strings.Join(parts[:min(len(parts), 2)], ".")
}
