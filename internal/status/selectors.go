package status

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/internal/text/words"
)

const removeSelectors = "To guard every shoot, remove the chart's values namespaceSelector and objectSelector."

// scope is a selector of a configuration, with what it must select.
type scope struct {
	resource kube.Resource
	// having are the labels that all of those objects have, also the ones that a migration has yet to create.
	having   labels.Set
	selector labels.Selector
}

// selectorGaps finds the shoots for which the API server does not call the webhook.
func selectorGaps(ctx context.Context, cluster *kube.Client, role probe.Role, c *probe.Configuration) (gaps []Gap) {
	namespaces := labels.Set{v1beta1constants.GardenRole: v1beta1constants.GardenRoleShoot}
	if role == probe.Garden {
		namespaces[v1beta1constants.GardenRole] = v1beta1constants.GardenRoleProject
	}
	seen := map[string]bool{}
	for _, entry := range role.Entries() {
		hook := c.Webhook(entry.Name)
		if hook == nil {
			continue
		}
		for _, s := range []scope{
			newScope(kube.Namespaces, namespaces, hook.NamespaceSelector), newScope(entry.Resource, nil, hook.ObjectSelector),
		} {
			if key := s.resource.Plural + " " + s.selector.String(); !s.selector.Empty() && !seen[key] {
				seen[key] = true
				gaps = append(gaps, s.gaps(ctx, cluster, role)...)
			}
		}
	}
	return gaps
}

// newScope leaves out the requirements that exclude no shoot, so that the chart's own need no request.
func newScope(resource kube.Resource, having labels.Set, selector *metav1.LabelSelector) scope {
	s := scope{resource: resource, having: having, selector: labels.Everything()}
	// The API server has validated the selector. A nil one has no requirements.
	parsed, _ := metav1.LabelSelectorAsSelector(selector)
	if parsed == nil {
		return s
	}
	requirements, _ := parsed.Requirements()
	for _, r := range requirements {
		onlySystem := slices.Equal(r.ValuesUnsorted(), []string{metav1.NamespaceSystem})
		if !r.Matches(having) || (!having.Has(r.Key()) && !onlySystem) {
			s.selector = s.selector.Add(r)
		}
	}
	return s
}

func (s scope) gaps(ctx context.Context, cluster *kube.Client, role probe.Role) []Gap {
	unguarded := func(message string) []Gap {
		return []Gap{{Effect: Unguarded, Message: message, Remedy: removeSelectors}}
	}
	if !s.selector.Matches(s.having) {
		return unguarded(fmt.Sprintf("The webhook guards only the %s with %s.", s.resource.Plural, s.selector))
	}
	objects, err := listMetadata(ctx, cluster, s.resource, s.having.String())
	if err != nil {
		return []Gap{unread(err)}
	}
	objects = slices.DeleteFunc(objects, func(o *metav1.PartialObjectMetadata) bool { return s.selector.Matches(labels.Set(o.Labels)) })
	switch names := words.List(words.Map(objects, nameOf), 3); {
	case len(objects) > 0:
		return unguarded(fmt.Sprintf("The selector %s leaves out these %s: %s.", s.selector, s.resource.Plural, names))
	case role == probe.Seed && s.mayLeaveOutNewObjects():
		message := fmt.Sprintf("The selector %s may leave out a shoot that moves here.", s.selector)
		return []Gap{{Effect: Unknown, Message: message, Remedy: removeSelectors}}
	default:
		return nil
	}
}

// mayLeaveOutNewObjects reports whether the selector asks about a label that an object can have when gardenlet has created
// it. The selectors that clouds add to every webhook ask about their own labels.
func (s scope) mayLeaveOutNewObjects() bool {
	requirements, _ := s.selector.Requirements()
	return slices.ContainsFunc(requirements, func(r labels.Requirement) bool {
		if r.Key() == corev1.LabelMetadataName {
			return slices.ContainsFunc(r.ValuesUnsorted(), func(name string) bool {
				return strings.HasPrefix(name, v1beta1constants.TechnicalIDPrefix)
			})
		}
		return strings.Contains(r.Key(), "gardener.cloud")
	})
}

func listMetadata(ctx context.Context, c *kube.Client, resource kube.Resource, selector string) ([]*metav1.PartialObjectMetadata, error) {
	return kube.List(ctx, c, resource, kube.Query{Labels: selector, MetadataOnly: true}, apijson.Parse[metav1.PartialObjectMetadata])
}

func nameOf(o *metav1.PartialObjectMetadata) string { return path.Join(o.Namespace, o.Name) }
