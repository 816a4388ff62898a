package cluster

import (
	"context"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// controlPlaneNamespace is empty, for all namespaces, if the batch has several shoots.
func (b *batch) controlPlaneNamespace() string {
	return b.common(func(s *inspect.Snapshot) string { return s.ControlPlaneNamespace })
}

// owned is an object with the shoot that it belongs to.
type owned[T any] struct {
	shoot  *inspect.Snapshot
	object T
}

// listOwned lists a namespaced resource in the batch's seed, and parses only the objects of its shoots. It also
// returns an error for each shoot that has an object which cannot be decoded.
func listOwned[T any](ctx context.Context, b *batch, resource kube.Resource, query kube.Query,
	parse func([]byte) (T, error)) ([]*owned[T], map[*inspect.Snapshot]error, error) {
	byNamespace := map[string]*inspect.Snapshot{}
	for _, s := range b.shoots {
		byNamespace[s.ControlPlaneNamespace] = s
	}
	query.Namespace = b.controlPlaneNamespace()
	objects, undecoded, err := kube.ListEach(ctx, b.seed.Client, resource, query, func(data []byte) (*owned[T], error) {
		s := byNamespace[apijson.KeyOf(data).Namespace]
		if s == nil {
			return nil, nil
		}
		object, err := parse(data)
		return &owned[T]{s, object}, err
	})
	errs := map[*inspect.Snapshot]error{}
	for key, err := range undecoded {
		errs[byNamespace[key.Namespace]] = err
	}
	return objects, errs, err
}
