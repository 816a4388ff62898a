package source

import (
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// CloudProfile is the part of a CloudProfile or NamespacedCloudProfile that says where its shoots may be scheduled.
type CloudProfile struct {
	Spec   cloudProfileSpec `json:"spec"`
	Status struct {
		// CloudProfileSpec is what a NamespacedCloudProfile has together with its parent.
		CloudProfileSpec cloudProfileSpec `json:"cloudProfileSpec"`
	} `json:"status"`
}

type cloudProfileSpec struct {
	SeedSelector struct {
		ProviderTypes []string `json:"providerTypes"`
	} `json:"seedSelector"`
}

// CloudProfileOf returns the key of the shoot's profile. It has a namespace only for a NamespacedCloudProfile,
// and is empty if the Shoot is not known.
func CloudProfileOf(s *inspect.Snapshot) Key {
	switch {
	case s.Shoot == nil:
		return Key{}
	case s.Shoot.Spec.CloudProfile == nil:
		return Key{Name: ptr.Deref(s.Shoot.Spec.CloudProfileName, "")} //nolint:staticcheck // Old shoots still use it.
	case s.Shoot.Spec.CloudProfile.Kind == v1beta1constants.CloudProfileReferenceKindNamespacedCloudProfile:
		return Key{Namespace: s.Namespace, Name: s.Shoot.Spec.CloudProfile.Name}
	default:
		return Key{Name: s.Shoot.Spec.CloudProfile.Name}
	}
}

// SeedProviders returns the providers of the seeds that the scheduler considers for the shoot.
func (p *CloudProfile) SeedProviders(s *inspect.Snapshot) []string {
	for _, spec := range []cloudProfileSpec{p.Spec, p.Status.CloudProfileSpec} {
		if len(spec.SeedSelector.ProviderTypes) > 0 {
			return spec.SeedSelector.ProviderTypes
		}
	}
	return []string{s.Shoot.Spec.Provider.Type}
}
