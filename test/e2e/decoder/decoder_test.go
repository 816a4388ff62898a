// Package decoder compares the project's decoder with Gardener's. It needs no server.
package decoder

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gardener/gardener/pkg/utils/gardener/shootstate"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	gocmp "github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/test/fixture"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

func TestMain(m *testing.M) { os.Exit(fixture.Seeded(m)) }

// checkAgreement checks that state is FormatCompressed exactly if Gardener can decode it, and that the content is the same.
func checkAgreement(t rapid.TB, raw []byte) {
	t.Helper()
	ours := inspect.Decode(inspect.SourceShootState, raw)
	if ours.PastLimit() {
		return
	}
	theirs, err := shootstate.UnmarshalMachineState(raw)
	if ours.Format != inspect.FormatCompressed {
		if err == nil && theirs != nil && len(theirs.MachineDeployments) > 0 {
			t.Fatalf("Gardener reads state, but here it is %s: %v", ours.Format, ours.Err)
		}
		return
	}
	if err != nil || theirs == nil {
		t.Fatalf("Gardener cannot read it: %v", err)
	}

	var want, got []string
	for name, entry := range theirs.MachineDeployments {
		if entry == nil {
			want = append(want, fmt.Sprintf("%q null", name))
			continue
		}
		want = append(want, fmt.Sprintf("%q %d", name, entry.Replicas))
		for _, set := range entry.MachineSets {
			want = append(want, fmt.Sprintf("%q set %q %d %q %s", name, set.Name, set.Spec.Replicas, set.Spec.Template.Spec.Class.Name, fixture.JSON(set.Spec.Selector)))
		}
		for _, m := range entry.Machines {
			template := m.Spec.NodeTemplateSpec.Labels
			want = append(want, fmt.Sprintf("%q %q", name, []string{m.Name, m.Labels["node"], m.Spec.ProviderID, m.Spec.Class.Name, template["worker.gardener.cloud/pool"], template["topology.kubernetes.io/zone"]}))
		}
	}
	for _, d := range ours.State.Deployments {
		if d.Null {
			got = append(got, fmt.Sprintf("%q null", d.Name))
			continue
		}
		got = append(got, fmt.Sprintf("%q %d", d.Name, d.Replicas))
		for _, set := range d.Sets {
			got = append(got, fmt.Sprintf("%q set %q %d %q %s", d.Name, set.Name, set.Replicas, set.Class, fixture.JSON(set.Selector)))
		}
		for _, m := range d.Machines {
			// Gardener ignores the .status.node of very old state.
			if m.Node == nodeInStatus(m.JSON()) {
				var typed machinev1alpha1.Machine
				_ = json.Unmarshal(m.JSON(), &typed)
				m.Node = typed.Labels["node"]
			}
			got = append(got, fmt.Sprintf("%q %q", d.Name, []string{m.Name, m.Node, m.ProviderID, m.Class, m.Pool, m.Zone}))
		}
	}
	slices.Sort(want)
	slices.Sort(got)
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Fatalf("the content differs (-Gardener +ours):\n%s", diff)
	}
	if identities := (inspect.Decoder{IdentitiesOnly: true}).Decode(inspect.SourceShootState, raw); !identities.State.Agrees(ours.State) {
		t.Fatal("IdentitiesOnly gives different machines")
	}
}

func nodeInStatus(data []byte) string {
	var machine struct {
		Status struct {
			Node string `json:"node"`
		} `json:"status"`
	}
	if apijson.Unmarshal(data, &machine) != nil {
		return ""
	}
	return machine.Status.Node
}

var edgeCases = []string{
	`{"MACHINEDEPLOYMENTS":{"a":{"Replicas":1,"MACHINES":[{"Metadata":{"NAME":"m","Labels":{"node":"n"}},"SPEC":{"providerid":"p"}}]}}}`,
	`{"machineDeployments":{"a":{"machineſ":[{"ſpec":{"claſs":{"name":"c"}},"\u006detadata":{"name":"m"}}]}}}`,
	`{"machineDeployments":{"a":{"machines":[{"metadata":{"name":"m"}},{"metadata":{"name":"n"}}],"machines":[{}],"machines":[null,{"spec":{"providerID":"p"}}]}}}`,
	`{"machineDeployments":{"a":{"replicas":1},"a":{"machines":[{}]}},"machineDeployments":{"b":null}}`,
	`{"machineDeployments":{"a":{"replicas":"1"},"a":{}}}`,
	`{"machineDeployments":{"a":{"machines":[{"metadata":{"labels":{"node":"n"},"labels":{"x":"y"}},"metadata":{"labels":null}}]}}}`,
	`{"machineDeployments":{"a":{"machines":[{"spec":{"maxEvictRetries":5}},{"spec":{"maxEvictRetries":55555555555}}]}}}`,
	`{"machineDeployments":{"a":{"replicas":01}}}`, `{"machineDeployments":{"a":{"replicas":+1}}}`, `{"machineDeployments":{"a":{"replicas":1.0}}}`,
	`{"machineDeployments":{}} x`, `null`, ` `, "{}\x00", `{"state":[31,139]}`, `{"state":"","STATE":null}`,
}

func FuzzAgreesWithGardener(f *testing.F) {
	state := fixture.NewShoot("a", "b", fixture.Size{Pools: 1, Zones: 1, PerZone: 2}, fixture.Now).State()
	for _, seed := range append(edgeCases, string(state.Plain()), string(state.Compressed())) {
		f.Add([]byte(seed))
	}
	writer := gzip.NewWriter(nil)
	f.Fuzz(func(t *testing.T, data []byte) {
		checkAgreement(t, data)
		var stream bytes.Buffer
		writer.Reset(&stream)
		_, _ = writer.Write(data)
		_ = writer.Close()
		checkAgreement(t, fixture.JSON(map[string][]byte{"state": stream.Bytes()}))
		checkAgreement(t, fixture.JSON(map[string][]byte{"state": data}))
	})
}

// Fuzzing rarely produces valid JSON with a repeated key or one in another letter case, so this test generates them.
func TestAgreesOnRepeatedAndUppercaseKeys(t *testing.T) {
	children := map[string][]string{
		"": {"machineDeployments"}, "machineDeployments": {"a", "b"}, "a": {"replicas", "machines", "machineSets"}, "b": {"machines"},
		"machines": {"metadata", "spec", "status", "kind"}, "machineSets": {"metadata", "spec"}, "metadata": {"name", "labels", "annotations"},
		"labels": {"node", "name", "worker.gardener.cloud/pool"}, "annotations": {"x"}, "status": {"node"},
		"spec": {"providerID", "class", "nodeTemplate", "replicas"}, "class": {"name"}, "nodeTemplate": {"metadata"},
	}
	var value func(t *rapid.T, key string) string
	object := func(t *rapid.T, key string) string {
		members := words.Map(rapid.SliceOfN(rapid.SampledFrom(children[key]), 1, 4).Draw(t, "keys"), func(child string) string {
			spelling := child
			if rapid.IntRange(0, 11).Draw(t, "case") == 11 {
				spelling = strings.ToUpper(child)
			}
			return fmt.Sprintf("%q:%s", spelling, value(t, child))
		})
		return "{" + strings.Join(members, ",") + "}"
	}
	value = func(t *rapid.T, key string) string {
		switch choice := rapid.IntRange(0, 60).Draw(t, "choice"); {
		case choice >= 57:
			return []string{"null", "null", "{}", "7"}[choice-57]
		case key == "replicas":
			return strconv.Itoa(choice)
		case key == "machines" || key == "machineSets":
			return "[" + strings.Join(words.Map(make([]int, choice%3), func(int) string { return object(t, key) }), ",") + "]"
		case children[key] != nil:
			return object(t, key)
		default:
			return []string{`"x"`, `"y"`, `"z"`, `""`, `"\u0078"`}[choice%5]
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			checkAgreement(t, fixture.Compress([]byte(object(t, ""))))
		}
	})
}
