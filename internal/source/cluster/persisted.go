package cluster

import (
	"context"
	"encoding/json"
	"errors"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"golang.org/x/sync/errgroup"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// readPersisted measures what gardenlet would save besides the machines. It keeps sizes and no content.
// It measures all that it may read, and returns the first error.
func (b *batch) readPersisted(ctx context.Context) error {
	firstErr := b.measureSecrets(ctx)
	if firstErr != nil && !kube.IsPermissionDenied(firstErr) {
		return firstErr
	}
	for _, kind := range source.StatefulKinds() {
		if err := b.measureExtensions(ctx, kind); firstErr == nil {
			firstErr = err
		}
	}
	return firstErr
}

// measureSecrets goes namespace by namespace, so that no key of another shoot is downloaded.
func (b *batch) measureSecrets(ctx context.Context) error {
	if b.query.SkipSecrets {
		b.skip("no Secrets were read", inspect.InputPersisted)
		return nil
	}
	var group errgroup.Group
	group.SetLimit(source.ParallelRequests)
	for _, s := range b.shoots {
		if s.ControlPlaneNamespace == "" {
			continue
		}
		group.Go(func() error {
			secrets, undecoded, err := listOwned(ctx, b.with(s), kube.Secrets, kube.Query{Labels: "persist=true"}, measureSecret)
			b.failEach(undecoded, inspect.InputPersisted)
			for _, secret := range secrets {
				s.Persisted = append(s.Persisted, secret.object)
			}
			return err
		})
	}
	return group.Wait()
}

// fieldSize is the size of "key":value and its comma, or 0 for an absent value.
func fieldSize(key string, value json.RawMessage) int {
	if value == nil {
		return 0
	}
	return len(`"":,`) + len(key) + apijson.Size(value)
}

func measureSecret(data []byte) (inspect.Size, error) {
	var secret struct {
		Metadata struct {
			Name   string            `json:"name"`
			Labels map[string]string `json:"labels"`
		} `json:"metadata"`
		Data      json.RawMessage `json:"data"`
		Immutable json.RawMessage `json:"immutable"`
		Type      json.RawMessage `json:"type"`
	}
	if err := apijson.Unmarshal(data, &secret); err != nil {
		return inspect.Size{}, err
	}
	name := secret.Metadata.Name
	labels, err := json.Marshal(secret.Metadata.Labels)
	size := inspect.Size{
		Kind: inspect.SizeSecret, Name: name,
		Bytes: len(`{"name":"","type":"secret","data":{}}`) + len(name) + fieldSize("labels", labels) +
			fieldSize("data", secret.Data) + fieldSize("immutable", secret.Immutable) + fieldSize("type", secret.Type),
		Tracking: len(`"k:{\"name\":\"\"}":{".":{},"f:data":{},"f:labels":{".":{}},"f:name":{},"f:type":{}},`) + len(name),
	}
	for label := range secret.Metadata.Labels {
		size.Tracking += len(`,"f:":{}`) + len(label)
	}
	return size, err
}

// extensionState is the size of an extension's state, and the resources that the state refers to.
type extensionState struct {
	size       inspect.Size
	references []gardencorev1beta1.NamedResourceReference
}

func measureExtension(kind string, data []byte) (state extensionState, err error) {
	var extension struct {
		Metadata struct {
			Name              string `json:"name"`
			DeletionTimestamp string `json:"deletionTimestamp"`
		} `json:"metadata"`
		Status struct {
			State     json.RawMessage `json:"state"`
			Resources json.RawMessage `json:"resources"`
		} `json:"status"`
	}
	if err := apijson.Unmarshal(data, &extension); err != nil {
		return state, err
	}
	size := fieldSize("state", extension.Status.State) + fieldSize("resources", extension.Status.Resources)
	if size == 0 || extension.Metadata.DeletionTimestamp != "" {
		return state, nil
	}
	name := extension.Metadata.Name
	state.size = inspect.Size{Kind: kind, Name: name, Bytes: size + len(`{"kind":"","name":""},`) + len(kind) + len(name)}
	if extension.Status.Resources != nil {
		err = apijson.Unmarshal(extension.Status.Resources, &state.references)
	}
	return state, err
}

func (b *batch) measureExtensions(ctx context.Context, kind string) error {
	states, undecoded, firstErr := listOwned(ctx, b, kube.Extension(kind), kube.Query{}, func(data []byte) (extensionState, error) {
		return measureExtension(kind, data)
	})
	if errors.Is(firstErr, kube.ErrNotServed) {
		return nil
	}
	b.failEach(undecoded, inspect.InputPersisted)
	for _, state := range states {
		if state.object.size.Bytes == 0 {
			continue
		}
		state.shoot.Persisted = append(state.shoot.Persisted, state.object.size)
		if err := b.measureReferences(ctx, state.shoot, state.object.references); firstErr == nil {
			firstErr = err
		}
	}
	return firstErr
}

func (b *batch) measureReferences(ctx context.Context, s *inspect.Snapshot, references []gardencorev1beta1.NamedResourceReference) error {
	if len(references) > 0 && len(b.shoots) > 1 {
		b.with(s).skip("the resources that extensions refer to are read only for a single shoot", inspect.InputPersisted)
		return nil
	}
	for _, reference := range references {
		ref := reference.ResourceRef
		if b.query.SkipSecrets && ref.Kind == "Secret" {
			continue
		}
		objectSize, err := kube.Read(ctx, b.seed.Client, kube.ForKind(ref.APIVersion, ref.Kind).Named(s.ControlPlaneNamespace, ref.Name),
			measureResource)
		if err != nil {
			return err
		}
		size := len(`{"apiVersion":"","kind":"","name":"","data":},`) + len(ref.APIVersion+ref.Kind+ref.Name)
		if objectSize != nil {
			size += *objectSize
		}
		s.Persisted = append(s.Persisted, inspect.Size{Kind: inspect.SizeResource, Name: ref.Kind + "/" + ref.Name, Bytes: size})
	}
	return nil
}

// measureResource leaves out the fields that the server sets, as Gardener does.
func measureResource(data []byte) (*int, error) {
	var object struct {
		Metadata map[string]json.RawMessage `json:"metadata"`
	}
	err := apijson.Unmarshal(data, &object)
	size := apijson.Size(data)
	for _, key := range []string{"managedFields", "ownerReferences", "uid", "resourceVersion", "creationTimestamp", "generation"} {
		size -= fieldSize(key, object.Metadata[key])
	}
	return &size, err
}
