// Package decoder holds the project's decoder to Gardener's. It needs no server.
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

	"github.com/machinestate/machinestate/internal/fixture"
	"github.com/machinestate/machinestate/internal/jsonscan"
	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

func TestMain(m *testing.M) { os.Exit(fixture.Seeded(m)) }

// agree checks that state is compressed only where Gardener reads it, with the same content.
func agree(t rapid.TB, raw []byte) {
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
			// Today's Gardener has no field for the node of very old state.
			if m.Node == jsonscan.String(jsonscan.Find(m.JSON(), "status", "node")) {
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
		t.Fatalf("Gardener reads something else:\n%s", diff)
	}
	if lean := (inspect.Decoder{IdentitiesOnly: true}).Decode(inspect.SourceShootState, raw); !lean.State.Agrees(ours.State) {
		t.Fatal("identities alone come out differently")
	}
}

var tricky = []string{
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
	for _, seed := range append(tricky, string(state.Plain()), string(state.Compressed())) {
		f.Add([]byte(seed))
	}
	writer := gzip.NewWriter(nil)
	f.Fuzz(func(t *testing.T, data []byte) {
		agree(t, data)
		var stream bytes.Buffer
		writer.Reset(&stream)
		_, _ = writer.Write(data)
		_ = writer.Close()
		agree(t, fixture.JSON(map[string][]byte{"state": stream.Bytes()}))
		agree(t, fixture.JSON(map[string][]byte{"state": data}))
	})
}

// Mutating bytes seldom makes valid JSON with a key in another case or twice, so this draws those on purpose.
func TestAgreesOnOddKeys(t *testing.T) {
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
		switch odd := rapid.IntRange(0, 60).Draw(t, "odd"); {
		case odd >= 57:
			return []string{"null", "null", "{}", "7"}[odd-57]
		case key == "replicas":
			return strconv.Itoa(odd)
		case key == "machines" || key == "machineSets":
			return "[" + strings.Join(words.Map(make([]int, odd%3), func(int) string { return object(t, key) }), ",") + "]"
		case children[key] != nil:
			return object(t, key)
		default:
			return []string{`"x"`, `"y"`, `"z"`, `""`, `"\u0078"`}[odd%5]
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			agree(t, fixture.Compress([]byte(object(t, ""))))
		}
	})
}
