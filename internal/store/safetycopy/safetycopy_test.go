package safetycopy_test

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/store/safetycopy"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

var (
	whole = fixture.New().State().Compressed()
	older = fixture.New().State().Older().Compressed()
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type garden struct {
	*fakeapi.Server
	t      *testing.T
	client *kube.Client
}

func newGarden(t *testing.T) *garden {
	t.Helper()
	server := fakeapi.New(t).Garden
	client, err := kube.New("the garden", &rest.Config{Host: server.URL})
	must(t, err)
	return &garden{server, t, client}
}

func migrating() *fixture.World { return boundAt(fixture.Now.Add(-time.Hour)) }

func boundAt(at time.Time) *fixture.World {
	w := fixture.New().Migrate().RecordBinding(at)
	w.Shoot.UID = "5c1f7a52-8f0e-4d0b-9d57-3b6a1c2e9f40"
	return w
}

// save writes the state into the World's ShootState, as the webhook sees it.
func (g *garden) save(w *fixture.World, state []byte) {
	g.t.Helper()
	old := w.Snapshot().ShootState
	g.write(old, w.SetSaved(state))
}

func (g *garden) write(old *inspect.ShootState, w *fixture.World) {
	g.t.Helper()
	keeper := safetycopy.Keeper{Garden: g.client, Decode: func(_ context.Context, raw []byte, use func(*inspect.Copy) error) error {
		return use(inspect.Decode(inspect.SourceShootState, raw))
	}}
	must(g.t, keeper.Keep(g.t.Context(), w.Shoot, old, w.Snapshot().ShootState))
}

func (g *garden) secrets() []*corev1.Secret {
	g.t.Helper()
	secrets, err := kube.List(g.t.Context(), g.client, kube.Secrets, kube.Query{Namespace: safetycopy.Namespace}, apijson.Parse[corev1.Secret])
	must(g.t, err)
	return secrets
}

// machines counts those of the copy that a reader gets, and is -1 without one.
func (g *garden) machines(w *fixture.World) int {
	g.t.Helper()
	index, err := safetycopy.ReadIndex(g.t.Context(), g.client, w.Shoot.UID)
	must(g.t, err)
	export, err := index.Read(g.t.Context(), inspect.NewSnapshot(w.Shoot))
	must(g.t, err)
	if export == nil {
		return -1
	}
	return len(export.Copy().State.Machines)
}

func TestFirstAndLargestSaveAreKept(t *testing.T) {
	for name, c := range map[string]struct {
		world             *fixture.World
		saves             [][]byte
		secrets, machines int
	}{
		"an overwrite":               {migrating(), [][]byte{whole, older, nil}, 1, 12},
		"a retry":                    {migrating(), [][]byte{whole, whole}, 1, 12},
		"a larger save":              {migrating(), [][]byte{older, whole, older}, 2, 12},
		"a save that was missed":     {migrating().Save(), [][]byte{older}, 1, 12},
		"missed until the hand-over": {migrating().HandOver(), [][]byte{older}, 1, 12},
		"a backup":                   {fixture.New(), [][]byte{whole}, 0, -1},
		"a backup while pending":     {fixture.New().Pend(), [][]byte{whole}, 0, -1},
		"other data":                 {migrating(), [][]byte{fixture.Foreign}, 0, -1},
	} {
		g := newGarden(t)
		for _, state := range c.saves {
			g.save(c.world, state)
		}
		if secrets, machines := len(g.secrets()), g.machines(c.world); secrets != c.secrets || machines != c.machines {
			t.Errorf("%s: got %d Secrets, and a copy with %d machines", name, secrets, machines)
		}
	}
}

// The webhook has missed the save and what has replaced it, and now sees a retry of Migrate.
func TestOnlyWhatGardenletHasSavedIsKept(t *testing.T) {
	edited := func(state []byte) *fixture.World {
		return migrating().SetSaved(state).RecordStateWrite("kubectl-edit", fixture.Now)
	}
	written := func(manager string, state []byte) *fixture.World {
		return migrating().SetSaved(state).RecordStateWrite(manager, fixture.Now, "gardener.cloud/timestamp")
	}
	for name, c := range map[string]struct {
		before, after *fixture.World
		machines      int
	}{
		"an edit that stays":                 {edited(older), edited(older), -1},
		"a smaller save after an edit":       {edited(whole), migrating().SetSaved(older), -1},
		"a larger save after an edit":        {edited(older), migrating().SetSaved(whole), 12},
		"a repair":                           {edited(older), written(kube.Agent, whole), -1},
		"a script that renews the timestamp": {edited(older), written("sync", whole), -1},
		"a smaller save after a repair":      {written(kube.Agent, whole), migrating().SetSaved(older), -1},
	} {
		g := newGarden(t)
		c.after.ShootState.Annotations["gardener.cloud/timestamp"] = c.after.Now.Add(time.Minute).Format(time.RFC3339)
		if g.write(c.before.Snapshot().ShootState, c.after); g.machines(c.after) != c.machines {
			t.Errorf("%s: got a copy with %d machines", name, g.machines(c.after))
		}
	}
}

func TestCopyOfAnEarlierMigrationIsNotRead(t *testing.T) {
	g := newGarden(t)
	g.save(migrating(), whole)
	// The Shoot is not in this garden, so the migration counts as ended.
	must(t, safetycopy.Expire(t.Context(), g.client, time.Hour, time.Now()))
	again := boundAt(fixture.Now)
	recreated := migrating()
	recreated.Shoot.UID = "other"
	if g.machines(again) != -1 || g.machines(recreated) != -1 {
		t.Error("got the copy of another migration")
	}
	if g.save(again, older); g.machines(again) != 8 {
		t.Errorf("got %d machines, not those of the smaller, later migration", g.machines(again))
	}
}

func TestCopySurvivesAnotherBinding(t *testing.T) {
	for name, isRestoring := range map[string]bool{"while migrating": false, "while restoring": true} {
		g, w := newGarden(t), migrating()
		g.save(w, whole)
		if isRestoring {
			w.HandOver().Restore()
		}
		w.RecordBinding(fixture.Now).Shoot.Spec.SeedName = new("seed-c")
		before := g.machines(w)
		g.save(w, older)
		g.Put(fixture.JSON(w.Shoot))
		for range 2 {
			must(t, safetycopy.Expire(t.Context(), g.client, 0, time.Now()))
		}
		if after := g.machines(w); before != 12 || after != 12 {
			t.Errorf("%s: got %d machines, and %d after another save", name, before, after)
		}
	}
}

func TestLargeStateIsSplit(t *testing.T) {
	w := migrating()
	var noise strings.Builder
	for noise.Len() < 200<<10 {
		noise.WriteString(rand.Text())
	}
	for i, m := range w.Machines {
		// Each is longer than gzip looks back.
		m.Annotations = map[string]string{"noise": noise.String()[i:]}
	}
	g := newGarden(t)
	g.save(w, w.State().Compressed())
	secrets := g.secrets()
	for _, secret := range secrets {
		if len(secret.Data) != 1 || len(secret.Data["export.json.gz"]) > corev1.MaxSecretSize || !*secret.Immutable {
			t.Errorf("%s is too large, or mutable", secret.Name)
		}
	}
	if len(secrets) < 2 || g.machines(w) != 12 {
		t.Fatalf("got %d Secrets", len(secrets))
	}
	must(t, g.client.Delete(t.Context(), kube.Secrets.Named(safetycopy.Namespace, secrets[1].Name), secrets[1].UID))
	if g.machines(w) != -1 {
		t.Error("an incomplete copy was read")
	}
}

func TestCopiesExpireAfterTheRestore(t *testing.T) {
	const retention = 24 * time.Hour
	g := newGarden(t)
	w := migrating()
	g.save(w, whole)
	expect := func(after time.Duration, secrets int) {
		t.Helper()
		g.Put(fixture.JSON(w.Shoot))
		must(t, safetycopy.Expire(t.Context(), g.client, retention, time.Now().Add(after)))
		if got := len(g.secrets()); got != secrets {
			t.Fatalf("after %s: got %d Secrets", after, got)
		}
	}
	expect(2*retention, 1)
	w.Arrive()
	expect(4*retention, 1)
	w.EndRestore()
	expect(6*retention, 1)
	expect(7*retention-time.Minute, 1)
	expect(7*retention+time.Minute, 0)
}

// The file is a copy as the webhook first stored it. It must never be regenerated.
func TestStoredCopyOpens(t *testing.T) {
	secret, err := os.ReadFile("testdata/v1.json")
	must(t, err)
	g := newGarden(t)
	g.Put(secret)
	if got := g.machines(migrating()); got != 12 {
		t.Errorf("got %d machines", got)
	}
}
