package file

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// part is an object of source.Kinds. err is set if it cannot be decoded.
type part struct {
	key source.Key
	add source.Part
	err error
}

// showsShoot reports whether an object of the kind is enough to know that its shoot exists.
func showsShoot(kind *source.Kind) bool {
	return kind.Owner != source.SameProject && kind.OnlyName == ""
}

// joinParts adds the objects with that kind of owner to their shoots.
func (x *shootIndex) joinParts(owner source.Owner) {
	for _, kind := range source.Kinds {
		if kind.Owner != owner {
			continue
		}
		for _, p := range x.input.parts[kind] {
			owners := x.ownersOfPart(kind, p.key)
			if p.err != nil && len(owners) == 0 {
				x.warn("ignoring %v", p.err)
			}
			for _, s := range owners {
				if p.err != nil {
					source.Fail(s.Snapshot, p.err, kind.Input)
				} else {
					p.add(s.Snapshot)
				}
			}
		}
	}
}

func (x *shootIndex) ownersOfPart(kind *source.Kind, key source.Key) []*shoot {
	switch {
	case kind.Owner == source.SameName:
		return []*shoot{x.findOrAdd(key.Namespace, key.Name, "")}
	case kind.Owner == source.SameProject:
		return filter(x.all, func(s *shoot) bool { return s.Namespace == key.Namespace })
	case kind.Input == inspect.InputWorker:
		// It is named after its shoot.
		return []*shoot{x.findOrAdd("", key.Name, key.Namespace)}
	case key.Namespace == metav1.NamespaceSystem:
		return []*shoot{x.kubeSystem}
	case showsShoot(kind) || x.byControlPlane[key.Namespace] != nil:
		return []*shoot{x.findOrAdd("", "", key.Namespace)}
	default:
		return nil
	}
}
