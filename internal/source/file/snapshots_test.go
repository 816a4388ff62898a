package file_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

func readFiles(t *testing.T, parts ...[]byte) *file.Files {
	t.Helper()
	files, err := file.ReadFiles([]string{file.Stdin}, false, bytes.NewReader(slices.Concat(parts...)))
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func smallShoot(project, name string) *fixture.World {
	return fixture.NewShoot(project, name, fixture.Size{Pools: 1, Zones: 1, PerZone: 1}, fixture.Now).Save()
}

func TestQueries(t *testing.T) {
	input := slices.Concat(smallShoot("prod", "shop").Dump(), smallShoot("dev", "shop").Dump(), fixture.JSON(smallShoot("dev", "blog").ShootState))
	for _, c := range []struct {
		query source.Query
		want  string
	}{
		{source.Query{}, "garden-dev/blog garden-dev/shop garden-prod/shop"},
		{source.Query{Name: "shop"}, "garden-dev/shop garden-prod/shop"},
		{source.Query{Namespace: "garden-prod", Name: "shop"}, "garden-prod/shop"},
		{source.Query{Name: "shoot--dev--shop"}, "garden-dev/shop"},
		{source.Query{Seed: fixture.Source}, "garden-dev/shop garden-prod/shop"},
		// Only the state has this shoot's control plane namespace.
		{source.Query{Name: "shoot--dev--blog"}, "garden-dev/blog"},
		{source.Query{Namespace: "shoot--dev--blog"}, "garden-dev/blog"},
		{source.Query{Namespace: "garden-prod", Name: "blog"}, ""},
	} {
		snapshots, err := readFiles(t, input).Snapshots(t.Context(), c.query)
		got := strings.Join(words.Map(snapshots, (*inspect.Snapshot).ID), " ")
		if got != c.want || errors.Is(err, source.ErrNotFound) != (c.want == "") {
			t.Errorf("%+v: got %q and %v, want %q", c.query, got, err, c.want)
		}
	}
}

func TestConcurrentCallsShareCopiesButNotGaps(t *testing.T) {
	files := readFiles(t, fixture.New().Save().Dump())
	results := make([]*inspect.Snapshot, 8)
	var calls sync.WaitGroup
	for i := range results {
		calls.Go(func() {
			query := source.Query{Name: "shop"}
			if i%2 == 0 {
				query.Inputs = []inspect.Input{inspect.InputNodes}
			}
			snapshots, err := files.Snapshots(t.Context(), query)
			if err != nil {
				t.Error(err)
				return
			}
			results[i] = snapshots[0]
		})
	}
	calls.Wait()
	for i, s := range results {
		if len(s.Copies) != 2 || !slices.Equal(s.Copies, results[0].Copies) {
			t.Errorf("call %d has its own copies", i)
		}
		if gap := s.Gap(inspect.InputNodes); gap.Failed != (i%2 == 0) {
			t.Errorf("call %d has the gap %v", i, gap)
		}
	}
}

func TestLimitsOnAllStatesTogether(t *testing.T) {
	const head, tail = `{"machineDeployments":{"a":{"machines":[`, `{"metadata":{"name":"m"}}]}}}`
	for limit, c := range map[string]struct {
		state []byte
		count int
	}{
		"512 MiB inflated for all states": {fixture.CompressStream(fixture.Repeat(head, " ", 8<<20, tail)), 65},
		"1000000 objects in all states":   {fixture.CompressStream(fixture.Repeat(head, "{},", 50_000, tail)), 21},
	} {
		t.Run(limit, func(t *testing.T) {
			var shootStates []byte
			for i := range c.count {
				shootStates = append(shootStates, fixture.JSON(smallShoot("dev", fmt.Sprint("s", i)).SetSaved(c.state).ShootState)...)
			}
			files := readFiles(t, shootStates)
			one, err := files.Snapshots(t.Context(), source.Query{Name: "s1"})
			if err != nil || one[0].Copy(inspect.SourceShootState).State.Machine("m") == nil {
				t.Fatalf("one shoot was not decoded: %v", err)
			}
			if _, err := files.Snapshots(t.Context(), source.Query{}); !strings.Contains(fmt.Sprint(err), limit) {
				t.Errorf("all shoots: got %v", err)
			}
			if _, err := read(bytes.Repeat(c.state, c.count)); !strings.Contains(fmt.Sprint(err), limit) {
				t.Errorf("bare states: got %v", err)
			}
		})
	}
}

func TestExportsAndBareStates(t *testing.T) {
	w := fixture.New().Save()
	export := fixture.JSON(w.Export())
	for name, c := range map[string]struct {
		input   []byte
		wantErr string
		want    []string
	}{
		"the same export twice": {input: slices.Concat(export, export)},
		"an export and the objects": {
			input: slices.Concat(export, w.Dump()),
			want:  []string{"standard input is ignored: the input already has the live copy of garden-dev/shop"},
		},
		"a bare state and the ShootState": {
			input: slices.Concat(w.State().Compressed(), fixture.JSON(w.ShootState)),
			want:  []string{"standard input is ignored: the input already has the shootstate copy of garden-dev/shop"},
		},
		"two different states": {
			input:   slices.Concat(w.State().Compressed(), w.State().Older().Compressed()),
			wantErr: "both have the shootstate copy of shop",
		},
	} {
		files := readFiles(t, c.input)
		for range 2 {
			_, err := files.Snapshots(t.Context(), source.Query{})
			if (err != nil) != (c.wantErr != "") || !strings.Contains(fmt.Sprint(err), c.wantErr) || !slices.Equal(files.Notes, c.want) {
				t.Errorf("%s: got %v and %q", name, err, files.Notes)
			}
		}
	}
}

func TestAnObjectThatIsDumpedTwice(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*fixture.World)
		differs bool
	}{
		"resourceVersion":    {func(w *fixture.World) { w.Shoot.ResourceVersion = "99" }, false},
		"a Seed's heartbeat": {func(w *fixture.World) { w.Seeds[0].Status.ObservedGeneration++ }, false},
		"a Seed's version":   {func(w *fixture.World) { w.SetVersion("v1.100.0") }, true},
		"a Shoot's spec":     {func(w *fixture.World) { w.Pend() }, true},
		"a Machine's label":  {func(w *fixture.World) { w.Machines[0].Labels["node"] = "other" }, true},
	} {
		later := fixture.New()
		c.change(later)
		_, err := read(slices.Concat(fixture.New().Dump(), fixture.JSON(later.Shoot), fixture.JSON(later.Seeds), fixture.JSON(later.Machines)))
		if (err != nil) != c.differs {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
