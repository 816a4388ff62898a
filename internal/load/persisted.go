package load

import (
	"cmp"
	"context"

	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/apijson"
	"github.com/machinestate/machinestate/internal/jsonscan"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// statefulKinds are the extensions in a control plane namespace whose state gardenlet saves.
var statefulKinds = []string{
	extensionsv1alpha1.ContainerRuntimeResource, extensionsv1alpha1.ControlPlaneResource, extensionsv1alpha1.DNSRecordResource,
	extensionsv1alpha1.ExtensionResource, extensionsv1alpha1.InfrastructureResource, extensionsv1alpha1.NetworkResource,
	extensionsv1alpha1.OperatingSystemConfigResource, extensionsv1alpha1.SelfHostedShootExposureResource, extensionsv1alpha1.WorkerResource,
}

// readPersisted measures what gardenlet would save besides the machines. It keeps sizes and no content.
func (r *seedReading) readPersisted(ctx context.Context) error {
	secrets, firstErr := listOwned(ctx, r, kube.Secrets, kube.Query{Labels: "persist=true"}, measureSecret)
	for _, secret := range secrets {
		secret.shoot.Persisted = append(secret.shoot.Persisted, secret.object)
	}
	if firstErr != nil && !kube.IsPermissionDenied(firstErr) {
		return firstErr
	}
	for _, kind := range statefulKinds {
		states, err := listOwned(ctx, r, kube.Extension(kind), kube.Query{}, func(data []byte) (extensionState, error) { return measureExtension(kind, data), nil })
		if !apierrors.IsNotFound(err) {
			firstErr = cmp.Or(firstErr, err)
		}
		for _, state := range states {
			if state.object.size.Bytes > 0 {
				state.shoot.Persisted = append(state.shoot.Persisted, state.object.size)
				firstErr = cmp.Or(firstErr, r.measureReferences(ctx, state.shoot, state.object.references))
			}
		}
	}
	return firstErr
}

// memberSize is the size of "key":value and its comma, or 0 for an absent value.
func memberSize(key string, value []byte) int {
	if value == nil {
		return 0
	}
	return len(`"":,`) + len(key) + jsonscan.CompactSize(value)
}

func measureSecret(data []byte) (inspect.Size, error) {
	name := apijson.KeyOf(data).Name
	size := len(`{"name":"","type":"secret","data":{}}`) + len(name) + memberSize("labels", jsonscan.Find(data, "metadata", "labels"))
	for _, key := range []string{"data", "immutable", "type"} {
		size += memberSize(key, jsonscan.Find(data, key))
	}
	tracking := len(`"k:{\"name\":\"\"}":{".":{},"f:data":{},"f:labels":{".":{}},"f:name":{},"f:type":{}},`) + len(name)
	for label := range jsonscan.Members(jsonscan.Find(data, "metadata", "labels")) {
		tracking += len(`,"f:":{}`) + len(label)
	}
	return inspect.Size{Kind: inspect.SizeSecret, Name: name, Bytes: size, Tracking: tracking}, nil
}

type extensionState struct {
	size       inspect.Size
	references []reference
}

type reference struct{ apiVersion, kind, name string }

func measureExtension(kind string, data []byte) (state extensionState) {
	status := jsonscan.Find(data, "status")
	resources := jsonscan.Find(status, "resources")
	size := memberSize("state", jsonscan.Find(status, "state")) + memberSize("resources", resources)
	if size == 0 || jsonscan.Find(data, "metadata", "deletionTimestamp") != nil {
		return state
	}
	name := apijson.KeyOf(data).Name
	state.size = inspect.Size{Kind: kind, Name: name, Bytes: size + len(`{"kind":"","name":""},`) + len(kind) + len(name)}
	for resource := range jsonscan.Elements(resources) {
		field := func(key string) string { return jsonscan.String(jsonscan.Find(resource, "resourceRef", key)) }
		state.references = append(state.references, reference{field("apiVersion"), field("kind"), field("name")})
	}
	return state
}

func (r *seedReading) measureReferences(ctx context.Context, s *inspect.Snapshot, references []reference) error {
	if len(references) > 0 && len(r.snapshots) > 1 {
		r.lack([]*inspect.Snapshot{s}, "the resources that extensions refer to are read only for a single shoot", inspect.InputPersisted)
		return nil
	}
	for _, ref := range references {
		object, err := r.client.Get(ctx, kube.ForKind(ref.apiVersion, ref.kind).Named(s.ControlPlaneNamespace, ref.name))
		if err != nil {
			return err
		}
		// Gardener keeps the object without what the server has set.
		size := len(`{"apiVersion":"","kind":"","name":"","data":},`) + len(ref.apiVersion+ref.kind+ref.name) + jsonscan.CompactSize(object)
		for _, key := range []string{"managedFields", "ownerReferences", "uid", "resourceVersion", "creationTimestamp", "generation"} {
			size -= memberSize(key, jsonscan.Find(object, "metadata", key))
		}
		s.Persisted = append(s.Persisted, inspect.Size{Kind: inspect.SizeResource, Name: ref.kind + "/" + ref.name, Bytes: size})
	}
	return nil
}
