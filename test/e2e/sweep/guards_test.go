package sweep

import (
	"slices"
	"testing"

	"github.com/machinestate/machinestate/internal/webhook"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
)

func breaks(result Result, property Property) bool {
	return slices.ContainsFunc(result.Violations, func(v Violation) bool { return v.Property == property })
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
		events  []Event
	}{
		{webhook.PathWorker, []string{webhook.PathShootState, webhook.PathController}, []Event{
			{At: Point{Step: beforeBinding, Visit: 1, Write: 1}, Kind: DuplicateInWorker, Content: Older},
		}},
		{webhook.PathController, nil, []Event{
			{At: beforeRestore, Kind: SeedRoleDown, Writes: 1},
			{At: beforeRestore, Kind: DuplicateInWorker, Content: OlderPlain},
		}},
		// Only the next attempt sees the new binding. After a restart, it would be a Restore.
		{webhook.PathBinding, nil, []Event{
			{At: gardenletWrite(gardenlet.DeleteMachines, 1, firstDeletion+13), Kind: Rebind},
			{At: gardenletWrite(gardenlet.DeleteCluster, 1, 1), Kind: Fail, Written: true},
		}},
		{webhook.PathShootState, []string{webhook.PathController}, []Event{
			{At: gardenletWrite(gardenlet.DeleteMachines, 1, firstDeletion+3), Kind: Fail, Lasts: true},
		}},
	} {
		t.Run(test.guard[1:], func(t *testing.T) {
			t.Parallel()
			others := slices.DeleteFunc(slices.Clone(allGuards), func(guard string) bool {
				return guard == test.guard || slices.Contains(test.backups, guard)
			})
			result := sweep().Run(t.Context(), &Schedule{Shoot: Plain, Guards: others, Events: test.events})
			if result.Err != nil || !breaks(result, NoLoss) {
				t.Fatalf("no loss is found without the guard:\n%s", describe(result))
			}
			expectPass(t, &Schedule{Shoot: Plain, Guards: append(others, test.guard), Events: test.events})
		})
	}
}

// Without the webhook, only the export shows that the Node was joined by hand.
func TestMigrateRepairsAnInterruptedDeletion(t *testing.T) {
	t.Parallel()
	for name, guards := range map[string][]string{"with the webhooks": allGuards, "without": nil} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := expectPass(t, &Schedule{Shoot: JoinedByHand, Guards: guards, Unattended: true, Migrate: &Operator{Resume: 1}, Events: []Event{
				{At: gardenletWrite(gardenlet.DeleteMachines, 1, firstDeletion+3), Kind: Fail, Lasts: true},
			}})
			if len(result.Damage) == 0 || !result.RepairWrote {
				t.Fatalf("nothing was repaired:\n%s", describe(result))
			}
		})
	}
}
