package inspect_test

import (
	"strings"
	"testing"
	"time"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	gocmp "github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

func describe(changes []inspect.Change) (lines []string) {
	for _, c := range changes {
		line := string(c.Type) + " " + c.Kind
		for _, f := range c.Fields {
			line += " " + f.Path + "=" + string(f.Effect)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestDiff(t *testing.T) {
	left := decode(fixture.New().State().Plain()).State
	for name, c := range map[string]struct {
		change func(e *fixture.Entry)
		want   []string
	}{
		"lost":     {func(e *fixture.Entry) { e.Machines = e.Machines[1:] }, []string{"removed Machine"}},
		"renamed":  {func(e *fixture.Entry) { e.Machines[0].Name += "x" }, []string{"removed Machine", "added Machine"}},
		"other VM": {func(e *fixture.Entry) { e.Machines[0].Spec.ProviderID = "x" }, []string{"changed Machine spec.providerID=identity"}},
		"no node":  {func(e *fixture.Entry) { delete(e.Machines[0].Labels, "node") }, []string{"changed Machine metadata.labels.node=identity"}},
		"replicas": {func(e *fixture.Entry) { e.Replicas = 0 }, []string{"changed MachineDeployment replicas="}},
		"class":    {func(e *fixture.Entry) { e.MachineSets[0].Spec.Template.Spec.Class.Name = "x" }, []string{"changed MachineSet spec.template.spec.class.name=rollout"}},
		"node template": {
			func(e *fixture.Entry) { e.MachineSets[0].Spec.Template.Spec.NodeTemplateSpec.Labels["a.b/c"] = "" },
			[]string{`changed MachineSet spec.template.spec.nodeTemplate.metadata.labels["a.b/c"]=`},
		},
		"marked for deletion": {
			func(e *fixture.Entry) { e.Machines[0].Annotations["machinepriority.machine.sapcloud.io"] = "1" },
			[]string{`changed Machine metadata.annotations["machinepriority.machine.sapcloud.io"]=`},
		},
	} {
		right := fixture.New().State()
		c.change(right.Entry(0))
		if diff := gocmp.Diff(c.want, describe(inspect.Diff(left, decode(right.Plain()).State, inspect.DiffOptions{}))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestDiffIgnoresNoiseByDefault(t *testing.T) {
	w := fixture.New()
	w.Machines[0].Spec.MachineConfiguration = &machinev1alpha1.MachineConfiguration{MachineDrainTimeout: &metav1.Duration{Duration: time.Hour}}
	plain := string(w.State().Plain())
	for name, noisy := range map[string]string{
		"namespace":      strings.ReplaceAll(plain, `"namespace":"shoot--dev--shop"`, `"namespace":"kube-system"`),
		"null timestamp": strings.ReplaceAll(plain, `"metadata":{`, `"metadata":{"creationTimestamp":null,`),
		"type fields":    strings.ReplaceAll(plain, `"kind":"Machine",`, ``),
		"revision":       strings.ReplaceAll(plain, `revision":"1"`, `revision":"7"`),
		"duration":       strings.ReplaceAll(plain, `1h0m0s`, `60m`),
		"repeats":        string(w.State().Repeated().Plain()),
	} {
		left := decode([]byte(plain)).State
		right := decode([]byte(noisy)).State
		withoutNoise := inspect.Diff(left, right, inspect.DiffOptions{})
		withNoise := inspect.Diff(left, right, inspect.DiffOptions{KeepNoise: true})
		if len(withoutNoise) > 0 || len(withNoise) == 0 {
			t.Errorf("%s: got %v, and %d changes with KeepNoise", name, describe(withoutNoise), len(withNoise))
		}
	}
}
