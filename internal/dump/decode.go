package dump

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/apijson"
	"github.com/machinestate/machinestate/internal/jsonscan"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

type typeMeta struct{ apiVersion, kind string }

// is allows a missing apiVersion. Cluster API has kinds of the same names, in another group.
func (t typeMeta) is(resource kube.Resource, kinds ...string) bool {
	return slices.Contains(kinds, t.kind) && (t.apiVersion == "" || strings.HasPrefix(t.apiVersion, resource.Group()+"/"))
}

// misspelt notices a kind of Gardener's that was edited, whose object would else be passed over as unrelated.
func (t typeMeta) misspelt() error {
	known := []string{"Shoot", "ShootState", "Seed", "Bastion", "Cluster", "Worker", inspect.KindMachineDeployment, inspect.KindMachineSet, inspect.KindMachine}
	ours := slices.ContainsFunc([]kube.Resource{kube.Shoots, kube.Bastions, kube.Workers, kube.Machines}, func(r kube.Resource) bool {
		return strings.HasPrefix(t.apiVersion, r.Group()+"/")
	})
	odd := t.kind == "" || strings.ContainsFunc(t.kind, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) }) ||
		slices.ContainsFunc(known, func(kind string) bool { return kind != t.kind && strings.EqualFold(kind, t.kind) })
	if ours && odd {
		return fmt.Errorf("%s has no kind %q: the file was cut short or edited", t.apiVersion, words.Clip(t.kind, 64))
	}
	return nil
}

// maxListDepth bounds lists within lists.
const maxListDepth = 8

// addValue adds an object, or what a list holds. inherited is the type of a typed list's items.
func (f *Files) addValue(path string, value []byte, inherited typeMeta, depth int) error {
	if depth > maxListDepth {
		return &inspect.LimitError{Limit: fmt.Sprintf("%d levels of nested lists", maxListDepth)}
	}
	own, items, isState, hasMetadata := inherited, value, false, false
	for key, member := range jsonscan.Members(value) {
		switch key {
		case "apiVersion":
			own.apiVersion = jsonscan.String(member)
		case "kind":
			own.kind = jsonscan.String(member)
		case "items":
			items = member
		case "metadata":
			hasMetadata = true
		default:
			isState = isState || key == "state" || strings.EqualFold(key, "machineDeployments")
		}
	}

	if itemKind, isList := strings.CutSuffix(own.kind, "List"); items[0] == '[' && (isList || own.kind == "" || value[0] == '[') {
		// kubectl prints the kind after the items.
		if own.kind == "" && own.apiVersion != "" {
			return errors.New("the list has no kind: the file was cut short")
		}
		itemType := typeMeta{}
		if itemKind != "" {
			itemType = typeMeta{own.apiVersion, itemKind}
		}
		if countAbove(items, inspect.MaxObjects-f.found) {
			return errTooMany
		}
		for item := range jsonscan.Elements(items) {
			if err := f.addValue(path, item, itemType, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	switch {
	case value[0] != '{':
		return nil
	case own.kind == "" && own.apiVersion == inspect.ExportAPIVersion, own.kind == inspect.ExportKind:
		return f.addExport(path, value)
	case own.kind == "" && isState && !hasMetadata:
		f.addBare(path, value)
		return nil
	default:
		return f.addObject(path, value, own)
	}
}

var errTooMany = &inspect.LimitError{Limit: fmt.Sprintf("%d objects", inspect.MaxObjects)}

func countAbove(array []byte, limit int) bool {
	// No element is shorter than two bytes with its comma.
	if len(array) < 2*limit {
		return false
	}
	for range jsonscan.Elements(array) {
		if limit--; limit < 0 {
			return true
		}
	}
	return false
}

func (f *Files) addExport(path string, value []byte) error {
	export, err := inspect.ParseExport(value)
	if err == nil {
		f.found++
		f.exports = append(f.exports, &ExportFile{Export: export, Path: path})
	}
	return err
}

func (f *Files) addBare(path string, value []byte) {
	if c := inspect.Decode(inspect.SourceShootState, value); c.Format != inspect.FormatForeign {
		f.found++
		c.Detached = true
		f.bare = append(f.bare, bareState{copy: c, path: path})
	}
}

func (f *Files) addObject(path string, value []byte, t typeMeta) error {
	h := apijson.KeyOf(value)
	if t.kind == "Node" && (t.apiVersion == "" || t.apiVersion == "v1") {
		return f.addNode(path, h.Name, value)
	}
	add := f.adder(t, h)
	if add == nil {
		return t.misspelt()
	}
	if h.Name == "" {
		return fmt.Errorf("a %s has no name: the file was cut short or edited", t.kind)
	}
	key := objectKey{t.kind, h}
	if t.kind == "Cluster" && h.Name == metav1.NamespaceSystem {
		key.Namespace = apijson.KeyOf(jsonscan.Find(value, "spec", "shoot")).Name
	}
	if again, err := f.sight(key, path, value); again || err != nil {
		return err
	}
	if f.found++; f.found > inspect.MaxObjects {
		return errTooMany
	}
	if err := add(value); err != nil {
		return fmt.Errorf("%s %s: %w", t.kind, h.Name, err)
	}
	return nil
}

// adder returns the function that adds an object of that type, or nil for an unrelated one.
func (f *Files) adder(t typeMeta, h snapshot.Key) func([]byte) error {
	switch {
	case t.is(kube.Shoots, "Shoot"):
		return into(f.shoots, h, snapshot.ParseShoot)
	case t.is(kube.ShootStates, "ShootState"):
		return into(f.shootStates, h, inspect.ParseShootState)
	case t.is(kube.Seeds, "Seed"):
		return into(f.seeds, h.Name, apijson.Parse[gardencorev1beta1.Seed])
	case t.is(kube.ManagedSeeds, "ManagedSeed"):
		return func([]byte) error {
			f.managedSeeds[h.Name] = true
			return nil
		}
	case t.is(kube.Clusters, "Cluster") && h.Name == metav1.NamespaceSystem:
		return func(data []byte) error {
			cluster, err := inspect.ParseCluster(data)
			f.selfHosted = append(f.selfHosted, cluster)
			return err
		}
	case t.is(kube.Clusters, "Cluster"):
		return into(f.clusters, h.Name, inspect.ParseCluster)
	case t.is(kube.Workers, "Worker"):
		return into(f.workers, h, inspect.ParseWorker)
	case t.is(kube.Deployments, "Deployment") && h.Name == v1beta1constants.DeploymentNameMachineControllerManager:
		return into(f.controllers, h.Namespace, snapshot.ParseController)
	case t.is(kube.Bastions, "Bastion"):
		return func(data []byte) error {
			b, err := apijson.Parse[snapshot.Bastion](data)
			f.bastions = append(f.bastions, b)
			return err
		}
	case t.is(kube.Machines, inspect.KindMachineDeployment, inspect.KindMachineSet, inspect.KindMachine):
		if f.objects[h.Namespace] == nil {
			f.objects[h.Namespace] = &inspect.Objects{}
		}
		return func(data []byte) error { return f.objects[h.Namespace].Add(t.kind, data) }
	default:
		return nil
	}
}

func into[K comparable, T any](objects map[K]*T, key K, parse func([]byte) (*T, error)) func([]byte) error {
	return func(data []byte) (err error) {
		objects[key], err = parse(data)
		return err
	}
}

type objectKey struct {
	kind string
	snapshot.Key
}

type sighting struct {
	path  string
	value []byte
}

// sight reports whether the object was read before. Two versions of it are an error: picking one could
// hide exactly what the user is looking for.
func (f *Files) sight(key objectKey, path string, value []byte) (again bool, err error) {
	first, again := f.seen[key]
	if !again {
		f.seen[key] = sighting{path, value}
		return false, nil
	}
	for _, part := range [][]string{{"spec"}, {"status"}, {"metadata", "labels"}, {"metadata", "annotations"}, {"metadata", "deletionTimestamp"}} {
		// A Seed's heartbeat moves between any two dumps.
		if key.kind == "Seed" && part[0] == "status" {
			part = []string{"status", "gardener"}
		}
		if !apijson.Same(jsonscan.Find(first.value, part...), jsonscan.Find(value, part...)) {
			return true, fmt.Errorf("%s %s differs from the one in %s: pass one of them, or compare them with diff", key.kind, key.Name, first.path)
		}
	}
	return true, nil
}
