package source

import (
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Key is an object's namespace and name.
type Key = types.NamespacedName

// KeyOf returns the key of a shoot.
func KeyOf(s *inspect.Snapshot) Key { return Key{Namespace: s.Namespace, Name: s.Name} }

// ParseShoot reads a Shoot. Of its managedFields it keeps only the time of the binding.
func ParseShoot(data []byte) (*gardencorev1beta1.Shoot, error) {
	shoot, err := apijson.Parse[gardencorev1beta1.Shoot](data)
	shoot.ManagedFields = slices.DeleteFunc(shoot.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource != "binding"
	})
	return shoot, err
}

// ParsePlacement reads only a Shoot's name, its seeds and its stage, so that no other field can keep it from
// being counted.
func ParsePlacement(data []byte) (*gardencorev1beta1.Shoot, error) {
	var placement struct {
		Spec struct {
			SeedName *string `json:"seedName"`
		} `json:"spec"`
		Status struct {
			SeedName      *string `json:"seedName"`
			LastOperation struct {
				Type  gardencorev1beta1.LastOperationType  `json:"type"`
				State gardencorev1beta1.LastOperationState `json:"state"`
			} `json:"lastOperation"`
		} `json:"status"`
	}
	err := apijson.Unmarshal(data, &placement)
	key := apijson.KeyOf(data)
	operation := placement.Status.LastOperation
	return &gardencorev1beta1.Shoot{
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
		Spec:       gardencorev1beta1.ShootSpec{SeedName: placement.Spec.SeedName},
		Status: gardencorev1beta1.ShootStatus{
			SeedName:      placement.Status.SeedName,
			LastOperation: &gardencorev1beta1.LastOperation{Type: operation.Type, State: operation.State},
		},
	}, err
}

// ParseController reads the Deployment of machine-controller-manager.
func ParseController(data []byte) (*inspect.Controller, error) {
	var deployment struct {
		Metadata struct {
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
		Spec struct {
			Replicas *int32 `json:"replicas"`
		} `json:"spec"`
		Status struct {
			Replicas int32 `json:"replicas"`
		} `json:"status"`
	}
	err := apijson.Unmarshal(data, &deployment)
	return &inspect.Controller{
		Replicas: max(ptr.Deref(deployment.Spec.Replicas, 1), deployment.Status.Replicas),
		Held:     deployment.Metadata.Annotations[inspect.KeyRepair] != "",
	}, err
}

// SeedShoots returns the names of the seeds by their shoots.
func SeedShoots(managed []*kube.ManagedSeed) map[Key]string {
	seeds := map[Key]string{}
	for _, m := range managed {
		seeds[m.Shoot()] = m.Metadata.Name
	}
	return seeds
}
