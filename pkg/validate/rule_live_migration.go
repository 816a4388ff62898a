package validate

import (
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var liveMigration = Rule{
	Name: LiveMigration, Scope: ScopeAny, Severity: "error",
	Summary: "A shoot with workers is marked for live migration, or is in one.",
	Cause: "With the annotation " + v1beta1constants.AnnotationMigrationLiveMigrate +
		", a binding starts Gardener's alpha live migration.",
	Consequence: "That moves only etcd, and then reports success. The next reconcile starts machine-controller-manager in the " +
		"destination without any Machine, which deletes every VM.",
	Remedy: "Remove the annotation. If the live migration has begun, export the machines from the source seed at once.",

	check: checkLiveMigration,
}

func checkLiveMigration(r *run) {
	if !r.has(inspect.InputShoot) || !r.MovesLive() {
		return
	}
	h := hit{
		severity: Error, about: aboutDestination, objects: []string{"Shoot/" + r.Name}, problem: "The shoot is marked for live migration",
		effect: "Live migration is alpha and does not move Machines, so every VM would be deleted.",
		remedy: "Remove the annotation " + v1beta1constants.AnnotationMigrationLiveMigrate + ".",
	}
	if r.Stage().IsLive() {
		h.problem = "The shoot is in a live migration"
		h.remedy = "Keep machine-controller-manager from starting in the destination, and export the machines for a repair"
		h.command = r.Advisor.SaveExport()
	}
	r.report(h)
}
