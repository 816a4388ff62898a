package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var destinationNotReady = Rule{
	Name: DestinationNotReady, Scope: ScopeDestination, Severity: "error; warning if only the scheduler would reject the seed",
	Summary: "The destination seed has a problem that Gardener detects only after the binding.",
	Cause: "The seed runs a different Gardener version, is not ready, is being deleted, is under an emergency stop, has no " +
		"ready backup bucket, enforces zones that the shoot does not use, has leftover objects of the shoot, or does not have " +
		"capacity for all the checked shoots. Or it does not match the Shoot's seedSelector, or lacks a zone of spec.controlPlane.zones. " +
		"The scheduler alone would reject a seed that is not visible, or of a provider that the CloudProfile does not allow.",
	Consequence: "The migration waits, and the Shoot's spec cannot be changed. Or the restore fails after the source control " +
		"plane has been deleted. Leftover Machines and Workers are used instead of the saved ones. Outside its selector, an API " +
		"server that is meant for an internal network can be exposed through the default gateway.",
	Remedy: "Fix the seed, or choose another seed. Remove leftover objects only while machine-controller-manager is stopped.",

	check: checkDestinationNotReady,
}

func checkDestinationNotReady(r *run) {
	d := r.Destination
	if d.SeedUnknown != "" {
		r.skip(d.SeedUnknown)
		return
	}
	seedRef := []string{"Seed/" + d.Name}
	if d.Seed == nil {
		r.report(hit{
			severity: Error, objects: seedRef, problem: "Seed " + d.Name + " does not exist",
			effect: "The migration would not start.", remedy: "Choose another seed.",
		})
		return
	}
	if !r.has(inspect.InputShoot) {
		return
	}
	const fixSeed = "Fix the seed, or choose another seed."

	notReady := hit{
		severity: Error, objects: seedRef, problem: "Seed " + d.Name + " is not ready",
		effect: "Gardener would accept the binding and then wait, and the Shoot's spec could not be changed.", remedy: fixSeed,
	}
	reasons := r.readinessProblems()
	r.reportEach(notReady, reasons...)
	if d.Seed.Status.ObservedGeneration < d.Seed.Generation {
		notReady.transient = len(reasons) == 0
		r.reportEach(notReady, "its latest generation is not reconciled yet")
	}

	r.reportEach(hit{
		severity: Error, objects: seedRef, problem: "The restore would fail or get stuck in " + d.Name,
		effect: "The source control plane would already be deleted by then.", remedy: fixSeed,
	}, slices.Concat(r.zoneProblems(), inspect.SeedBackupProblems(d.Seed))...)

	if own := r.Shoot.Spec.SeedSelector; own != nil && !selectsSeed(own, d.Seed) {
		r.report(hit{
			severity: Error, objects: seedRef, problem: "Seed " + d.Name + " does not match the Shoot's seedSelector",
			effect: "Gardener would accept the binding, and run the control plane where its owner or its ExposureClass does not allow it.",
			remedy: "Choose another seed.",
		})
	}

	r.reportEach(hit{
		severity: Error, objects: seedRef, problem: "Seed " + d.Name + " does not have enough capacity",
		effect: "Gardener would refuse some of the bindings.", remedy: fixSeed,
	}, r.capacityProblems()...)

	r.skip(d.LeftoversUnknown)
	if len(d.Leftovers) > 0 {
		r.report(hit{
			severity: Error, objects: d.Leftovers, problem: "Seed " + d.Name + " has leftover objects of this shoot",
			effect: "The restore does not overwrite existing objects, so they would be used instead of the saved state.",
			remedy: "Make sure that machine-controller-manager is not running in that seed, then remove the objects.",
		})
	}

	r.reportEach(hit{
		severity: Warning, objects: seedRef, problem: "The scheduler would not choose " + d.Name,
		effect: "A migration does not use the scheduler, so it would still start.",
		remedy: "Make sure that this is the right seed for this shoot.",
	}, r.schedulingProblems()...)
}

func (r *run) readinessProblems() (reasons []string) {
	seed := r.Destination.Seed
	if seed.DeletionTimestamp != nil {
		reasons = append(reasons, "it is being deleted")
	}
	if seed.Status.Gardener == nil {
		reasons = append(reasons, "it reports no Gardener version")
	} else if r.has(inspect.InputSeed) && r.Seed != nil && string(r.Gardenlet()) != seed.Status.Gardener.Version {
		reasons = append(reasons, fmt.Sprintf("it runs Gardener %s, and %s runs %s",
			seed.Status.Gardener.Version, r.Seed.Name, cmp.Or(r.Gardenlet(), "an unknown version")))
	}
	return append(reasons, inspect.SeedReadinessProblems(seed)...)
}

func (r *run) zoneProblems() []string {
	seed := r.Destination.Seed
	settings := seed.Spec.Settings
	controlPlane := ptr.Deref(r.Shoot.Spec.ControlPlane, gardencorev1beta1.ControlPlane{})
	if missing := sets.New(controlPlane.Zones...).Delete(seed.Spec.Provider.Zones...); missing.Len() > 0 {
		return []string{"it lacks " + strings.Join(sets.List(missing), ", ") + " of the Shoot's spec.controlPlane.zones"}
	}
	enforced := settings != nil && settings.ZoneSelection != nil &&
		settings.ZoneSelection.Mode == gardencorev1beta1.ZoneSelectionModeEnforce
	zoneTolerant := controlPlane.HighAvailability != nil &&
		controlPlane.HighAvailability.FailureTolerance.Type == gardencorev1beta1.FailureToleranceTypeZone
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

func (r *run) capacityProblems() []string {
	d := r.Destination
	allocatable, limited := d.Seed.Status.Allocatable[gardencorev1beta1.ResourceShoots]
	if !limited {
		return nil
	}
	r.skip(d.RoomUnknown)
	if free := max(int(allocatable.Value())-d.Hosted, 0); d.Incoming > free {
		return []string{fmt.Sprintf("it can take %s (allocatable: %d), but %d would be migrated to it",
			words.Count(free, "more shoot"), allocatable.Value(), d.Incoming)}
	}
	return nil
}

func (r *run) schedulingProblems() (reasons []string) {
	seed := r.Destination.Seed
	if settings := seed.Spec.Settings; settings != nil && settings.Scheduling != nil && !settings.Scheduling.Visible {
		reasons = append(reasons, "it is not visible for scheduling")
	}
	switch allowed, provider := r.Destination.Providers, seed.Spec.Provider.Type; {
	case slices.Contains(allowed, provider), slices.Contains(allowed, "*"):
	case allowed != nil:
		reasons = append(reasons, fmt.Sprintf("it runs on %s, and the shoot's CloudProfile allows only %s",
			provider, strings.Join(allowed, ", ")))
	case provider != r.Shoot.Spec.Provider.Type:
		reasons = append(reasons, fmt.Sprintf("it runs on %s, the shoot runs on %s, and the CloudProfile that may allow this was not read",
			provider, r.Shoot.Spec.Provider.Type))
	}
	return reasons
}

func selectsSeed(s *gardencorev1beta1.SeedSelector, seed *gardencorev1beta1.Seed) bool {
	isProviderAllowed := len(s.ProviderTypes) == 0 || slices.Contains(s.ProviderTypes, "*") ||
		slices.Contains(s.ProviderTypes, seed.Spec.Provider.Type)
	return isProviderAllowed && selector(&s.LabelSelector).Matches(labels.Set(seed.Labels))
}

// selector parses a label selector. A missing or invalid one selects nothing.
func selector(spec *metav1.LabelSelector) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(spec)
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}
