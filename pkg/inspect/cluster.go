package inspect

import (
	"fmt"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/apijson"
	"github.com/machinestate/machinestate/internal/jsonscan"
)

// Cluster is the extension resource that tells a seed about a shoot. gardenlet refreshes it when an
// operation starts and when one succeeds, so it can lag behind the garden.
type Cluster struct {
	// Name is the control plane namespace.
	Name  string
	Shoot *gardencorev1beta1.Shoot
	// Seed is the seed that holds the Cluster. It is nil for a self-hosted shoot.
	Seed *gardencorev1beta1.Seed
}

// ParseCluster reads a Cluster's JSON, which must be valid.
func ParseCluster(data []byte) (*Cluster, error) {
	object := fieldsOf(data)
	spec := fieldsOf(object["spec"])
	c := &Cluster{Name: jsonscan.String(jsonscan.Find(object["metadata"], "name"))}
	if jsonscan.Find(spec["shoot"], "metadata") != nil {
		if err := apijson.Unmarshal(spec["shoot"], &c.Shoot); err != nil {
			return nil, fmt.Errorf("spec.shoot: %w", err)
		}
	}
	if jsonscan.Find(spec["seed"], "metadata") != nil {
		if err := apijson.Unmarshal(spec["seed"], &c.Seed); err != nil {
			return nil, fmt.Errorf("spec.seed: %w", err)
		}
	}
	return c, nil
}
