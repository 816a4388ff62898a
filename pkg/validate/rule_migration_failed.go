package validate

import (
	"fmt"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var migrationFailed = Rule{
	Name: MigrationFailed, Scope: ScopeMigration, Severity: "error; warning while gardenlet retries",
	Summary:     "Migrate or Restore has ended with an error.",
	Cause:       "A step has failed. gardenlet retries for 12 hours, unless the error is one that a retry cannot fix, and then gives up.",
	Consequence: "After Failed nothing goes on, with the control plane half moved. Binding the shoot back is not safe.",
	Remedy:      "Fix what the last error names, and annotate the Shoot with gardener.cloud/operation=retry.",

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
			severity: Error, objects: []string{"Shoot/" + r.Name}, what: fmt.Sprintf("%s has failed, and gardenlet has stopped retrying", op.Type),
			effect: "Nothing goes on by itself.", remedy: "Fix the cause and any other error here, then retry", command: words.Operation(r.Namespace, r.Name, "retry"),
		})
	case op.State == gardencorev1beta1.LastOperationStateError:
		r.report(hit{
			severity: Warning, transient: true, objects: []string{"Shoot/" + r.Name}, what: fmt.Sprintf("The last try of %s has ended with an error", op.Type),
			effect: "gardenlet retries for 12 hours.", remedy: "If the same error comes again, fix its cause.",
		})
	}
}
