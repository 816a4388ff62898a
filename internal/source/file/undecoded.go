package file

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// undecodedObject is an object of a known kind that cannot be decoded. It is an error only for its shoots.
type undecodedObject struct {
	kind, path string
	key        source.Key
	err        error
}

func (in *input) addUndecoded(path, kind string, key source.Key, err error) {
	in.undecoded = append(in.undecoded, undecodedObject{kind, path, key, describeUndecoded(path, kind, key, err)})
}

// describeUndecoded returns nil if err is nil.
func describeUndecoded(path, kind string, key source.Key, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %s %s: %w", path, kind, key.Name, err)
}

// joinUndecoded gives each such object's shoots a failed gap. An object that no shoot owns is an error for the
// whole input, because it may be what the user asks about.
func (x *shootIndex) joinUndecoded() error {
	for _, object := range x.input.undecoded {
		input, owners := x.ownersOf(object)
		if len(owners) == 0 && input != "" {
			return object.err
		}
		if len(owners) == 0 {
			x.warn("ignoring %v", object.err)
		}
		for _, s := range owners {
			source.Fail(s.Snapshot, object.err, input)
		}
	}
	return nil
}

// ownersOf returns the input that the object is a part of, and its shoots. The input is empty for an object
// that no shoot in the files needs.
func (x *shootIndex) ownersOf(object undecodedObject) (inspect.Input, []*shoot) {
	key := object.key
	switch object.kind {
	case "Shoot":
		return inspect.InputShoot, []*shoot{x.findOrAdd(key.Namespace, key.Name, "")}
	case "Cluster":
		if key.Name == metav1.NamespaceSystem {
			return inspect.InputShoot, x.selfHosted()
		}
		return inspect.InputShoot, []*shoot{x.findOrAdd("", "", key.Name)}
	case "Node":
		return inspect.InputNodes, filter(x.all, func(s *shoot) bool {
			return slices.ContainsFunc(s.nodeSources, func(source *nodeSource) bool { return slices.Contains(source.paths, object.path) })
		})
	case "Seed":
		if owners := filter(x.all, func(s *shoot) bool { return s.SeedName() == key.Name || s.BoundTo() == key.Name }); len(owners) > 0 {
			return inspect.InputSeed, owners
		}
	}
	return "", nil
}

// undecodedError returns the error of an object that is in the files and cannot be decoded, or nil.
func (in *input) undecodedError(kind, name string) error {
	if i := slices.IndexFunc(in.undecoded, func(o undecodedObject) bool {
		return o.kind == kind && (name == "" || o.key.Name == name)
	}); i >= 0 {
		return in.undecoded[i].err
	}
	return nil
}
