package kube

import (
	"strings"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Resource is an API resource.
type Resource struct {
	GroupVersion string
	Plural       string
	// PageSize keeps a page of a list to a few megabytes.
	PageSize int
}

const (
	gardenCore = "core.gardener.cloud/v1beta1"
	extensions = "extensions.gardener.cloud/v1alpha1"
	machine    = "machine.sapcloud.io/v1alpha1"
)

// The resources that are read or written.
var (
	Shoots                  = Resource{gardenCore, "shoots", 500}
	ShootStates             = Resource{gardenCore, "shootstates", 100}
	Seeds                   = Resource{gardenCore, "seeds", 500}
	CloudProfiles           = Resource{gardenCore, "cloudprofiles", 10}
	NamespacedCloudProfiles = Resource{gardenCore, "namespacedcloudprofiles", 10}
	ManagedSeeds            = Resource{"seedmanagement.gardener.cloud/v1alpha1", "managedseeds", 500}

	Clusters           = Resource{extensions, "clusters", 100}
	Workers            = Resource{extensions, "workers", 250}
	MachineDeployments = Resource{machine, "machinedeployments", 500}
	MachineSets        = Resource{machine, "machinesets", 500}
	Machines           = Resource{machine, "machines", 500}
	Deployments        = Resource{"apps/v1", "deployments", 500}
	ConfigMaps         = Resource{"v1", "configmaps", 500}
	Events             = Resource{"v1", "events", 500}
	Secrets            = Resource{"v1", "secrets", 500}
	Namespaces         = Resource{"v1", "namespaces", 500}
	Nodes              = Resource{"v1", "nodes", 250}

	ValidatingWebhookConfigurations = Resource{"admissionregistration.k8s.io/v1", "validatingwebhookconfigurations", 500}
)

// Extension returns the resource of a kind of Gardener extension.
func Extension(kind string) Resource { return ForKind(extensions, kind) }

// MachineResource returns the resource of MachineDeployment, MachineSet or Machine.
func MachineResource(kind string) Resource {
	resource := ForKind(machine, kind)
	resource.PageSize = Machines.PageSize
	return resource
}

// ForKind guesses the resource of a kind, which avoids API discovery.
func ForKind(apiVersion, kind string) Resource {
	plural, _ := apimeta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(apiVersion, kind))
	return Resource{apiVersion, plural.Resource, 100}
}

// Group returns the API group, which is empty for the core one.
func (r Resource) Group() string {
	if group, _, ok := strings.Cut(r.GroupVersion, "/"); ok {
		return group
	}
	return ""
}

func (r Resource) String() string { return strings.TrimSuffix(r.Plural+"."+r.Group(), ".") }

func (r Resource) prefix() string {
	if r.Group() == "" {
		return "/api/" + r.GroupVersion
	}
	return "/apis/" + r.GroupVersion
}

// Ref is an object, or one of its subresources.
type Ref struct {
	Resource
	Namespace, Name, Subresource string
}

// Named refers to an object of the resource. The namespace is empty for a cluster-wide one.
func (r Resource) Named(namespace, name string) Ref {
	return Ref{Resource: r, Namespace: namespace, Name: name}
}

// Sub refers to a subresource of the object.
func (r Ref) Sub(subresource string) Ref {
	r.Subresource = subresource
	return r
}
