package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/machinestate/machinestate/internal/apijson"
	"github.com/machinestate/machinestate/internal/jsonscan"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate/admission"
)

// parseBoth parses the new object and, unless the request is a create, the old one.
func parseBoth[T any](request *admissionv1.AdmissionRequest, parse func([]byte) (*T, error)) (old, current *T, err error) {
	if jsonscan.IsNull(request.Object.Raw) {
		return nil, nil, errors.New("the request has no object")
	}
	if current, err = parse(request.Object.Raw); err == nil && !jsonscan.IsNull(request.OldObject.Raw) {
		old, err = parse(request.OldObject.Raw)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("the request's object cannot be parsed: %w", err)
	}
	return old, current, nil
}

// The reads below bypass any cache: a stage that is a second old can turn a hand-over into a duplicate.
// Few requests come as far as a read.

func (g *Guard) judgeWorker(ctx context.Context, request *admissionv1.AdmissionRequest, options admission.Options) (admission.Verdict, error) {
	old, current, err := parseBoth(request, inspect.ParseWorker)
	if err != nil {
		return admission.Verdict{}, err
	}
	r := admission.WorkerRequest{Old: old, New: current, Cluster: func() (*inspect.Cluster, error) {
		return kube.Read(ctx, g.Cluster, kube.Clusters.Named("", cmp.Or(current.Namespace, request.Namespace)), inspect.ParseCluster)
	}}
	if g.Garden != nil {
		r.ShootState = func(namespace, name string) (*inspect.ShootState, error) {
			return kube.Read(ctx, g.Garden, kube.ShootStates.Named(namespace, name), inspect.ParseShootState)
		}
	}
	return admission.Worker(r, options)
}

func (g *Guard) judgeBinding(ctx context.Context, request *admissionv1.AdmissionRequest, options admission.Options) (admission.Verdict, error) {
	old, current, err := parseBoth(request, apijson.Parse[gardencorev1beta1.Shoot])
	if old == nil {
		return admission.Verdict{}, err
	}
	return admission.Binding(admission.BindingRequest{
		Old: old, New: current, Seed: g.seedReader(ctx),
		ShootState: func() (*inspect.ShootState, error) {
			return kube.Read(ctx, g.Cluster, kube.ShootStates.Named(old.Namespace, old.Name), inspect.ParseShootState)
		},
	}, options)
}

func (g *Guard) judgeShootState(ctx context.Context, request *admissionv1.AdmissionRequest, options admission.Options) (admission.Verdict, error) {
	old, current, err := parseBoth(request, inspect.ParseShootState)
	if err != nil {
		return admission.Verdict{}, err
	}
	return admission.ShootState(admission.ShootStateRequest{
		Old: old, New: current, Seed: g.seedReader(ctx),
		Shoot: func() (*gardencorev1beta1.Shoot, error) {
			return kube.Read(ctx, g.Cluster, kube.Shoots.Named(cmp.Or(current.Namespace, request.Namespace), current.Name), apijson.Parse[gardencorev1beta1.Shoot])
		},
	}, options)
}

func (g *Guard) seedReader(ctx context.Context) func(string) (*gardencorev1beta1.Seed, error) {
	return func(name string) (*gardencorev1beta1.Seed, error) {
		return kube.Read(ctx, g.Cluster, kube.Seeds.Named("", name), apijson.Parse[gardencorev1beta1.Seed])
	}
}
