package inspect

import (
	"fmt"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
)

// Cluster is the extension resource that describes a shoot to its seed. gardenlet updates it when an
// operation starts and when one succeeds, so it can be older than the objects in the garden.
type Cluster struct {
	// Name is the control plane namespace.
	Name string
	// Shoot has no conditions. gardenlet does not update the Cluster when those change.
	Shoot *gardencorev1beta1.Shoot
	// Seed is the seed that holds the Cluster. It is nil for a self-hosted shoot.
	Seed *gardencorev1beta1.Seed
}

// ParseCluster reads a Cluster's JSON, which must be valid.
func ParseCluster(data []byte) (*Cluster, error) {
	var cluster struct {
		Metadata struct {
			Name string `json:"name"`
		} `json:"metadata"`
		Spec struct {
			Shoot jsontext.Value `json:"shoot"`
			Seed  jsontext.Value `json:"seed"`
		} `json:"spec"`
	}
	if err := apijson.Unmarshal(data, &cluster); err != nil {
		return nil, err
	}
	shoot, err := parseEmbedded[gardencorev1beta1.Shoot](cluster.Spec.Shoot)
	if err != nil {
		return nil, fmt.Errorf("spec.shoot: %w", err)
	}
	if shoot != nil {
		shoot.Status.Conditions = nil
	}
	seed, err := parseEmbedded[gardencorev1beta1.Seed](cluster.Spec.Seed)
	if err != nil {
		return nil, fmt.Errorf("spec.seed: %w", err)
	}
	return &Cluster{Name: cluster.Metadata.Name, Shoot: shoot, Seed: seed}, nil
}

// UsesIPVS reports whether the Cluster's Shoot has kube-proxy in IPVS mode. It is nil without a Cluster or its Shoot.
func (c *Cluster) UsesIPVS() *bool {
	if c == nil || c.Shoot == nil {
		return nil
	}
	return new(usesIPVS(c.Shoot))
}

// parseEmbedded decodes an object in a Cluster's spec. It returns nil if the object is absent, or is not an object with metadata.
func parseEmbedded[T any](data []byte) (*T, error) {
	if len(data) == 0 {
		return nil, nil
	}
	var object struct {
		Metadata *struct{} `json:"metadata"`
	}
	if apijson.Unmarshal(data, &object) != nil || object.Metadata == nil {
		return nil, nil //nolint:nilerr // Any JSON is allowed there.
	}
	return apijson.Parse[T](data)
}
