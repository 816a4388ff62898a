package migrate_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/test/fixture"
)

// savePlan makes the next runs those of the plan for the present selection.
func (r *migrateRun) savePlan() *migrate.SavedPlan {
	r.t.Helper()
	r.options.Apply = false
	result, err := r.try(r.t.Context())
	if err != nil {
		r.t.Fatal(err)
	}
	r.options.Plan = &migrate.SavedPlan{Shoots: result.Planned}
	r.options.Selection, r.options.To, r.options.Apply = source.Selection{}, nil, true
	return r.options.Plan
}

func TestASavedPlanMovesItsShootsAndNoOthersInItsOrder(t *testing.T) {
	r := newMigrateRun(t, "a", "b", "c", "late")
	r.shoots = r.shoots[:3]
	r.shoot("a").idle = withDuplicate
	slices.Reverse(r.savePlan().Shoots)
	r.shoots = r.shoots[:4]
	r.shoot("a").idle, r.shoot("c").idle = nil, withDuplicate
	r.expect(t.Context(), 1, "a:done b:done c:blocked", "a:0 b:0")
}

func TestAShootThatIsBlockedWhenTheRunBeginsStillHasItsTurn(t *testing.T) {
	r := newMigrateRun(t, "a", "b", "c")
	r.savePlan()
	r.shoot("b").idle, r.shoot("c").idle = withDuplicate, withDuplicate
	r.onPoll = func() { r.shoot("b").idle = nil }
	expectContains(t, r.expect(t.Context(), 1, "a:done b:done c:blocked", "a:0 b:0").Items[2].Detail, "duplicate-state")
}

func TestASavedPlanDoesNotHoldForAShootThatHasChanged(t *testing.T) {
	for want, change := range map[string]func(*migrateRun){
		"another with the same name": func(r *migrateRun) { r.shoot("b").idle = func(w *fixture.World) { w.Shoot.UID = "new" } },
		"no longer exists":           func(r *migrateRun) { r.shoots = r.shoots[:1] },
		"already on seed-b":          func(r *migrateRun) { r.shoot("b").stage = 3 },
		"plan moves it from seed-c":  func(r *migrateRun) { r.options.Plan.Shoots[1].From = "seed-c" },
		// seed-b would take it, and is the plan's seed for a.
		"seed-c": func(r *migrateRun) {
			r.everyWorld = func(w *fixture.World) { w.Seeds = append(w.Seeds, fixture.NewSeed("seed-c")) }
			r.options.Plan.Shoots[1].To = "seed-c"
		},
	} {
		t.Run(want, func(t *testing.T) {
			r := newMigrateRun(t, "a", "b")
			r.savePlan()
			change(r)
			result, err := r.try(t.Context())
			if err != nil || !slices.Equal(r.bindings, []string{"a:0"}) || result.Report.Items[1].State != migrate.Blocked {
				t.Fatalf("got %v, and bindings %v", err, r.bindings)
			}
			expectContains(t, result.Report.Items[1].Detail, want)
		})
	}
}

// testdata has a plan as it was first released. It must never be written again.
var planOfVersion1 = filepath.Join("testdata", "plan-v1.yaml")

func TestAPlanIsTheSameHoweverItWasSaved(t *testing.T) {
	const digest = "sha256:ad04bcca8ea5544e475cc5bab46a843300750356fa7bf50dc61f8d21c2120e39"
	text := readFile(t, planOfVersion1)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	path := filepath.Join(t.TempDir(), "plan")
	for _, variant := range []string{text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), utf16, "---\n# Approved.\n" + text} {
		writeFile(t, path, variant)
		if plan, err := migrate.ReadSavedPlan(path); err != nil || plan.Digest() != digest {
			t.Fatalf("got %v and %s for %q", err, plan.Digest(), variant[:20])
		}
	}
}

func TestADamagedPlanIsRefused(t *testing.T) {
	text, path := readFile(t, planOfVersion1), filepath.Join(t.TempDir(), "plan")
	for want, content := range map[string]string{
		"not one MigrationPlan": text + "---\n" + text,
		"of version":            strings.Replace(text, "/v1", "/v2", 1),
		"as --save-plan":        "",
		`"bindUntl"`:            strings.Replace(text, "bindUntil", "bindUntl", 1),
		"has no uid":            strings.Replace(text, "uid: uid-a", "uid: ''", 1),
		"garden-dev/a twice":    strings.Replace(text, "name: b", "name: a", 1),
		"shoot 1 needs":         strings.Replace(text, "to: seed-b", "to: ../seeds", 1),
		"unknown state":         strings.Replace(text, "state: ready", "state: skip", 1),
		"has no shoot":          strings.Split(text, "shoots:")[0],
	} {
		writeFile(t, path, content)
		if _, err := migrate.ReadSavedPlan(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAPlanReplacesOnlyAPlan(t *testing.T) {
	plan, err := migrate.ReadSavedPlan(planOfVersion1)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "plan")
	for content, isReplaced := range map[string]bool{"": true, readFile(t, planOfVersion1): true, "kind: MachineStateExport\n": false} {
		writeFile(t, path, content)
		err := plan.Save(t.Context(), path, func(plan *migrate.SavedPlan) ([]byte, error) { return json.Marshal(plan) })
		if now, _ := os.ReadFile(path); (err == nil) != isReplaced || (string(now) != content) != isReplaced {
			t.Errorf("%q: got %v", content, err)
		}
	}
}
