package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var destinationNotReady = Rule{
	Name: DestinationNotReady, Scope: ScopeDestination, Severity: "error; warning for what only the scheduler would mind",
	Summary: "The destination has a fault that Gardener finds only after the binding.",
	Cause: "It has another Gardener version, is not ready, is being deleted or under an emergency stop, lacks its backup bucket, " +
		"enforces zones that the shoot lacks, holds leftovers of the shoot, or has too little room for all the shoots asked about.",
	Consequence: "The migration waits with the Shoot's spec frozen, or the restore fails after the source has been dismantled. " +
		"Leftover Machines and Workers win over the saved ones.",
	Remedy: "Mend the seed or choose another. Remove leftovers with machine-controller-manager stopped.",

	check: checkDestinationNotReady,
}

func checkDestinationNotReady(r *run) {
	d := r.Destination
	if d.SeedUnknown != "" {
		r.skip(d.SeedUnknown)
		return
	}
	h := hit{severity: Error, objects: []string{"Seed/" + d.Name}, remedy: "Mend the seed, or choose another."}
	if d.Seed == nil {
		h.what, h.effect, h.remedy = "Seed "+d.Name+" does not exist", "The migration would not start.", "Choose another seed."
		r.report(h)
		return
	}
	if !r.has(inspect.InputShoot) {
		return
	}
	each := func(details []string) {
		for _, h.detail = range details {
			r.report(h)
		}
	}

	h.what, h.effect = "Seed "+d.Name+" is not ready", "Gardener would accept the binding, and then wait with the Shoot's spec frozen."
	each(r.reasonsToWait())
	if d.Seed.Status.ObservedGeneration < d.Seed.Generation {
		h.transient = len(r.hits) == 0
		each([]string{"its latest generation is not reconciled yet"})
		h.transient = false
	}

	h.what, h.effect = "The restore would fail or stall in "+d.Name, "By then the source would be dismantled."
	each(r.reasonsToFail())
	each(backupNotReady(d.Seed))

	h.what, h.effect = "Seed "+d.Name+" has too little room", "Some bindings would be refused."
	each(r.lackOfRoom())

	if r.skip(d.LeftoversUnknown); len(d.Leftovers) > 0 {
		r.report(hit{
			severity: Error, objects: d.Leftovers, what: "Seed " + d.Name + " holds leftovers of this shoot",
			effect: "The restore keeps what exists, so they would win over the saved state.",
			remedy: "Make sure that no machine-controller-manager runs there, then remove them.",
		})
	}

	h.severity, h.what, h.effect = Warning, "The scheduler would not choose "+d.Name, "A migration does not ask it, and would go ahead."
	h.remedy = "Make sure that this seed is meant for this shoot."
	each(r.schedulerObjections())
}

func (r *run) reasonsToWait() (reasons []string) {
	seed := r.Destination.Seed
	if seed.DeletionTimestamp != nil {
		reasons = append(reasons, "it is being deleted")
	}
	if seed.Status.Gardener == nil {
		reasons = append(reasons, "it reports no Gardener version")
	} else if r.has(inspect.InputSeed) && r.Seed != nil && string(r.Gardenlet()) != seed.Status.Gardener.Version {
		reasons = append(reasons, fmt.Sprintf("it runs Gardener %s, and %s runs %s", seed.Status.Gardener.Version, r.Seed.Name, cmp.Or(r.Gardenlet(), "an unknown version")))
	}
	reasons = append(reasons, conditionsNotTrue(seed, gardencorev1beta1.GardenletReady, gardencorev1beta1.SeedSystemComponentsHealthy)...)
	if isStopped(seed) {
		reasons = append(reasons, "it is under an emergency stop")
	}
	return reasons
}

func conditionsNotTrue(seed *gardencorev1beta1.Seed, types ...gardencorev1beta1.ConditionType) (reasons []string) {
	for _, conditionType := range types {
		status := gardencorev1beta1.ConditionStatus("missing")
		for _, condition := range seed.Status.Conditions {
			if condition.Type == conditionType {
				status = condition.Status
			}
		}
		if status != gardencorev1beta1.ConditionTrue {
			reasons = append(reasons, fmt.Sprintf("%s is %s", conditionType, status))
		}
	}
	return reasons
}

func (r *run) reasonsToFail() []string {
	seed := r.Destination.Seed
	settings, controlPlane := seed.Spec.Settings, ptr.Deref(r.Shoot.Spec.ControlPlane, gardencorev1beta1.ControlPlane{})
	enforced := settings != nil && settings.ZoneSelection != nil && settings.ZoneSelection.Mode == gardencorev1beta1.ZoneSelectionModeEnforce
	zoneTolerant := controlPlane.HighAvailability != nil && controlPlane.HighAvailability.FailureTolerance.Type == gardencorev1beta1.FailureToleranceTypeZone
	if !enforced || zoneTolerant || len(controlPlane.Zones) > 0 || len(seed.Spec.Provider.Zones) == 0 {
		return nil
	}
	for _, pool := range r.Shoot.Spec.Provider.Workers {
		if sets.New(pool.Zones...).HasAny(seed.Spec.Provider.Zones...) {
			return nil
		}
	}
	return []string{"it enforces its zones (" + strings.Join(seed.Spec.Provider.Zones, ", ") + "), and no pool is in any of them"}
}

func (r *run) lackOfRoom() []string {
	d := r.Destination
	allocatable, limited := d.Seed.Status.Allocatable[gardencorev1beta1.ResourceShoots]
	if !limited {
		return nil
	}
	r.skip(d.RoomUnknown)
	if free := max(int(allocatable.Value())-d.Hosted, 0); d.Incoming > free {
		return []string{fmt.Sprintf("%d of its %d places are free, for %s", free, allocatable.Value(), words.Count(d.Incoming, "shoot"))}
	}
	return nil
}

func (r *run) schedulerObjections() (reasons []string) {
	seed, spec := r.Destination.Seed, r.Shoot.Spec
	if settings := seed.Spec.Settings; settings != nil && settings.Scheduling != nil && !settings.Scheduling.Visible {
		reasons = append(reasons, "it is not visible for scheduling")
	}
	providers := []string{spec.Provider.Type}
	if spec.SeedSelector != nil {
		providers = append(providers, spec.SeedSelector.ProviderTypes...)
		if !selector(&spec.SeedSelector.LabelSelector).Matches(labels.Set(seed.Labels)) {
			reasons = append(reasons, "it does not match the Shoot's seedSelector")
		}
	}
	if !slices.Contains(providers, seed.Spec.Provider.Type) && !slices.Contains(providers, "*") {
		reasons = append(reasons, fmt.Sprintf("it runs on %s, and the shoot on %s", seed.Spec.Provider.Type, spec.Provider.Type))
	}
	if spec.ControlPlane != nil && !sets.New(seed.Spec.Provider.Zones...).HasAll(spec.ControlPlane.Zones...) {
		reasons = append(reasons, "it lacks some of spec.controlPlane.zones")
	}
	return reasons
}
