package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/machinestate/machinestate/internal/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/pkg/validate/admission"
)

// The webhook's paths.
const (
	PathWorker     = "/validate-worker"
	PathBinding    = "/validate-binding"
	PathShootState = "/validate-shootstate"
)

// route is one path of the webhook.
type route struct {
	path, role string
	// rules are those that its verdicts can name.
	rules []string
	// review parses the request and gives package admission its reads. They use no cache, because a stage
	// that is a second old can turn a hand-over into a duplicate. Few requests need a read.
	review func(*Guard, context.Context, *admissionv1.AdmissionRequest, admission.Options) (admission.Verdict, error)
}

var routes = []route{
	{PathWorker, roleSeed, []string{validate.DuplicateState}, (*Guard).reviewWorker},
	{PathBinding, roleGarden, []string{validate.DuplicateState, validate.NotMigratable}, (*Guard).reviewBinding},
	{PathShootState, roleGarden, []string{validate.DuplicateState, validate.IncompleteState}, (*Guard).reviewShootState},
}

func (g *Guard) reviewWorker(ctx context.Context, request *admissionv1.AdmissionRequest, options admission.Options) (admission.Verdict, error) {
	old, current, err := parseObjects(request, inspect.ParseWorker)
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

func (g *Guard) reviewBinding(ctx context.Context, request *admissionv1.AdmissionRequest, options admission.Options) (admission.Verdict, error) {
	old, current, err := parseObjects(request, apijson.Parse[gardencorev1beta1.Shoot])
	if err != nil || old == nil {
		return admission.Verdict{}, err
	}
	return admission.Binding(admission.BindingRequest{
		Old: old, New: current, Seed: g.seedReader(ctx),
		ShootState: func() (*inspect.ShootState, error) {
			return kube.Read(ctx, g.Cluster, kube.ShootStates.Named(old.Namespace, old.Name), inspect.ParseShootState)
		},
	}, options)
}

func (g *Guard) reviewShootState(ctx context.Context, request *admissionv1.AdmissionRequest, options admission.Options) (admission.Verdict, error) {
	old, current, err := parseObjects(request, inspect.ParseShootState)
	if err != nil {
		return admission.Verdict{}, err
	}
	return admission.ShootState(admission.ShootStateRequest{
		Old: old, New: current, Seed: g.seedReader(ctx),
		Shoot: func() (*gardencorev1beta1.Shoot, error) {
			ref := kube.Shoots.Named(cmp.Or(current.Namespace, request.Namespace), current.Name)
			return kube.Read(ctx, g.Cluster, ref, apijson.Parse[gardencorev1beta1.Shoot])
		},
	}, options)
}

func (g *Guard) seedReader(ctx context.Context) func(string) (*gardencorev1beta1.Seed, error) {
	return func(name string) (*gardencorev1beta1.Seed, error) {
		return kube.Read(ctx, g.Cluster, kube.Seeds.Named("", name), apijson.Parse[gardencorev1beta1.Seed])
	}
}

// parseObjects parses the new object and, unless the request is a create, the old one.
func parseObjects[T any](request *admissionv1.AdmissionRequest, parse func([]byte) (*T, error)) (old, current *T, err error) {
	// A RawExtension leaves Raw empty for null.
	if len(request.Object.Raw) == 0 {
		return nil, nil, errors.New("the request has no object")
	}
	current, err = parse(request.Object.Raw)
	if err == nil && len(request.OldObject.Raw) > 0 {
		old, err = parse(request.OldObject.Raw)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("the request's object cannot be parsed: %w", err)
	}
	return old, current, nil
}
