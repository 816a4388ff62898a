package validate

import (
	"fmt"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var migrationFailed = Rule{
	Name: MigrationFailed, Scope: ScopeMigration, Severity: "error; warning while gardenlet retries",
	Summary: "Migrate or Restore has ended with an error.",
	Cause:   "A step has failed. gardenlet retries for 12 hours and then stops. It stops earlier if a retry cannot fix the error.",
	Consequence: "In state Failed the migration does not continue, and the control plane is only partly moved. Binding the " +
		"shoot back is not safe.",
	Remedy: "Fix the cause of the last error, and annotate the Shoot with gardener.cloud/operation=retry.",

	check: checkMigrationFailed,
}

func checkMigrationFailed(r *run) {
	if !r.has(inspect.InputShoot) {
		return
	}
	op := r.LastOperation()
	switch {
	case r.forecast.GaveUp:
		r.report(hit{
			severity: Error, objects: []string{"Shoot/" + r.Name},
			problem: fmt.Sprintf("%s has failed, and gardenlet has stopped retrying", op.Type),
			effect:  "The migration does not continue until you retry it.",
			remedy:  "Fix the cause and any other error in this report, then retry", command: r.Advisor.Operation("retry"),
		})
	case op.State == gardencorev1beta1.LastOperationStateError:
		r.report(hit{
			severity: Warning, transient: true, objects: []string{"Shoot/" + r.Name},
			problem: fmt.Sprintf("The last attempt of %s has ended with an error", op.Type),
			effect:  "gardenlet retries for 12 hours.", remedy: "If the same error occurs again, fix its cause.",
		})
	}
}
