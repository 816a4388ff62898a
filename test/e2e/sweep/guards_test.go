package sweep

import (
	"slices"
	"testing"

	"github.com/machinestate/machinestate/internal/webhook"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
)

const (
	// searchLimit is how many schedules a search runs before it gives up.
	searchLimit = 3
	// lastSeed bounds the search for schedules to run. The rarest kind is about one in 500,000.
	lastSeed = 2_000_000
)

func breaks(result Result, property Property) bool {
	return slices.ContainsFunc(result.Violations, func(v Violation) bool { return v.Property == property })
}

// find returns the index of the first event of that kind within these steps, or -1.
func find(s *Schedule, kind Kind, first, last gardenlet.Step) int {
	return slices.IndexFunc(s.Events, func(e Event) bool {
		return e.Kind == kind && position(e.At.Step) >= position(first) && position(e.At.Step) <= position(last)
	})
}

// hasOnly reports whether the schedule has no events but checks, and one of each of these kinds.
func hasOnly(s *Schedule, kinds ...Kind) bool {
	var others []Kind
	for _, e := range s.Events {
		if e.Kind != Check {
			others = append(others, e.Kind)
		}
	}
	return slices.Equal(others, kinds)
}

// search runs the schedules that change accepts, until one breaks the property. To save time, change accepts
// only those that put its guard to the test.
func search(t *testing.T, property Property, change func(*Schedule) bool) *Schedule {
	t.Helper()
	runs := 0
	for seed := uint64(1); seed <= lastSeed && runs < searchLimit; seed++ {
		schedule := Generate(seed)
		if schedule.RealMCM || schedule.Shoot != Plain || schedule.Migrate != nil || !change(schedule) {
			continue
		}
		runs++
		result := sweep().Run(t.Context(), schedule)
		if result.Err != nil {
			t.Fatal(describe(result))
		}
		t.Logf("%s%v", schedule, result.Violations)
		if breaks(result, property) {
			return schedule
		}
	}
	if runs == 0 {
		t.Fatalf("no schedule of the seeds 1 to %d puts this guard to the test: Generate does not make what the test selects", lastSeed)
	}
	t.Fatalf("none of %d schedules breaks the property: %s", runs, property)
	return nil
}

func expectPass(t *testing.T, schedule *Schedule) Result {
	t.Helper()
	result := sweep().Run(t.Context(), schedule)
	if result.Err != nil || len(result.Violations) > 0 {
		t.Fatal(describe(result))
	}
	return result
}

func TestFindsTheLossWithoutEachGuard(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		guard string
		// backups would stop the same loss later, so they stay out in both runs.
		backups []string
		tests   func(*Schedule) bool
	}{
		{webhook.PathWorker, []string{webhook.PathShootState, webhook.PathController}, hasEarlyDuplicate},
		{webhook.PathController, nil, func(s *Schedule) bool {
			i := find(s, SeedRoleDown, gardenlet.DeployWorker, gardenlet.DeployWorker)
			return i >= 0 && s.Events[i].Writes <= 3 && s.Events[i].At == beforeRestore && hasOnly(s, DuplicateInShootState, SeedRoleDown, DuplicateInWorker)
		}},
		{webhook.PathBinding, nil, func(s *Schedule) bool {
			// Only the next attempt sees the new binding. After a restart, it would be a Restore.
			return hasOnly(s, Rebind, Fail) && find(s, Fail, gardenlet.DeleteCluster, gardenlet.DeleteCluster) >= 0
		}},
		{webhook.PathShootState, []string{webhook.PathController}, func(s *Schedule) bool {
			i := find(s, Fail, gardenlet.DeleteMachines, gardenlet.DeleteMachines)
			return hasOnly(s, Fail) && i >= 0 && s.Events[i].Lasts && s.Events[i].At.Write < firstDeletion+5
		}},
	} {
		t.Run(test.guard[1:], func(t *testing.T) {
			t.Parallel()
			schedule := search(t, NoLoss, func(s *Schedule) bool {
				s.Guards = slices.DeleteFunc(slices.Clone(s.Guards), func(guard string) bool { return guard == test.guard || slices.Contains(test.backups, guard) })
				return len(s.Guards) > 0 && test.tests(s)
			})
			schedule.Guards = append(schedule.Guards, test.guard)
			expectPass(t, schedule)
		})
	}
}

func hasEarlyDuplicate(s *Schedule) bool {
	return hasOnly(s, DuplicateInWorker) && find(s, DuplicateInWorker, beforeBinding, beforeBinding) >= 0
}
