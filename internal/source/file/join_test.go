package file_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

func selfHosted(name string) *fixture.World {
	w := fixture.NewShoot("garden", name, fixture.Small, fixture.Now)
	w.Shoot.Spec.Provider.Workers[0].ControlPlane = &gardencorev1beta1.WorkerControlPlane{}
	w.Shoot.Spec.SeedName, w.Shoot.Status.SeedName = nil, nil
	w.Worker.Namespace, w.Controller.Namespace = metav1.NamespaceSystem, metav1.NamespaceSystem
	for _, d := range w.Deployments {
		d.Namespace = metav1.NamespaceSystem
	}
	for _, set := range w.Sets {
		set.Namespace = metav1.NamespaceSystem
	}
	for _, m := range w.Machines {
		m.Namespace = metav1.NamespaceSystem
	}
	return w
}

// ownCluster is a dump of a self-hosted shoot's own cluster, whose Cluster is named kube-system.
func ownCluster(w *fixture.World) []byte {
	cluster := w.Cluster()
	cluster.Name = metav1.NamespaceSystem
	return slices.Concat(fixture.JSON(cluster), fixture.JSON(w.Worker), fixture.JSON(w.Controller), machineObjects(w))
}

func machineObjects(w *fixture.World) []byte {
	return slices.Concat(fixture.JSON(w.Deployments), fixture.JSON(w.Sets), fixture.JSON(w.Machines))
}

func TestSelfHostedShootsKeepTheirOwnObjects(t *testing.T) {
	oak, elm := selfHosted("oak"), selfHosted("elm")
	garden := slices.Concat(fixture.JSON(oak.Shoot), fixture.JSON(elm.Shoot))
	for name, c := range map[string]struct {
		input []byte
		// want names the shoots that have their 12 machines. No other may have any.
		want []string
	}{
		"one shoot's cluster":           {slices.Concat(garden, ownCluster(oak)), []string{"oak"}},
		"both clusters":                 {slices.Concat(garden, ownCluster(oak), ownCluster(elm)), []string{"elm", "oak"}},
		"both, without the garden":      {slices.Concat(ownCluster(oak), ownCluster(elm)), []string{"elm", "oak"}},
		"only machine objects":          {slices.Concat(garden, machineObjects(elm)), []string{"elm"}},
		"the other shoot's cluster":     {slices.Concat(fixture.JSON(elm.Shoot), ownCluster(oak)), []string{"oak"}},
		"the other shoot's objects":     {slices.Concat(fixture.JSON(elm.Shoot), machineObjects(oak)), nil},
		"a third shoot's objects alone": {slices.Concat(garden, machineObjects(selfHosted("ash"))), nil},
	} {
		// The join iterates over maps, so a bug may show in only some runs.
		for range 10 {
			snapshots, err := read(c.input)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			var got []string
			for _, s := range snapshots {
				if live := s.Copy(inspect.SourceLive); live != nil {
					got = append(got, s.Name)
					if machines := live.State.Machines; len(machines) != 12 || !strings.Contains(machines[0].Name, "--"+s.Name+"-") {
						t.Fatalf("%s: %s has %d machines, the first being %s", name, s.Name, len(machines), machines[0].Name)
					}
				}
			}
			if !slices.Equal(got, c.want) {
				t.Fatalf("%s: %v have machines, want %v", name, got, c.want)
			}
		}
	}
}

func TestNodesAreJoinedToTheirShoot(t *testing.T) {
	// The names of one shoot's Machines begin like those of the other's pool.
	short, long := fixture.New().JoinNodes(), fixture.NewShoot("dev", "shop-batch", fixture.Size{Pools: 1, Zones: 1, PerZone: 2}, fixture.Now).JoinNodes()
	identity := fixture.JSON(fixture.ClusterIdentity(*short.Shoot.Status.ClusterIdentity))
	for name, c := range map[string]struct {
		input []byte
		want  []int
	}{
		"both":                   {slices.Concat(short.Dump(), long.Dump()), []int{12, 2}},
		"twice":                  {slices.Concat(short.Dump(), fixture.JSON(short.Nodes)), []int{12}},
		"only the Shoot":         {slices.Concat(fixture.JSON(short.Shoot), identity, fixture.JSON(short.Nodes)), []int{12}},
		"with a stranger's":      {slices.Concat(short.Dump(), fixture.JSON(long.Nodes)), []int{12}},
		"with a twin's identity": {slices.Concat(short.Dump(), fixture.JSON(fixture.ClusterIdentity(short.Namespace()+"-0b1c2d3e-0000-4000-8000-000000000000-canary"))), []int{0}},
		"only their names":       {slices.Concat(fixture.JSON(short.Shoot), fixture.JSON(short.Nodes)), []int{0}},
		"only the state":         {slices.Concat(fixture.JSON(fixture.New().Save().ShootState), fixture.JSON(short.Nodes)), []int{12}},
		"another's, alone":       {slices.Concat(fixture.New().Dump(), fixture.JSON(long.Nodes)), []int{0}},
	} {
		snapshots, err := read(c.input)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var got []int
		for _, s := range snapshots {
			got = append(got, len(s.Nodes))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v Nodes, want %v", name, got, c.want)
		}
	}
}

func TestFilesWithOneNodeEachAreProvedTogether(t *testing.T) {
	w := fixture.New().JoinNodes()
	nodes := w.Nodes
	w.Nodes, w.Machines = nil, w.Machines[2:]
	files := map[string][]byte{"shoot": w.Dump()}
	for _, node := range nodes {
		files[node.Name] = fixture.JSON(node)
	}
	if s := readFolder(t, files); len(s.Forecast().With(inspect.FateLost)) != 2 {
		t.Errorf("got %+v", s.Gaps)
	}
}

func TestIdentityInAnotherFileProvesNoListOfNodes(t *testing.T) {
	w := fixture.New().JoinNodes()
	files := map[string][]byte{"shoot": fixture.JSON(w.Shoot), "identity": fixture.JSON(fixture.ClusterIdentity(*w.Shoot.Status.ClusterIdentity))}
	listed := maps.Clone(files)
	listed["nodes"] = fixture.JSON(w.Nodes)
	if s := readFolder(t, listed); s.Nodes != nil || !strings.Contains(s.Gap(inspect.InputNodes).Reason, "in one file") {
		t.Errorf("a list: got %d Nodes", len(s.Nodes))
	}
	for _, node := range w.Nodes {
		files[node.Name] = fixture.JSON(node)
	}
	if s := readFolder(t, files); len(s.Nodes) != len(w.Nodes) {
		t.Errorf("a file for each object: got %+v", s.Gaps)
	}
}

func readFolder(t *testing.T, files map[string][]byte) *inspect.Snapshot {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name+".json"), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	input, err := file.ReadFiles([]string{dir}, false, nil)
	if err != nil {
		t.Fatal(err)
	}
	snapshots, err := input.Snapshots(t.Context(), source.Query{})
	if err != nil {
		t.Fatal(err)
	}
	return snapshots[0]
}

func TestMissingKindIsAGap(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*fixture.World)
		want   string
	}{
		"complete":       {func(*fixture.World) {}, ""},
		"hibernated":     {func(w *fixture.World) { w.Hibernate() }, ""},
		"one is missing": {func(w *fixture.World) { w.Machines = w.Machines[1:] }, ""},
		"no deployments": {func(w *fixture.World) { w.Deployments = nil }, "the input has no MachineDeployments"},
		"no sets":        {func(w *fixture.World) { w.Sets = nil }, "the input has no MachineSets"},
		"no Machines":    {func(w *fixture.World) { w.Machines = nil }, "the input has no Machines"},
	} {
		w := fixture.New()
		c.change(w)
		snapshots, err := read(w.Dump())
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got := ""
		if gap := snapshots[0].Gap(inspect.InputObjects); gap != nil {
			got = gap.Reason
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
