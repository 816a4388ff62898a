package migrate_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/test/fixture"
)

func (r *migrateRun) journalPath() string {
	return filepath.Join(r.options.Folder.Path, "journal.jsonl")
}

func TestTheReportHasEveryShootThatTheFolderEverSelected(t *testing.T) {
	byLabel := source.Selection{AllNamespaces: true, Labels: labels.Everything()}
	for name, selection := range map[string]source.Selection{"by seed": {Seed: fixture.Source}, "by label": byLabel} {
		t.Run(name, func(t *testing.T) {
			r := newMigrateRun(t, "a", "b")
			r.options.Selection = selection
			r.shoot("b").idle = withDuplicate
			r.expect(t.Context(), 1, "a:done b:blocked", "a:0")
			before := readFile(t, r.journalPath())

			// Someone moves it by hand, and it loses a VM.
			r.shoot("b").stages, r.shoot("b").stage = []worldChange{toLost}, 0
			report := r.expect(t.Context(), 1, "a:done b:blocked", "a:0")
			expectContains(t, report.Items[1].Command, "verify b")
			if !report.StartedAt.Equal(fixture.Now) || len(report.Runs) != 2 || report.Runs[1].Command != "migrate" || report.Running {
				t.Errorf("got %s", fixture.JSON(report))
			}
			if now := readFile(t, r.journalPath()); !strings.HasPrefix(now, before) {
				t.Error("the journal was rewritten")
			}
		})
	}
}

func TestAShootThatIsNoLongerSelectedKeepsItsReason(t *testing.T) {
	r := newMigrateRun(t, "a", "b")
	r.shoot("b").idle = withDuplicate
	r.expect(t.Context(), 1, "a:done b:blocked", "a:0")
	r.name("a")
	for range 2 {
		detail := r.expect(t.Context(), 1, "a:done b:blocked", "a:0").Items[1].Detail
		if !strings.HasPrefix(detail, "This run does not select it. An earlier one found this: duplicate-state") {
			t.Errorf("got %q", detail)
		}
	}
}

func TestTheSavedReportIsTrueAtAnyMoment(t *testing.T) {
	r := newMigrateRun(t, "a", "b", "c")
	check := func(binding *scriptedShoot) {
		for _, item := range r.saved.Items {
			s := r.shoot(item.Name)
			if (s.stage >= 0 || s == binding) != (item.State == migrate.Moving || item.State == migrate.Done) {
				t.Errorf("%s is at stage %d, and the report calls it %s", s.name, s.stage, item.State)
			}
		}
		if !r.saved.Running || len(r.saved.Items) != 3 {
			t.Errorf("got %s", fixture.JSON(r.saved))
		}
	}
	r.onPoll = func() { check(nil) }
	r.onBinding = func(s *scriptedShoot) *apierrors.StatusError {
		check(s)
		return nil
	}
	report := r.expect(t.Context(), 0, "a:done b:done c:done", "a:0 b:0 c:1")
	if string(fixture.JSON(report)) != string(fixture.JSON(r.saved)) {
		t.Errorf("the saved report is another: %s", fixture.JSON(r.saved))
	}
}

func TestNothingIsBoundThatTheJournalCannotRecord(t *testing.T) {
	r := newMigrateRun(t, "a", "b")
	r.onPoll = func() {
		_ = os.Remove(r.journalPath())
		_ = os.Mkdir(r.journalPath(), 0o700)
	}
	expectContains(t, r.expect(t.Context(), 2, "a:done b:blocked", "a:0").Stopped, "the folder cannot be written")
}

func TestTheReportHasOnlyTheDurationsThatWereSeen(t *testing.T) {
	down := func(change worldChange) worldChange { return withHealth(change, "False", "APIServerAvailable") }
	reset := withHealth(toRestored, "Progressing")
	stages := []worldChange{toPending, toMigrating, down(toMigrating), down(toRestoring), down(toRestoring), toRestoring, reset, reset, toRestored}
	for _, c := range []struct {
		// The run is interrupted before the stage from, and the next begins at the stage to.
		from, to int
		stages   map[string]int
		away     int
	}{
		{-1, -1, map[string]int{"pending": 2, "migrating": 4, "restoring": 6, "settling": 4}, 6},
		{4, 4, map[string]int{"pending": 2, "migrating": 4, "restoring": 6, "settling": 4}, 6},
		{4, 6, map[string]int{"pending": 2, "migrating": 4}, 0},
	} {
		r := newMigrateRun(t, "a")
		a := r.shoot("a")
		a.idle, a.stages = healthy, stages
		if c.from >= 0 {
			r.expect(r.interruptWhen(func() bool { return a.stage == c.from }), 2, "a:moving", "a:0")
			a.stage = c.to
		}
		if item := r.expect(t.Context(), 0, "a:done", "a:0").Items[0]; !maps.Equal(item.StageSeconds, c.stages) || item.APIServerAwaySeconds != c.away {
			t.Errorf("%+v: got %v and %d", c, item.StageSeconds, item.APIServerAwaySeconds)
		}
	}
}

func TestAJournalThatWasCutOffStillOpens(t *testing.T) {
	r := newMigrateRun(t, "a")
	r.expect(r.interruptWhen(func() bool { return true }), 2, "a:moving", "a:0")
	cut := "\ufeff" + strings.ReplaceAll(readFile(t, r.journalPath()), "\n", "\r\n")
	cut = cut[:len(cut)-20]
	writeFile(t, r.journalPath(), cut)
	for runs := 2; runs <= 3; runs++ {
		report := r.expect(t.Context(), 0, "a:done", "a:0")
		expectContains(t, fmt.Sprint(report.Warnings), "is damaged")
		if len(report.Runs) != runs || !report.Runs[0].EndedAt.IsZero() || !strings.HasPrefix(readFile(t, r.journalPath()), cut) {
			t.Errorf("got %+v", report.Runs)
		}
	}
	if exports, err := store.ReadExports(r.options.Folder.Path, false, nil); err != nil || len(exports.Skipped) > 0 {
		t.Errorf("the journal disturbs verify --against: %v", err)
	}

	writeFile(t, r.journalPath(), `{"apiVersion":"machinestate.gardener.cloud/v2","kind":"MigrationJournalEntry"}`)
	if _, err := r.try(t.Context()); err == nil || !strings.Contains(err.Error(), "later release") {
		t.Errorf("got %v", err)
	}
}

// testdata has a journal as it was first released. It must never be written again.
func TestReadsAJournalOfVersion1(t *testing.T) {
	r := newMigrateRun(t, "a", "b")
	if err := os.CopyFS(r.options.Folder.Path, os.DirFS(filepath.Join("testdata", "folder-with-journal-v1"))); err != nil {
		t.Fatal(err)
	}
	r.shoots, r.shoot("a").stage = r.shoots[:1], 3
	report := r.expect(t.Context(), 1, "a:done b:blocked", "")
	a := report.Items[0]
	if a.StageSeconds["restoring"] != 2 || a.APIServerAwaySeconds != 2 || len(a.Repairs) != 1 || report.Runs[0].Version != "v1.0.0" {
		t.Errorf("got %s", fixture.JSON(report))
	}
}

func TestAFolderWithoutAJournalKeepsTheShootsOfItsReport(t *testing.T) {
	r := newMigrateRun(t, "a", "b")
	if err := os.CopyFS(r.options.Folder.Path, os.DirFS(filepath.Join("testdata", "folder-v1"))); err != nil {
		t.Fatal(err)
	}
	writeFile(t, r.options.Folder.ReportPath(".json"), `{"apiVersion":"machinestate.gardener.cloud/v1","kind":"MigrationReport","applied":true,`+
		`"items":[{"namespace":"garden-dev","name":"c","from":"seed-a","to":"seed-b","state":"blocked","detail":"It has a duplicate.","machines":2}]}`)
	r.shoot("a").stage, r.shoot("b").stage = 3, 2
	r.Step(time.Hour)
	if report := r.expect(t.Context(), 1, "a:done b:done c:blocked", ""); report.StartedAt.After(report.Items[0].BoundAt) {
		t.Errorf("the report begins at %s, after its first binding", report.StartedAt)
	}
}

func TestASelectorThatMatchesNothingIsAnErrorUnlessTheFolderHasUsedIt(t *testing.T) {
	r := newMigrateRun(t, "a")
	r.options.Folder.Path += "/new"
	r.options.Labels = labels.SelectorFromSet(labels.Set{"wave": "typo"})
	for _, r.options.Apply = range []bool{false, true} {
		if _, err := r.try(t.Context()); err == nil || err.Error() != "no shoot matches --seed seed-a --selector wave=typo" {
			t.Errorf("got %v", err)
		}
	}
	if _, err := os.Stat(r.options.Folder.Path); err == nil {
		t.Error("the folder was created")
	}

	typo := r.options.Labels
	r.everyWorld = func(w *fixture.World) { w.Shoot.Labels = map[string]string{"wave": "1"} }
	r.options.Labels = labels.SelectorFromSet(labels.Set{"wave": "1"})
	r.expect(t.Context(), 0, "a:done", "a:0")
	expectContains(t, fmt.Sprint(r.expect(t.Context(), 0, "a:done", "a:0").Warnings), "no shoot matches")
	// The waves of one seed share its default folder.
	r.options.Labels = typo
	for range 2 {
		expectContains(t, fmt.Sprint(r.expect(t.Context(), 2, "a:done", "a:0").Errors), "no shoot matches")
	}
}
