package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/test/e2e/expect"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/fixture"
)

func expectSameAnswers(t *testing.T, s *landscape.Shoot, code int, before string, flags ...string) (answers, dump string) {
	t.Helper()
	return expect.SameOnADump(t, land(), append([]string{s.Key().String()}, flags...), code, before)
}

func TestDumpAnswersAsTheClustersDidAtEveryStage(t *testing.T) {
	t.Parallel()
	// The webhooks keep a safety copy.
	s := newShoot(t, landscape.GuardedProject)
	before := export(t, s)
	var answers string
	for _, stage := range []struct {
		name  string
		steps []step
	}{
		{"idle", []step{s.Backup}}, {"pending", []step{s.Bind}}, {"migrating", []step{s.BeginMigrate, s.MigrateWorker}},
		{"migrating", []step{s.SaveState, deleteSeven(s)}}, {"handed-over", []step{s.HandOver}},
		{"restoring", []step{s.BeginRestore, s.RestoreWorker}}, {"restoring", []step{s.RestoreMachines}}, {"idle", []step{s.AdoptMachines, s.FinishRestore}},
	} {
		do(t, stage.steps...)
		answers, _ = expectSameAnswers(t, s, 0, before)
		contains(t, answers, `"stage": "`+stage.name+`"`, `"comeBack": 12`)
	}
	contains(t, answers, `"verdict": "go"`, `"result": "ok"`)
}

func TestDumpAnswersAsTheClustersDidAfterDamage(t *testing.T) {
	t.Parallel()
	for _, d := range damages {
		t.Run(d.name, func(t *testing.T) {
			t.Parallel()
			s := newShoot(t, landscape.OpenProject)
			before := export(t, s)
			do(t, d.steps(s)...)
			answers, _ := expectSameAnswers(t, s, 0, before)
			contains(t, answers, `"rule": "`+d.rule+`"`)
			if d.restoreError == "" {
				do(t, s.RestoreAll)
				answers, _ = expectSameAnswers(t, s, 0, before)
				contains(t, answers, `"result": "failed"`)
			}
		})
	}
}

func TestDumpWithTheExampleRoleAndWithAForbiddenRead(t *testing.T) {
	t.Parallel()
	s := newShoot(t, landscape.OpenProject)
	before := export(t, s)
	do(t, s.MigrateAndSave, s.HandOver)
	must(t, land().Garden.Client.Create(t.Context(), &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: s.Shoot.Namespace, Name: s.Shoot.Name},
		InvolvedObject: corev1.ObjectReference{Kind: "Shoot", Namespace: s.Shoot.Namespace, Name: s.Shoot.Name},
		Reason:         "MigrationPrepared", Message: fixture.Canary,
	}))
	_, dump := expectSameAnswers(t, s, 0, before, "--kubeconfig", as(t, "machinestate-reader"))
	contains(t, dump, "reason: MigrationPrepared")

	// A project member may read neither ShootStates nor Events.
	must(t, land().Garden.Client.Create(t.Context(), &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: "dumping-member"},
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{"core.gardener.cloud"}, Resources: []string{"shoots", "seeds"}, Verbs: []string{"get", "list"}}},
	}))
	answers, dump := expectSameAnswers(t, s, 2, before,
		"--kubeconfig", as(t, "dumping-member"), "--seed-kubeconfig", land().Kubeconfig, "--seed-context", fixture.Destination)
	contains(t, answers, `"verdict": "unknown"`, "forbidden: you may not get shootstates.core.gardener.cloud")
	contains(t, dump, "you may not list events")
}
