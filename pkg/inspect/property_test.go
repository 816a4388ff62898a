package inspect_test

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"pgregory.net/rapid"

	"github.com/machinestate/machinestate/internal/cli/export"
	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestMain(m *testing.M) { os.Exit(fixture.Seeded(m)) }

type object = map[string]any

var (
	names = rapid.SampledFrom([]string{"a", "b", "c", "d", "e"})
	// The samples need quoting or escaping in YAML or JSON.
	texts = rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"yes", "null", "<<", "1e3", "0x1f", "2026-01-01", "a: b", " x ", "\n", "~", "1:20", "=", "\u2028"}))
)

func unknownField() *rapid.Generator[any] {
	return rapid.OneOf(texts.AsAny(), rapid.Int64().AsAny(), rapid.Uint64().AsAny(), rapid.Float64Range(-1e30, 1e30).AsAny(), rapid.Bool().AsAny(),
		rapid.SliceOfN(texts, 0, 2).AsAny(), rapid.MapOfN(texts, texts, 0, 2).AsAny())
}

// states draws plain state, with unknown fields at every level.
func states(t *rapid.T, label string) object {
	objects := func(prefix string) (list []object) {
		for _, name := range rapid.SliceOfNDistinct(names, 0, 3, rapid.ID).Draw(t, label+" names") {
			list = append(list, object{
				"metadata": object{"name": prefix + name, "labels": rapid.MapOfN(texts, texts, 0, 2).Draw(t, "labels")},
				"spec":     object{"providerID": names.Draw(t, "providerID"), "future": unknownField().Draw(t, "field")},
			})
		}
		return list
	}
	deployments := object{}
	for _, name := range rapid.SliceOfNDistinct(names, 0, 3, rapid.ID).Draw(t, label) {
		deployments[name] = nil
		if rapid.IntRange(0, 9).Draw(t, "null") > 0 {
			deployments[name] = object{
				"replicas": rapid.IntRange(1, 3).Draw(t, "replicas"), "future": unknownField().Draw(t, "field"),
				"machineSets": append(objects(name), object{"metadata": object{"name": name}}), "machines": append(objects(""), object{"metadata": object{"name": name + name}}),
			}
		}
	}
	return object{"machineDeployments": deployments, "future": unknownField().Draw(t, "field")}
}

func shuffled(t *rapid.T, state object) object {
	deployments, _ := state["machineDeployments"].(object)
	for _, name := range slices.Sorted(maps.Keys(deployments)) {
		if entry, ok := deployments[name].(object); ok {
			for _, key := range []string{"machineSets", "machines"} {
				list, _ := entry[key].([]object)
				entry[key] = rapid.Permutation(list).Draw(t, "order")
			}
		}
	}
	return state
}

func TestExportRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plain := fixture.JSON(states(t, "state"))
		original := decode(fixture.Compress(plain))
		for _, format := range []string{output.YAML, output.JSON, export.Raw} {
			data, err := export.Encode(format, &inspect.Snapshot{Namespace: "n", Name: "s"}, original, fixture.Now)
			if err != nil {
				t.Fatal(err)
			}
			files, err := file.ReadFiles([]string{file.Stdin}, false, bytes.NewReader(data))
			if err != nil {
				t.Fatalf("%s: %v\n%s", format, err, data)
			}
			snapshots, err := files.Snapshots(t.Context(), source.Query{})
			if err != nil {
				t.Fatal(err)
			}
			read := snapshots[0].DefaultCopy()
			// The order may change, but no byte of the input may be lost.
			if read.Format != inspect.FormatCompressed || !apijson.Same(read.State.Plain(), original.State.Plain()) || len(original.State.Plain()) != len(plain) {
				t.Fatalf("%s:\n%s\nbecame\n%s", format, plain, read.State.Plain())
			}
		}
	})
}

func TestOrderDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		state := states(t, "state")
		left := decode(fixture.JSON(state)).State
		right := decode(fixture.JSON(shuffled(t, state))).State
		for _, other := range []*inspect.State{left, right} {
			if changes := inspect.Diff(left, other, inspect.DiffOptions{KeepNoise: true}); len(changes) > 0 || !bytes.Equal(left.Plain(), other.Plain()) {
				t.Fatalf("got %v, or another encoding", describe(changes))
			}
		}
	})
}

func TestMergePatchTurnsLeftIntoRight(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		left := decode(fixture.JSON(states(t, "left"))).State
		right := decode(fixture.JSON(states(t, "right"))).State
		machines := map[string][]byte{}
		for _, m := range left.Machines {
			machines[m.Name] = m.JSON()
		}
		for _, change := range inspect.Diff(left, right, inspect.DiffOptions{KeepNoise: true}) {
			patch, err := change.MergePatch()
			if change.Kind != inspect.KindMachine {
				continue
			}
			switch change.Type {
			case inspect.Removed:
				delete(machines, change.Name)
			case inspect.Added:
				machines[change.Name] = patch
			default:
				machines[change.Name], err = jsonpatch.MergePatch(machines[change.Name], patch)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		for _, m := range right.Machines {
			if !apijson.Same(machines[m.Name], m.JSON()) || len(machines) != len(right.Machines) {
				t.Fatalf("got %s, want %s", machines[m.Name], m.JSON())
			}
		}
	})
}
