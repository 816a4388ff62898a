package webhook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/cluster"
	"github.com/machinestate/machinestate/internal/store/safetycopy"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/pkg/validate/admission"
)

// The webhook's paths.
const (
	PathWorker     = "/validate-worker"
	PathController = "/validate-controller"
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
	{PathBinding, roleGarden, []string{validate.DuplicateState, validate.NotMigratable, validate.LiveMigration}, (*Guard).reviewBinding},
	{PathShootState, roleGarden, []string{validate.DuplicateState, validate.IncompleteState}, (*Guard).reviewShootState},
	{PathController, roleSeed, []string{validate.ControllerRunning}, (*Guard).reviewController},
}

func (g *Guard) reviewWorker(ctx context.Context, request *admissionv1.AdmissionRequest,
	options admission.Options) (admission.Verdict, error) {
	old, current, err := parseObjects(request, inspect.ParseWorkerWithoutPools)
	if err != nil {
		return admission.Verdict{}, err
	}
	plane := cluster.ControlPlane{Seed: g.Cluster, Namespace: cmp.Or(current.Namespace, request.Namespace)}
	return admission.Worker(admission.WorkerRequest{
		Old: old, New: current, Cluster: bind(ctx, plane.Cluster), Controller: bind(ctx, plane.Controller),
		ShootState: g.shootStateReader(ctx),
	}, options)
}

func (g *Guard) reviewController(ctx context.Context, request *admissionv1.AdmissionRequest,
	options admission.Options) (admission.Verdict, error) {
	if request.Name != v1beta1constants.DeploymentNameMachineControllerManager {
		return admission.Verdict{}, nil
	}
	plane := cluster.ControlPlane{Seed: g.Cluster, Namespace: request.Namespace}
	r := admission.ControllerRequest{
		Cluster: bind(ctx, plane.Cluster), Worker: bind(ctx, plane.Worker), Objects: bind(ctx, plane.Objects),
		ShootState: g.shootStateReader(ctx),
		Controller: func() (*inspect.Controller, error) { return source.ParseController(request.Object.Raw) },
	}
	parse := deploymentReplicas
	if request.SubResource == "scale" {
		parse = scaleReplicas
		r.Controller = bind(ctx, plane.Controller)
	}
	old, current, err := parseObjects(request, parse)
	if err != nil {
		return admission.Verdict{}, err
	}
	r.OldReplicas, r.NewReplicas = ptr.Deref(old, 0), *current
	return admission.Controller(r, options)
}

func deploymentReplicas(data []byte) (*int32, error) {
	deployment, err := apijson.Parse[appsv1.Deployment](data)
	return cmp.Or(deployment.Spec.Replicas, new(int32(1))), err
}

func scaleReplicas(data []byte) (*int32, error) {
	scale, err := apijson.Parse[autoscalingv1.Scale](data)
	return &scale.Spec.Replicas, err
}

// bind gives a read its context, which package admission does not know.
func bind[T any](ctx context.Context, read func(context.Context) (T, error)) func() (T, error) {
	return func() (T, error) { return read(ctx) }
}

// shootStateReader returns nil if the seed role has no access to the garden.
func (g *Guard) shootStateReader(ctx context.Context) func(namespace, name string) (*inspect.ShootState, error) {
	if g.Garden == nil {
		return nil
	}
	return func(namespace, name string) (*inspect.ShootState, error) {
		// A garden that hangs must leave time to decide without it.
		ctx, cancel := context.WithTimeout(ctx, g.Deadline*2/3)
		defer cancel()
		return kube.Read(ctx, g.Garden, kube.ShootStates.Named(namespace, name), inspect.ParseShootState)
	}
}

func (g *Guard) reviewBinding(ctx context.Context, request *admissionv1.AdmissionRequest,
	options admission.Options) (admission.Verdict, error) {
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

func (g *Guard) reviewShootState(ctx context.Context, request *admissionv1.AdmissionRequest,
	options admission.Options) (admission.Verdict, error) {
	old, current, err := parseObjects(request, inspect.ParseShootState)
	if err != nil {
		return admission.Verdict{}, err
	}
	current.Namespace = cmp.Or(current.Namespace, request.Namespace)
	readShoot := sync.OnceValues(func() (*gardencorev1beta1.Shoot, error) {
		return kube.Read(ctx, g.Cluster, kube.Shoots.Named(current.Namespace, current.Name), apijson.Parse[gardencorev1beta1.Shoot])
	})
	if g.SafetyCopies != nil && !ptr.Deref(request.DryRun, false) && safetycopy.MayBeSave(old, current) {
		kept := g.SafetyCopies.keep(ctx, old, current, readShoot)
		defer func() {
			select {
			case <-kept:
			case <-ctx.Done():
			}
		}()
	}
	return admission.ShootState(admission.ShootStateRequest{Old: old, New: current, Seed: g.seedReader(ctx), Shoot: readShoot}, options)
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
