package validate

import (
	"fmt"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var notMigratable = Rule{
	Name: NotMigratable, Scope: ScopeDestination, Severity: "error",
	Summary: "The shoot cannot start a migration now.",
	Cause:   "It is self-hosted, being deleted, already migrating or on that seed, marked for live migration, or it has a Bastion.",
	Consequence: "Gardener refuses some of these. A binding deletes the shoot's Bastions, which cuts their SSH connections. Gardener accepts a new seed in mid-migration, and then " +
		"starts machine-controller-manager there with no restore, which deletes every VM.",
	Remedy: "Let a running migration end first. Delete the Bastions, and remove migration.gardener.cloud/live-migrate.",

	check: checkNotMigratable,
}

func checkNotMigratable(r *run) {
	if !r.has(inspect.InputShoot) {
		return
	}
	h := hit{
		severity: Error, about: aboutDestination, objects: []string{"Shoot/" + r.Name},
		what: "The shoot cannot be migrated", effect: "Gardener would refuse the binding.",
	}
	switch stage := r.Stage(); {
	case r.SelfHosted():
		h.detail, h.remedy = "it is self-hosted", "Leave it out: it runs its own control plane."
	case r.Shoot.DeletionTimestamp != nil:
		h.detail, h.remedy = "it is being deleted", "Leave it out."
	case stage != inspect.StageIdle:
		h.detail = fmt.Sprintf("it is already on its way to %s (%s)", ptr.Deref(r.Shoot.Spec.SeedName, ""), stage)
		h.effect = "Gardener accepts another seed in mid-migration, and then starts machine-controller-manager with no restore."
		h.remedy, h.command = "Let this migration end first", r.command("verify", "--against", "FILE", "--wait")
	case r.SeedName() == r.Destination.Name:
		h.detail, h.remedy = "it is already on "+r.Destination.Name, "Choose another seed."
	case r.WantsLiveMigration():
		h.detail, h.effect = "it is marked for live migration", "That flow is alpha, and moves no machines yet."
		h.remedy = "Remove the annotation " + v1beta1constants.AnnotationMigrationLiveMigrate + "."
	case r.has(inspect.InputBastions) && len(r.Bastions) > 0:
		h.about, h.objects = "", words.Map(r.Bastions, func(name string) string { return "Bastion/" + name })
		h.detail, h.effect = "it has "+words.Count(len(r.Bastions), "Bastion"), "The binding would delete them, and cut their SSH connections."
		h.remedy = "End the SSH connections, and delete the Bastions."
	default:
		return
	}
	r.report(h)
}
