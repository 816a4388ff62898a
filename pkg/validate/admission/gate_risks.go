package admission

import (
	"fmt"
	"slices"
	"sync"

	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
)

// startRisks is what a start of machine-controller-manager puts at risk. The lists have names of machines.
type startRisks struct {
	withVM           int
	missing, surplus []string
	// onlyInDuplicate have no Machine, and nothing else suggests that they exist.
	onlyInDuplicate []string
	emptyPool       *inspect.Shortfall
	// isUncertain means fewer Machines than expected, with no record of a VM that lacks one.
	isUncertain bool
}

func findRisks(s *inspect.Snapshot) startRisks {
	forecast := s.Forecast()
	// The live copy is costly, and a restore from the saved state needs none.
	restored := sync.OnceValue(s.Objects.Copy)
	shortfalls := sync.OnceValue(func() []inspect.Shortfall { return s.ShortfallsOfRestored(restored()) })
	risks := risksOfMachines(s, forecast, shortfalls)
	switch {
	case s.IsCleared():
		return startRisks{surplus: risks.surplus}
	case forecast.Copy == nil:
		// The copy that the restore has read is not at hand, so what it has created is counted.
		risks.emptyPool, risks.isUncertain = s.EmptyPool(restored()), len(shortfalls()) > 0
	case forecast.Evidence.Record == "":
		risks.emptyPool, risks.isUncertain = s.EmptyPool(forecast.Copy), len(forecast.Shortfalls) > 0
	}
	return risks
}

// risksOfMachines judges each machine that a copy names. shortfalls are those of the seed's objects.
func risksOfMachines(s *inspect.Snapshot, forecast *inspect.Forecast, shortfalls func() []inspect.Shortfall) (risks startRisks) {
	isShort := func(deployment string) bool {
		return slices.ContainsFunc(shortfalls(), func(short inspect.Shortfall) bool {
			return short.Kind == inspect.ShortOfReplicas && short.Name == deployment
		})
	}
	for _, m := range forecast.Machines {
		if !m.HasVM() || m.Fate == inspect.FateGone {
			continue
		}
		risks.withVM++
		name := words.Clip(m.Name, 253)
		switch {
		case m.InSeed && m.Cause == inspect.CauseTooFewReplicas && s.NeedsMoreReplicas(forecast, m.Deployment):
			risks.surplus = append(risks.surplus, name)
		case m.InSeed:
		case m.Cause == inspect.CauseOnlyInDuplicate && !isShort(m.Deployment):
			risks.onlyInDuplicate = append(risks.onlyInDuplicate, name)
		default:
			risks.missing = append(risks.missing, name)
		}
	}
	return risks
}

// checkStart is the gate: it returns what a start would cost, or nil. complete is false if a record is past the limits.
func checkStart(s *inspect.Snapshot, complete bool) *violation {
	risks := findRisks(s)
	missing, surplus, empty := risks.missing, risks.surplus, risks.emptyPool
	v := &violation{severity: validate.Error, remedy: "To restore them, run in the garden: " + advice.Default(s).Repair("")}
	switch {
	case len(missing) > 0:
		v.problem = fmt.Sprintf("machine-controller-manager would start without the Machines of %d of %s, "+
			"and delete their VMs without a drain: %s.",
			len(missing), words.Count(risks.withVM, "saved machine"), words.List(missing, namesShown))
		v.change = fmt.Sprintf("%d of %d missing: %s", len(missing), risks.withVM, words.List(missing, namesShown))
	case len(surplus) > 0:
		v.problem = "machine-controller-manager would start with fewer replicas than were saved, " +
			"and delete some of these machines as surplus: " +
			words.List(surplus, namesShown) + "."
		v.remedy = "To raise the replicas, run in the garden: " + advice.Default(s).Repair("")
		v.change = "too few replicas for: " + words.List(surplus, namesShown)
	case !complete:
		return nil
	case empty != nil:
		v.problem = "machine-controller-manager would start without any Machine, although the shoot's pools need machines. " +
			"It would delete every VM without a drain."
		v.remedy = "To rebuild the Machines, or to show that no VM lacks one, run in the garden: " +
			advice.Default(s).Repair(inspect.SourceNodes)
		v.change = "no machines"
		if empty.Kind == inspect.ShortOfZones {
			v.problem = fmt.Sprintf("machine-controller-manager would start with the Machines of only %d of the %d zones of pool %s. "+
				"It would delete the VMs of the others without a drain.",
				empty.Have, empty.Want, empty.Name)
			v.change = "no deployment for a zone of pool " + empty.Name
		}
	case risks.isUncertain || len(risks.onlyInDuplicate) > 0:
		// A zone without capacity, or an old duplicate, looks the same, so a denial could stall a healthy restore.
		v.severity = validate.Warning
		v.problem = "machine-controller-manager starts with fewer Machines than expected. It deletes any VM that has none."
		if !risks.isUncertain {
			v.problem = "machine-controller-manager starts without machines that only a duplicate in the Worker lists. " +
				"If they still have VMs, it deletes those: " + words.List(risks.onlyInDuplicate, namesShown) + "."
		}
		v.remedy = "To compare them with the Nodes, run in the garden: " + advice.Default(s).Check()
	default:
		return nil
	}
	return v
}
