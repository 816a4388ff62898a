package migrate_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/test/fixture"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func (r *migrateRun) recordPath(name string) string {
	return filepath.Join(r.options.Folder.Path, "records", "garden-dev_"+name+".json")
}

func TestResumesAtEveryStage(t *testing.T) {
	for stage := 1; stage <= 3; stage++ {
		r := newMigrateRun(t, "a", "b", "c", "d")
		r.expect(r.interruptWhen(func() bool { return r.shoot("b").stage == stage }), 2, "a:done b:moving c:moving d:ready", "a:0 b:0 c:1")
		path := r.options.Folder.ExportPath(devShoot("b"))
		export := readFile(t, path)

		r.expect(t.Context(), 0, "a:done b:done c:done d:done", "a:0 b:0 c:1 d:0")
		if readFile(t, path) != export {
			t.Errorf("stage %d: the export was replaced", stage)
		}
	}
}

func TestResumesAfterAKillAroundTheBinding(t *testing.T) {
	// The record is as it was when the binding was sent, and the shoot is at that stage when the next run begins.
	for stage, bindings := range map[int]string{-1: "a:0 a:0", 0: "a:0", 2: "a:0", 3: "a:0"} {
		r := newMigrateRun(t, "a")
		var record string
		r.onBinding = func(*scriptedShoot) *apierrors.StatusError {
			record = readFile(t, r.recordPath("a"))
			return nil
		}
		r.expect(r.interruptWhen(func() bool { return true }), 2, "a:moving", "a:0")
		writeFile(t, r.recordPath("a"), record)
		r.shoot("a").stage = stage
		r.expect(t.Context(), 0, "a:done", bindings)
	}
}

func TestALossDuringTheInterruptionIsFound(t *testing.T) {
	r := newMigrateRun(t, "a", "b")
	r.shoot("a").stages = []worldChange{toPending, toLost}
	r.expect(r.interruptWhen(func() bool { return true }), 2, "a:moving b:ready", "a:0")
	if report := r.expect(t.Context(), 1, "a:failed b:blocked", "a:0"); len(report.Items[0].Affected) != 1 {
		t.Errorf("got %+v", report.Items[0])
	}
}

func TestAVerifiedShootIsNotVerifiedAgain(t *testing.T) {
	r := newMigrateRun(t, "a")
	r.expect(t.Context(), 0, "a:done", "a:0")
	r.shoot("a").stages[3] = toLost
	r.expect(t.Context(), 0, "a:done", "a:0")
	r.name("a")
	r.expect(t.Context(), 0, "a:done", "a:0")
}

func TestAFolderServesForOneMigrationOfAShoot(t *testing.T) {
	r := newMigrateRun(t, "a")
	r.expect(t.Context(), 0, "a:done", "a:0")

	r.options.Seed, r.options.To = fixture.Destination, []string{fixture.Source}
	expectContains(t, r.expect(t.Context(), 1, "a:blocked", "a:0").Items[0].Detail, "another --dir")

	r.options.Seed, r.options.To = fixture.Source, []string{fixture.Destination}
	r.shoot("a").stage = -1
	expectContains(t, r.expect(t.Context(), 1, "a:blocked", "a:0").Items[0].Detail, "another --dir")
}

func TestAShootThatSomeoneElseHasMovedIsNotDone(t *testing.T) {
	r := newMigrateRun(t, "a", "b")
	r.shoot("a").stage, r.shoot("b").stage = 3, 1
	r.name("a", "b")
	r.expect(t.Context(), 1, "a:blocked b:blocked", "")
}

func TestTakesUpAShootThatWasExportedAndBoundByHand(t *testing.T) {
	r := newMigrateRun(t, "a", "b")
	export := string(fixture.JSON(r.shoot("a").world().Export()))
	writeFile(t, r.options.Folder.ExportPath(devShoot("a")), export)
	writeFile(t, r.options.Folder.ExportPath(devShoot("b")), "an older export")
	r.shoot("a").stage = 1
	r.expect(t.Context(), 0, "a:done b:done", "b:0")
	if readFile(t, r.options.Folder.ExportPath(devShoot("a"))) != export || readFile(t, r.options.Folder.ExportPath(devShoot("b"))+".bak") != "an older export" {
		t.Error("an export was lost")
	}
}

func TestADamagedFolderEndsTheBindings(t *testing.T) {
	r := newMigrateRun(t, "a", "b")
	r.expect(r.interruptWhen(func() bool { return true }), 2, "a:moving b:ready", "a:0")
	writeFile(t, r.options.Folder.ExportPath(devShoot("a")), "{")
	r.expect(t.Context(), 2, "a:failed b:blocked", "a:0")

	writeFile(t, r.recordPath("a"), "{}")
	if _, err := r.try(t.Context()); err == nil || len(r.bindings) != 1 {
		t.Errorf("got %v, and bindings %v", err, r.bindings)
	}
}

func TestASecondRunOnTheFolderIsRefused(t *testing.T) {
	r := newMigrateRun(t, "a")
	unlock, err := r.options.Folder.Lock()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := r.try(t.Context()); err == nil || len(r.bindings) > 0 {
		t.Errorf("got %v, and bindings %v", err, r.bindings)
	}
	unlock()
	r.expect(t.Context(), 0, "a:done", "a:0")
}

// testdata has records as they were first released. They must never be written again.
func TestReadsRecordsOfVersion1(t *testing.T) {
	r := newMigrateRun(t, "a", "b")
	if err := os.CopyFS(r.options.Folder.Path, os.DirFS(filepath.Join("testdata", "folder-v1"))); err != nil {
		t.Fatal(err)
	}
	r.shoot("a").stage, r.shoot("b").stage = 3, 2
	if report := r.expect(t.Context(), 0, "a:done b:done", ""); report.Items[0].Detail != "Verified: 2 kept." || report.Items[0].EndedAt.IsZero() {
		t.Errorf("got %+v", report.Items[0])
	}
}

func TestAnotherDestinationDoesNotHideAnEarlierMigration(t *testing.T) {
	for states, last := range map[string]worldChange{"a:failed b:blocked": toLost, "a:blocked b:blocked": toRestored} {
		r := newMigrateRun(t, "a", "b")
		r.name("a", "b")
		r.shoot("a").stages = []worldChange{toPending, toRestoring, last}
		r.expect(r.interruptWhen(func() bool { return true }), 2, "a:moving b:ready", "a:0")
		r.options.To = []string{fixture.Source}
		for range 2 {
			r.expect(t.Context(), 1, states, "a:0")
		}
	}
}

func TestAnOldExportInTheFolderIsNotTakenForAMigration(t *testing.T) {
	r := newMigrateRun(t, "a")
	export := r.shoot("a").world().Export()
	export.Time = fixture.Now.Add(-time.Hour)
	writeFile(t, r.options.Folder.ExportPath(devShoot("a")), string(fixture.JSON(export)))
	r.shoot("a").idle = func(w *fixture.World) {
		w.SetOperation(gardencorev1beta1.LastOperationTypeRestore, gardencorev1beta1.LastOperationStateSucceeded)
	}
	r.expect(t.Context(), 0, "a:done", "a:0")
}

func TestShootsThatHaveLeftTheSeedWithoutARecord(t *testing.T) {
	r := newMigrateRun(t, "a", "b", "c")
	writeFile(t, r.options.Folder.ExportPath(devShoot("a")), string(fixture.JSON(r.shoot("a").world().Export())))
	r.shoot("a").stages, r.shoot("a").stage = []worldChange{toDoomed, toLost}, 0
	r.shoot("b").stage = 2
	report := r.expect(t.Context(), 1, "a:failed c:blocked", "")
	expectContains(t, fmt.Sprint(report.Warnings), "does not verify: garden-dev/b")
}

func TestAShootThatWasHibernatedMeanwhileIsNeitherLostNorDone(t *testing.T) {
	r := newMigrateRun(t, "a", "b")
	r.shoot("a").stages = []worldChange{toPending, func(w *fixture.World) {
		w.Arrive().EndRestore().Hibernate().SetOperation(gardencorev1beta1.LastOperationTypeReconcile, gardencorev1beta1.LastOperationStateSucceeded)
	}}
	r.expect(r.interruptWhen(func() bool { return true }), 2, "a:moving b:ready", "a:0")
	if item := r.expect(t.Context(), 1, "a:failed b:done", "a:0 b:0").Items[0]; len(item.Affected) > 0 || !item.HibernatedSince {
		t.Errorf("got %+v", item)
	}
}

func TestAShootThatHasWokenUpMeanwhileIsDone(t *testing.T) {
	r := newMigrateRun(t, "a")
	a := r.shoot("a")
	a.idle = func(w *fixture.World) {
		if a.stage < 1 {
			w.Hibernate()
		}
	}
	a.stages = []worldChange{toPending, func(w *fixture.World) {
		w.Arrive().EndRestore().SetOperation(gardencorev1beta1.LastOperationTypeReconcile, gardencorev1beta1.LastOperationStateSucceeded)
	}}
	r.expect(t.Context(), 0, "a:done", "a:0")
}

func TestTheReportKeepsAnAlarmOfAnEarlierRun(t *testing.T) {
	r := newMigrateRun(t, "a")
	r.shoot("a").stages = []worldChange{toPending, toDoomed, toRestored}
	r.expect(r.interruptWhen(func() bool { return len(r.alarms) > 0 }), 2, "a:failed", "a:0")
	expectContains(t, strings.Join(r.expect(t.Context(), 0, "a:done", "a:0").Items[0].Warnings, " "), "An alarm was raised")
}
