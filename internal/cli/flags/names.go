package flags

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/machinestate/machinestate/internal/kube"
)

// namedAfterShoots are the resources whose objects have the name of their shoot, or of its control plane.
var namedAfterShoots = []kube.Resource{kube.Shoots, kube.ShootStates, kube.Workers, kube.Clusters}

// parseShootName reads NAME, NAMESPACE/NAME, or RESOURCE/NAME as kubectl writes it.
func parseShootName(arg string) (namespace, name string, err error) {
	prefix, name, qualified := strings.Cut(arg, "/")
	switch {
	case !qualified:
		return "", arg, nil
	case prefix == "" || name == "":
		return "", "", fmt.Errorf("shoot %q is neither NAME nor NAMESPACE/NAME", arg)
	case isNamedAfterShoot(prefix):
		return "", name, nil
	// No namespace has a dot.
	case strings.Contains(prefix, "."):
		return "", "", fmt.Errorf("%q is not a shoot; to find the shoot of a Machine, "+
			"use 'kubectl machinestate get -A --machine NAME'", arg)
	default:
		return prefix, name, nil
	}
}

// ErrEmptyName keeps an unset variable in a script from selecting every shoot. As the only name of a verb that
// only reads, an empty one stands for none.
var ErrEmptyName = errors.New("the name of a shoot is empty")

func isNamedAfterShoot(resourceArg string) bool {
	versioned, unversioned := schema.ParseResourceArg(strings.ToLower(resourceArg))
	return slices.ContainsFunc(namedAfterShoots, func(r kube.Resource) bool {
		inGroup := unversioned.Group == "" || unversioned.Group == r.Group() || (versioned != nil && versioned.Group == r.Group())
		return inGroup && (unversioned.Resource == r.Plural || unversioned.Resource+"s" == r.Plural)
	})
}
