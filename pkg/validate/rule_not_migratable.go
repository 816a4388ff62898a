package validate

import (
	"fmt"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var notMigratable = Rule{
	Name: NotMigratable, Scope: ScopeDestination, Severity: "error",
	Summary: "The shoot cannot start a migration now.",
	Cause: "The shoot is self-hosted, is being deleted, is already migrating, is already on that seed, is marked for live " +
		"migration, or has a Bastion.",
	Consequence: "Gardener refuses the binding in some of these cases. A binding deletes the shoot's Bastions, which closes " +
		"their SSH connections. During a migration Gardener accepts a new seed, and then starts machine-controller-manager there " +
		"without a restore, which deletes every VM.",
	Remedy: "Wait for a running migration to finish. Delete the Bastions, and remove the annotation " +
		"migration.gardener.cloud/live-migrate.",

	check:     checkNotMigratable,
	foldsInto: []string{LiveMigration},
}

func checkNotMigratable(r *run) {
	if !r.has(inspect.InputShoot) {
		return
	}
	h := hit{
		severity: Error, about: aboutDestination, objects: []string{"Shoot/" + r.Name},
		problem: "The shoot cannot be migrated", effect: "Gardener would refuse the binding.",
	}
	switch stage := r.Stage(); {
	case r.SelfHosted():
		h.detail = "it is self-hosted"
		h.remedy = "Skip this shoot. It runs its own control plane."
	case r.Shoot.DeletionTimestamp != nil:
		h.detail = "it is being deleted"
		h.remedy = "Skip this shoot."
	case !stage.IsKnown():
		r.skip(r.WhyStageIsUnknown())
		return
	case !stage.IsIdle():
		h.detail = fmt.Sprintf("it is already migrating to %s (%s)", ptr.Deref(r.Shoot.Spec.SeedName, ""), stage)
		h.effect = "During a migration Gardener accepts another seed, and then starts machine-controller-manager without a restore."
		h.remedy = "Wait for this migration to finish"
		h.command = r.Advisor.Plugin("verify", "--against", r.Advisor.Export(), "--wait")
	case r.SeedName() == r.Destination.Name:
		h.detail = "it is already on " + r.Destination.Name
		h.remedy = "Choose another seed."
	case r.WantsLiveMigration():
		h.detail = "it is marked for live migration"
		h.effect = "Live migration is alpha, and does not move machines yet."
		h.remedy = "Remove the annotation " + v1beta1constants.AnnotationMigrationLiveMigrate + "."
	case r.has(inspect.InputBastions) && len(r.Bastions) > 0:
		h.about = ""
		h.objects = words.Map(r.Bastions, func(name string) string { return "Bastion/" + name })
		h.detail = "it has " + words.Count(len(r.Bastions), "Bastion")
		h.effect = "The binding would delete the Bastions and close their SSH connections."
		h.remedy = "Close the SSH connections, and delete the Bastions."
	default:
		return
	}
	r.report(h)
}
