package snapshot

import (
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/apijson"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Key is an object's namespace and name.
type Key = types.NamespacedName

// ParseShoot reads a Shoot. Of its managedFields it keeps only the time of the binding.
func ParseShoot(data []byte) (*gardencorev1beta1.Shoot, error) {
	shoot, err := apijson.Parse[gardencorev1beta1.Shoot](data)
	shoot.ManagedFields = slices.DeleteFunc(shoot.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource != "binding" })
	return shoot, err
}

// ParseController reads the Deployment of machine-controller-manager.
func ParseController(data []byte) (*inspect.Controller, error) {
	var deployment struct {
		Spec struct {
			Replicas *int32 `json:"replicas"`
		} `json:"spec"`
		Status struct {
			Replicas int32 `json:"replicas"`
		} `json:"status"`
	}
	err := apijson.Unmarshal(data, &deployment)
	return &inspect.Controller{Replicas: max(ptr.Deref(deployment.Spec.Replicas, 1), deployment.Status.Replicas)}, err
}

// Bastion is the part of a Bastion that ties it to a shoot.
type Bastion struct {
	Metadata struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		ShootRef struct {
			Name string `json:"name"`
		} `json:"shootRef"`
	} `json:"spec"`
}

// BastionsOf returns the names of the shoot's Bastions.
func BastionsOf(s *inspect.Snapshot, all []*Bastion) []string {
	var names []string
	for _, b := range all {
		if b.Metadata.Namespace == s.Namespace && b.Spec.ShootRef.Name == s.Name {
			names = append(names, b.Metadata.Name)
		}
	}
	return names
}
