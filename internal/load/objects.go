package load

import (
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/apijson"
	"github.com/machinestate/machinestate/internal/jsonscan"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// header is what tells objects apart.
type header struct {
	namespace, name string
}

func headerOf(object []byte) header {
	metadata := jsonscan.Find(object, "metadata")
	return header{jsonscan.String(jsonscan.Find(metadata, "namespace")), jsonscan.String(jsonscan.Find(metadata, "name"))}
}

func parseShoot(data []byte) (*gardencorev1beta1.Shoot, error) {
	shoot, err := apijson.Parse[gardencorev1beta1.Shoot](data)
	// Only the time of the binding is of use.
	shoot.ManagedFields = slices.DeleteFunc(shoot.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource != "binding" })
	return shoot, err
}

// parseController reads the Deployment of machine-controller-manager.
func parseController(data []byte) (*inspect.Controller, error) {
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

// bastion is a Bastion, as the shoot that it belongs to and its own name.
type bastion struct {
	shoot header
	name  string
}

func parseBastion(data []byte) (*bastion, error) {
	own := headerOf(data)
	return &bastion{header{own.namespace, jsonscan.String(jsonscan.Find(data, "spec", "shootRef", "name"))}, own.name}, nil
}

func bastionsOf(s *inspect.Snapshot, all []*bastion) (names []string) {
	for _, b := range all {
		if b.shoot == (header{s.Namespace, s.Name}) {
			names = append(names, b.name)
		}
	}
	return names
}
