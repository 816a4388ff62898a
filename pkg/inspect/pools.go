package inspect

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
)

// WorkerPool has the fields of extensionsv1alpha1.WorkerPool that the forecast compares.
type WorkerPool struct {
	Name              string                           `json:"name"`
	Zones             []string                         `json:"zones"`
	Maximum           int32                            `json:"maximum"`
	MachineType       string                           `json:"machineType"`
	MachineImage      extensionsv1alpha1.MachineImage  `json:"machineImage"`
	Volume            *extensionsv1alpha1.Volume       `json:"volume"`
	DataVolumes       []extensionsv1alpha1.DataVolume  `json:"dataVolumes"`
	Labels            map[string]string                `json:"labels"`
	KubernetesVersion *string                          `json:"kubernetesVersion"`
	KubeletConfig     *gardencorev1beta1.KubeletConfig `json:"kubeletConfig"`
	UpdateStrategy    *string                          `json:"updateStrategy"`
	ProviderConfig    *k8sruntime.RawExtension         `json:"providerConfig"`
}

// PoolChange is a difference between a pool in the Shoot and what gardenlet last applied to the Worker.
type PoolChange struct {
	Pool string
	// Field is empty if the pool was removed. Applied and Wanted are empty for values that are not shown.
	Field, Applied, Wanted string
}

// The fields of a PoolChange that change the deployments. Every other field changes the MachineClass.
const (
	fieldZones   = "zones"
	fieldMaximum = "maximum for a zone"
)

// pendingPoolChanges lists the changes that wait for the maintenance window and would delete machines.
// Such changes do not increase the Shoot's generation, but a restore applies them.
func (s *Snapshot) pendingPoolChanges(state *State) []PoolChange {
	if s.Worker == nil || !s.confinesChanges() {
		return nil
	}
	entries := state.entriesByPool()
	var changes []PoolChange
	for i := range s.Worker.Pools {
		applied := &s.Worker.Pools[i]
		if !slices.ContainsFunc(entries[applied.Name], func(d *Deployment) bool { return len(d.Counted()) > 0 }) {
			continue
		}
		wanted := s.pool(applied.Name)
		if wanted == nil {
			changes = append(changes, PoolChange{Pool: applied.Name})
			continue
		}
		changes = append(changes, comparePool(applied, wanted, &s.Shoot.Spec.Kubernetes)...)
		changes = append(changes, s.compareNodeLocalDNS(applied, wanted, ptr.Deref(s.AppliedIPVS, usesIPVS(s.Shoot)))...)
		for _, d := range entries[applied.Name] {
			before, hadZone := s.zoneShare(applied.Maximum, applied.Zones, d.Name)
			after, hasZone := s.zoneShare(wanted.Maximum, wanted.Zones, d.Name)
			if hadZone && hasZone && after < before && after < len(d.Counted()) {
				changes = append(changes, PoolChange{applied.Name, fieldMaximum, strconv.Itoa(before), strconv.Itoa(after)})
			}
		}
	}
	return changes
}

func (s *Snapshot) confinesChanges() bool {
	return s.Shoot != nil && s.Shoot.Spec.Maintenance != nil && ptr.Deref(s.Shoot.Spec.Maintenance.ConfineSpecUpdateRollout, false)
}

// entriesByPool groups the entries by pool.
func (s *State) entriesByPool() map[string][]*Deployment {
	entries := map[string][]*Deployment{}
	for i := range s.Deployments {
		d := &s.Deployments[i]
		entries[d.pool()] = append(entries[d.pool()], d)
	}
	return entries
}

// WantsDeployment reports whether the Worker lists the deployment and the Shoot has its pool. What is unknown
// is not checked.
func (s *Snapshot) WantsDeployment(deployment, pool string) bool {
	if s.Worker != nil && len(s.Worker.Wanted) > 0 && !slices.Contains(s.Worker.Wanted, deployment) {
		return false
	}
	return s.Shoot == nil || pool == "" || s.pool(pool) != nil
}

// pool returns the Shoot's pool of that name, or nil.
func (s *Snapshot) pool(name string) *gardencorev1beta1.Worker {
	pools := s.Shoot.Spec.Provider.Workers
	if i := slices.IndexFunc(pools, func(w gardencorev1beta1.Worker) bool { return w.Name == name }); i >= 0 {
		return &pools[i]
	}
	return nil
}

// comparePool compares the zones, which determine the deployments' names, and the fields that determine the
// MachineClass's name.
func comparePool(applied *WorkerPool, wanted *gardencorev1beta1.Worker, kubernetes *gardencorev1beta1.Kubernetes) (changes []PoolChange) {
	compare := func(field, before, after string) {
		if before != after {
			changes = append(changes, PoolChange{applied.Name, field, before, after})
		}
	}
	// Adding a zone at the end does not rename any deployment.
	if len(wanted.Zones) < len(applied.Zones) || !slices.Equal(applied.Zones, wanted.Zones[:len(applied.Zones)]) {
		compare(fieldZones, strings.Join(applied.Zones, ","), strings.Join(wanted.Zones, ","))
	}
	compare("machine type", applied.MachineType, wanted.Machine.Type)
	if image := wanted.Machine.Image; image != nil {
		compare("image", applied.MachineImage.Name+" "+applied.MachineImage.Version,
			image.Name+" "+ptr.Deref(image.Version, applied.MachineImage.Version))
	}
	before := ptr.Deref(applied.Volume, extensionsv1alpha1.Volume{})
	after := ptr.Deref(wanted.Volume, gardencorev1beta1.Volume{})
	compare("volume size", before.Size, after.VolumeSize)
	compare("volume type", ptr.Deref(before.Type, ""), ptr.Deref(after.Type, ""))
	if !ptr.Equal(before.Encrypted, after.Encrypted) {
		changes = append(changes, PoolChange{Pool: applied.Name, Field: "volume encryption"})
	}
	if !slices.EqualFunc(applied.DataVolumes, wanted.DataVolumes, sameDataVolume) {
		changes = append(changes, PoolChange{Pool: applied.Name, Field: "set of data volumes"})
	}
	if cri := applied.Labels[extensionsv1alpha1.CRINameWorkerLabel]; cri != "" && wanted.CRI != nil {
		compare("container runtime", cri, string(wanted.CRI.Name))
	}

	poolKubernetes := ptr.Deref(wanted.Kubernetes, gardencorev1beta1.WorkerKubernetes{})
	if applied.KubernetesVersion != nil {
		compare("Kubernetes version", minorVersion(*applied.KubernetesVersion),
			minorVersion(ptr.Deref(poolKubernetes.Version, kubernetes.Version)))
	}
	// Older gardenlets record neither the update strategy nor the kubelet's configuration.
	if applied.UpdateStrategy != nil && !sameKubelet(applied.KubeletConfig, cmp.Or(poolKubernetes.Kubelet, kubernetes.Kubelet)) {
		changes = append(changes, PoolChange{Pool: applied.Name, Field: "kubelet configuration"})
	}
	if !apijson.Same(ptr.Deref(applied.ProviderConfig, k8sruntime.RawExtension{}).Raw,
		ptr.Deref(wanted.ProviderConfig, k8sruntime.RawExtension{}).Raw) {
		changes = append(changes, PoolChange{Pool: applied.Name, Field: "providerConfig"})
	}
	return changes
}

// MayHideChangeOfIPVS reports whether a pending change of kube-proxy's mode would change a pool's class, and nothing
// shows which mode was applied.
func (s *Snapshot) MayHideChangeOfIPVS() bool {
	if s.AppliedIPVS != nil || s.Worker == nil || !s.confinesChanges() || s.Hibernated() {
		return false
	}
	return slices.ContainsFunc(s.Worker.Pools, func(applied WorkerPool) bool {
		wanted := s.pool(applied.Name)
		return wanted != nil && len(s.compareNodeLocalDNS(&applied, wanted, !usesIPVS(s.Shoot))) > 0
	})
}

// compareNodeLocalDNS finds a change of whether node-local DNS is part of the MachineClass's name. It is so below
// Kubernetes 1.34, and from then on with kube-proxy in IPVS mode.
func (s *Snapshot) compareNodeLocalDNS(applied *WorkerPool, wanted *gardencorev1beta1.Worker, hadIPVS bool) []PoolChange {
	spec, strategy := &s.Shoot.Spec, ptr.Deref(wanted.UpdateStrategy, "")
	hadDNS, err := strconv.ParseBool(applied.Labels[v1beta1constants.LabelNodeLocalDNS])
	if err != nil || strategy == gardencorev1beta1.AutoInPlaceUpdate || strategy == gardencorev1beta1.ManualInPlaceUpdate {
		return nil
	}
	dns := ptr.Deref(spec.SystemComponents, gardencorev1beta1.SystemComponents{}).NodeLocalDNS
	hasDNS, hasIPVS := dns != nil && dns.Enabled, usesIPVS(s.Shoot)
	kubernetes, err := version.ParseGeneric(ptr.Deref(ptr.Deref(wanted.Kubernetes, gardencorev1beta1.WorkerKubernetes{}).Version,
		spec.Kubernetes.Version))
	isBelow134 := err != nil || kubernetes.Minor() < 34
	switch {
	case (hadDNS && (isBelow134 || hadIPVS)) == (hasDNS && (isBelow134 || hasIPVS)):
		return nil
	case hadDNS != hasDNS:
		return []PoolChange{{applied.Name, "node-local DNS", strconv.FormatBool(hadDNS), strconv.FormatBool(hasDNS)}}
	default:
		return []PoolChange{{applied.Name, "IPVS mode under node-local DNS", strconv.FormatBool(hadIPVS), strconv.FormatBool(hasIPVS)}}
	}
}

func usesIPVS(shoot *gardencorev1beta1.Shoot) bool {
	proxy := ptr.Deref(shoot.Spec.Kubernetes.KubeProxy, gardencorev1beta1.KubeProxyConfig{})
	return ptr.Deref(proxy.Enabled, false) && ptr.Deref(proxy.Mode, "") == gardencorev1beta1.ProxyModeIPVS
}

func sameDataVolume(a extensionsv1alpha1.DataVolume, b gardencorev1beta1.DataVolume) bool {
	return a.Name == b.Name && a.Size == b.VolumeSize && ptr.Equal(a.Type, b.Type) && ptr.Equal(a.Encrypted, b.Encrypted)
}

// sameKubelet compares the fields whose change causes a rolling update.
func sameKubelet(a, b *gardencorev1beta1.KubeletConfig) bool {
	rolloutFields := func(config *gardencorev1beta1.KubeletConfig) gardencorev1beta1.KubeletConfig {
		all := ptr.Deref(config, gardencorev1beta1.KubeletConfig{})
		return gardencorev1beta1.KubeletConfig{
			KubeReserved: all.KubeReserved, EvictionHard: all.EvictionHard, CPUManagerPolicy: all.CPUManagerPolicy,
		}
	}
	return equality.Semantic.DeepEqual(rolloutFields(a), rolloutFields(b))
}

func minorVersion(full string) string {
	parts := strings.Split(full, ".")
	return strings.Join(parts[:min(len(parts), 2)], ".")
}
