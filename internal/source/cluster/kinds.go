package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// kindList is what the batch's shoots have of one kind.
type kindList struct {
	parts []*ownedPart
	// undecoded has the shoots with an object that cannot be decoded.
	undecoded map[*inspect.Snapshot]error
}

type ownedPart struct {
	add    source.Part
	owners []*inspect.Snapshot
}

// readKinds reads an input that source.Kinds describes, and replaces what the shoots had of it.
func (b *batch) readKinds(ctx context.Context, input inspect.Input) error {
	kinds := source.KindsOf(input)
	lists := make([]kindList, len(kinds))
	var group errgroup.Group
	for i, kind := range kinds {
		group.Go(func() (err error) {
			lists[i], err = b.listKind(ctx, kind)
			return err
		})
	}
	err := group.Wait()
	if errors.Is(err, kube.ErrNotServed) && kinds[0].Owner == source.ControlPlane {
		b.addMissingAPI(kinds[0])
		return nil
	}
	if err != nil {
		return err
	}
	for _, s := range b.shoots {
		s.Clear(input)
		if input == inspect.InputObjects {
			s.Objects = &inspect.Objects{}
		}
	}
	for _, list := range lists {
		for _, part := range list.parts {
			for _, s := range part.owners {
				part.add(s)
			}
		}
	}
	for _, list := range lists {
		b.failEach(list.undecoded, input)
		// The other objects would pass for all of them.
		for s := range list.undecoded {
			s.Clear(input)
		}
	}
	return nil
}

// listKind parses only the objects of the batch's shoots.
func (b *batch) listKind(ctx context.Context, kind *source.Kind) (kindList, error) {
	client, namespaceOf := b.garden, func(s *inspect.Snapshot) string { return s.Namespace }
	if kind.Owner == source.ControlPlane {
		client, namespaceOf = b.seed.Client, func(s *inspect.Snapshot) string { return s.ControlPlaneNamespace }
	}
	ownerKey := func(key source.Key) source.Key {
		if kind.Owner != source.SameName {
			key.Name = ""
		}
		return key
	}
	owners := map[source.Key][]*inspect.Snapshot{}
	for _, s := range b.shoots {
		key := ownerKey(source.Key{Namespace: namespaceOf(s), Name: s.Name})
		owners[key] = append(owners[key], s)
	}
	query, name := kube.Query{Namespace: b.common(namespaceOf)}, ""
	if len(b.shoots) == 1 {
		name = cmp.Or(kind.OnlyName, ownerKey(source.KeyOf(b.shoots[0])).Name)
	} else if kind.OnlyName != "" {
		query.Fields = "metadata.name=" + kind.OnlyName
	}
	parts, undecoded, err := kube.GetOrList(ctx, client, kind.Resource, query, name, func(data []byte) (*ownedPart, error) {
		shoots := owners[ownerKey(apijson.KeyOf(data))]
		if shoots == nil {
			return nil, nil
		}
		add, err := kind.Parse(data)
		return &ownedPart{add, shoots}, err
	})
	list := kindList{parts: parts, undecoded: map[*inspect.Snapshot]error{}}
	for key, err := range undecoded {
		for _, s := range owners[ownerKey(key)] {
			list.undecoded[s] = err
		}
	}
	return list, err
}

// addMissingAPI records a gap, which is not a failure for a shoot that gets no machines from Gardener.
func (b *batch) addMissingAPI(kind *source.Kind) {
	err := fmt.Errorf("%s does not serve the API %s", b.seed.Name, kind.Resource.Group())
	for _, s := range b.shoots {
		if s.SelfHosted() || s.Workerless() {
			b.with(s).skip(err.Error(), kind.Input)
		} else {
			b.with(s).fail(err, kind.Input)
		}
	}
}

// rereadWorkers reads a source's Worker once more, after its Machines. gardenlet migrates the Worker, saves, and
// then deletes the Machines. An older Worker would make a healthy shoot look half deleted and not saved.
func (b *batch) rereadWorkers(ctx context.Context) error {
	outdated := b.with(slices.DeleteFunc(slices.Clone(b.shoots), func(s *inspect.Snapshot) bool {
		return !s.Stage().EmptiesSource() || s.Worker == nil || s.Worker.Migrated()
	})...)
	if len(outdated.shoots) == 0 {
		return nil
	}
	if err := outdated.readKinds(ctx, inspect.InputWorker); err != nil {
		outdated.fail(err, inspect.InputWorker)
	}
	return nil
}
