package export

import (
	"encoding/json"
	"fmt"
	"runtime/debug"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// The formats of export, besides JSON and YAML.
const (
	Raw       = "raw"
	Manifests = "manifests"
)

// Encode encodes one of a shoot's copies.
func Encode(format string, s *inspect.Snapshot, c *inspect.Copy, now time.Time) ([]byte, error) {
	if format == output.JSON || format == output.YAML {
		export, err := inspect.NewExport(s, c, now)
		if err != nil {
			return nil, err
		}
		return output.ReadableData(format, export)
	}
	if !c.Format.IsMachineState() {
		return nil, fmt.Errorf("%s holds %s, which -o %s cannot express: use -o yaml", c.Source, c.Describe(), format)
	}
	if format == Raw {
		return append(c.State.Compressed(), '\n'), nil
	}
	return manifests(s, c.State)
}

type manifestList struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Items      []json.RawMessage `json:"items"`
}

// manifestPatch turns a stored object into a manifest. As a merge patch, its null status removes the object's.
type manifestPatch struct {
	metav1.TypeMeta
	Metadata struct {
		Namespace string `json:"namespace,omitempty"`
	} `json:"metadata"`
	Status *struct{} `json:"status"`
}

// manifests lists the Machines before their sets, which would otherwise create replacements for them.
func manifests(s *inspect.Snapshot, state *inspect.State) ([]byte, error) {
	list := manifestList{APIVersion: "v1", Kind: "List", Items: []json.RawMessage{}}
	for _, m := range state.Machines {
		if err := list.add(inspect.KindMachine, s.ControlPlaneNamespace, m.JSON()); err != nil {
			return nil, err
		}
	}
	seen := map[string]bool{}
	for _, d := range state.Deployments {
		for _, set := range d.Sets {
			if seen[set.Name] {
				continue
			}
			seen[set.Name] = true
			if err := list.add(inspect.KindMachineSet, s.ControlPlaneNamespace, set.JSON()); err != nil {
				return nil, err
			}
		}
	}
	return output.Data(output.YAML, list)
}

func (l *manifestList) add(kind, namespace string, stored []byte) error {
	fields := manifestPatch{TypeMeta: metav1.TypeMeta{APIVersion: machinev1alpha1.SchemeGroupVersion.String(), Kind: kind}}
	fields.Metadata.Namespace = namespace
	patch, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	manifest, err := jsonpatch.MergePatch(stored, patch)
	if err != nil {
		return err
	}
	l.Items = append(l.Items, manifest)
	return nil
}

// manyMachines is where the memory of an export matters more than its time.
const manyMachines = 20_000

// Encoder returns Encode for one format.
func Encoder(format string) func(*inspect.Snapshot, *inspect.Copy, time.Time) ([]byte, error) {
	return func(s *inspect.Snapshot, c *inspect.Copy, now time.Time) ([]byte, error) {
		if len(c.State.Machines) > manyMachines {
			// Encoding makes much garbage. By default the heap would grow to twice what is in use.
			defer debug.SetGCPercent(debug.SetGCPercent(40))
		}
		return Encode(format, s, c, now)
	}
}
