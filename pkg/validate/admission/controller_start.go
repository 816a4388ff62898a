package admission

import (
	"fmt"
	"slices"

	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// checkStart returns what a start would cost. complete is false if a record is past the limits.
func checkStart(s *inspect.Snapshot, complete bool) *violation {
	// A gardenlet before 1.134 hands nothing over. Without a record, only the counts of the seed's objects are left.
	if len(s.Copies) == 0 {
		s.Copies = []*inspect.Copy{{Source: inspect.SourceShootState, Format: inspect.FormatCompressed, State: s.Objects.Copy().State}}
	}
	forecast := s.Forecast()
	var withVM int
	var missing, surplus, uncertain []string
	for _, m := range forecast.Machines {
		if !m.HasVM() || m.Fate == inspect.FateGone {
			continue
		}
		withVM++
		name := words.Clip(m.Name, 253)
		switch {
		case m.InSeed && m.Cause == inspect.CauseTooFewReplicas && !atMaximum(s, forecast.Copy.State.Deployment(m.Deployment)):
			surplus = append(surplus, name)
		case m.InSeed:
		case m.Fate == inspect.FateUnknown && m.Cause != inspect.CauseTooFewReplicas:
			uncertain = append(uncertain, name)
		default:
			missing = append(missing, name)
		}
	}

	var empty *inspect.Shortfall
	switch {
	case s.IsCleared():
		missing, uncertain, forecast.Shortfalls = nil, nil, nil
	case forecast.Evidence.Record == "":
		empty = s.EmptyPool(forecast)
	}
	v := &violation{severity: validate.Error, remedy: "To restore them, run in the garden: " + advice.Default(s).Repair("")}
	switch {
	case len(missing) > 0:
		v.problem = fmt.Sprintf("machine-controller-manager would start without the Machines of %d of %s, and delete their VMs without a drain: %s.",
			len(missing), words.Count(withVM, "saved machine"), words.List(missing, namesShown))
		v.change = fmt.Sprintf("%d of %d missing: %s", len(missing), withVM, words.List(missing, namesShown))
	case len(surplus) > 0:
		v.problem = "machine-controller-manager would start with fewer replicas than were saved, and delete some of these machines as surplus: " +
			words.List(surplus, namesShown) + "."
		v.remedy = "To raise the replicas, run in the garden: " + advice.Default(s).Repair("")
		v.change = "too few replicas for: " + words.List(surplus, namesShown)
	case !complete:
		return nil
	case empty != nil:
		v.problem = "machine-controller-manager would start without any Machine, although the shoot's pools need machines. It would delete every VM without a drain."
		v.remedy = "To rebuild the Machines, or to show that no VM lacks one, run in the garden: " + advice.Default(s).Repair(inspect.SourceNodes)
		v.change = "no machines"
		if empty.Kind == inspect.ShortOfZones {
			v.problem = fmt.Sprintf("machine-controller-manager would start with the Machines of only %d of the %d zones of pool %s. It would delete the VMs of the others without a drain.",
				empty.Have, empty.Want, empty.Name)
			v.change = "no deployment for a zone of pool " + empty.Name
		}
	case len(uncertain) > 0 || len(forecast.Shortfalls) > 0:
		// A zone without capacity looks the same, so a denial could stall a healthy restore.
		v.severity = validate.Warning
		v.problem = "machine-controller-manager starts with fewer Machines than expected. It deletes any VM that has none."
		v.remedy = "To compare them with the Nodes, run in the garden: " + advice.Default(s).Check()
	default:
		return nil
	}
	return v
}

// atMaximum reports whether the extension allows the deployment no more replicas, so that no repair could add any.
func atMaximum(s *inspect.Snapshot, saved *inspect.Deployment) bool {
	maximum, known := s.Maximum(saved)
	return known && slices.ContainsFunc(s.Objects.Deployments, func(d *machinev1alpha1.MachineDeployment) bool {
		return d.Name == saved.Name && int(d.Spec.Replicas) >= maximum
	})
}
