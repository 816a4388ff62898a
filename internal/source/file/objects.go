package file

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

const (
	groupCore           = "core.gardener.cloud"
	groupExtensions     = "extensions.gardener.cloud"
	groupOperations     = "operations.gardener.cloud"
	groupSeedManagement = "seedmanagement.gardener.cloud"
	groupMachine        = "machine.sapcloud.io"
)

type typeMeta struct{ apiVersion, kind string }

func (t typeMeta) inGroup(group string) bool {
	return kube.Resource{GroupVersion: t.apiVersion}.Group() == group
}

// is allows a missing apiVersion. The group matters because Cluster API has kinds of the same names.
func (t typeMeta) is(group string, kinds ...string) bool {
	return slices.Contains(kinds, t.kind) && (t.apiVersion == "" || t.inGroup(group))
}

func (r *reader) addObject(path string, value []byte, t typeMeta) error {
	if t.kind == "" && slices.ContainsFunc([]string{groupCore, groupExtensions, groupOperations, groupMachine}, t.inGroup) {
		return fmt.Errorf("an object has no kind: %s", truncatedOrEdited)
	}
	key := apijson.KeyOf(value)
	if t.is(corev1.GroupName, "Node") {
		r.addNode(path, key, value)
		return nil
	}
	if t.kind == "ConfigMap" && key == (source.Key{Namespace: metav1.NamespaceSystem, Name: v1beta1constants.ClusterIdentity}) {
		// One that cannot be decoded proves nothing.
		if identity, err := kube.ParseIdentity(value); err == nil {
			r.objectCount++
			r.identities[path] = append(r.identities[path], *identity)
		}
		return nil
	}
	if t.is(groupExtensions, "Cluster") {
		key = clusterKey(key.Name, value)
	}
	parse := r.parserFor(path, t, key)
	if parse == nil {
		return nil
	}
	if key.Name == "" {
		return fmt.Errorf("a %s has no name: %s", t.kind, truncatedOrEdited)
	}
	if duplicate, err := r.recordObject(t.kind, key, path, value); duplicate || err != nil {
		return err
	}
	r.objectCount++
	if r.objectCount > inspect.MaxObjects {
		return errTooManyObjects
	}
	if err := parse(value); err != nil {
		r.addUndecoded(path, t.kind, key, err)
	}
	return nil
}

const truncatedOrEdited = "the file is truncated or was edited"

func (r *reader) addNode(path string, key source.Key, value []byte) {
	switch node, err := inspect.ParseNode(value); {
	case err != nil:
		r.objectCount++
		r.addUndecoded(path, "Node", key, err)
	case node != nil:
		r.objectCount++
		r.nodes[path] = append(r.nodes[path], *node)
	}
}

// parserFor returns the function that parses and stores an object, or nil if the object is unrelated.
func (in *input) parserFor(path string, t typeMeta, key source.Key) func([]byte) error {
	switch {
	case t.is(groupCore, "Shoot"):
		return parseInto(in.shoots, key, source.ParseShoot)
	case t.is(groupCore, "Seed"):
		return parseInto(in.seeds, key.Name, apijson.Parse[gardencorev1beta1.Seed])
	case t.is(groupCore, "CloudProfile", "NamespacedCloudProfile"):
		return parseInto(in.profiles, key, apijson.Parse[source.CloudProfile])
	case t.is(groupSeedManagement, "ManagedSeed"):
		return parseInto(in.managedSeeds, key.Name, apijson.Parse[kube.ManagedSeed])
	case t.is(groupExtensions, "Cluster"):
		return parseInto(in.clusters, key, inspect.ParseCluster)
	}
	for _, kind := range source.Kinds {
		if t.is(kind.Resource.Group(), kind.Name) && (kind.OnlyName == "" || kind.OnlyName == key.Name) {
			return func(data []byte) error {
				add, err := kind.Parse(data)
				in.parts[kind] = append(in.parts[kind], part{key: key, add: add, err: describeUndecoded(path, kind.Name, key, err)})
				return nil
			}
		}
	}
	return nil
}

func parseInto[K comparable, T any](objects map[K]*T, key K, parse func([]byte) (*T, error)) func([]byte) error {
	return func(data []byte) error {
		object, err := parse(data)
		if err == nil {
			objects[key] = object
		}
		return err
	}
}

// clusterKey has the shoot's name as the namespace for a self-hosted shoot, since their Clusters are all named kube-system.
func clusterKey(name string, value []byte) source.Key {
	if name == metav1.NamespaceSystem {
		if cluster, err := inspect.ParseCluster(value); err == nil && cluster.Shoot != nil {
			return source.Key{Namespace: cluster.Shoot.Name, Name: name}
		}
	}
	return source.Key{Name: name}
}
