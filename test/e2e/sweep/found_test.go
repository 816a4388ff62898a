package sweep

import (
	"slices"
	"testing"
	"time"

	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
)

// alone keeps the actors stopped until the command has ended.
var alone = Operator{Resume: 1000}

func gardenletWrite(step gardenlet.Step, visit, write int) Point {
	return Point{Step: step, Visit: visit, Actor: landscape.ActorGardenlet, Write: write}
}

// These orders of events have broken a property. They are written out, so that no change of the generator drops them.
func TestOrdersThatHaveFailed(t *testing.T) {
	t.Parallel()
	fixedAfterTheRead := func(damage Event) []Event {
		damage.At = gardenletWrite(gardenlet.HandOver, 1, 1)
		return []Event{
			damage,
			{At: gardenletWrite(gardenlet.DeployMCM, 1, 1), Kind: FixByHand},
			{At: gardenletWrite(gardenlet.DeployMCM, 1, 2), Kind: Check, Operator: alone},
		}
	}
	for name, schedule := range map[string]*Schedule{
		"check after a restart in the deletion": {Shoot: Plain, Events: []Event{
			{At: gardenletWrite(gardenlet.DeleteMachines, 1, firstDeletion+3), Kind: Restart},
			{At: gardenletWrite(gardenlet.DeleteMCM, 2, 1), Kind: Check, Operator: alone},
		}},
		"check while a repair finishes a deletion that stands still": {Shoot: Plain, Events: []Event{
			{At: gardenletWrite(gardenlet.DeleteMachines, 1, firstDeletion+3), Kind: Repair, Operator: Operator{Resume: 1000, Kill: 2, KillCountsWrites: true, Lead: 20}},
			{At: gardenletWrite(gardenlet.DeleteMachines, 1, firstDeletion+4), Kind: Check, Operator: alone},
		}},
		"check after a duplicate was removed by hand": {Shoot: Plain, Events: fixedAfterTheRead(Event{Kind: DuplicateInShootState, Content: Older})},
		"check after the state was put back by hand":  {Shoot: Plain, Events: fixedAfterTheRead(Event{Kind: ReplaceSaved, Content: Older})},
		"check after the state was replaced by an older one": {Shoot: Plain, Events: []Event{
			{At: gardenletWrite(gardenlet.HandOver, 1, 1), Kind: ReplaceSaved, Content: Older},
			{At: gardenletWrite(gardenlet.BeginRestore, 1, 1), Kind: Check, Operator: alone},
			{At: gardenletWrite(gardenlet.BeginRestore, 1, 2), Kind: Repair, Operator: alone},
		}},
		"an old export after a script has replaced the state": {Shoot: Plain, NodesForbidden: true, Skew: -5 * time.Minute, Events: []Event{
			{At: gardenletWrite(gardenlet.HandOver, 1, 1), Kind: ForgeSaved, Content: Older},
			{At: gardenletWrite(gardenlet.BeginRestore, 1, 1), Kind: Check, Operator: alone, WithOldExport: true},
			{At: gardenletWrite(gardenlet.BeginRestore, 1, 2), Kind: Repair, Operator: alone, WithOldExport: true},
		}},
		"check of a VM without a Machine": {Shoot: Orphaned, Events: []Event{{At: Point{Step: beforeBinding, Visit: 1, Write: 1}, Kind: Check, Operator: alone}}},
		"repair of an emptied state, while gardenlet holds an older one": {Shoot: Plain, NodesForbidden: true, Events: []Event{
			{At: gardenletWrite(gardenlet.DeleteCluster, 1, 1), Kind: DuplicateInShootState, Content: Older},
			{At: gardenletWrite(gardenlet.HandOver, 1, 1), Kind: ForgeSaved, Content: Empty},
			{At: gardenletWrite(gardenlet.DeployMCM, 1, 4), Kind: DuplicateInShootState, Content: Empty},
			{At: gardenletWrite(gardenlet.DeployMCM, 1, 8), Kind: Repair, Operator: alone},
		}},
		"an export from before the hibernation": {Shoot: Hibernated, Guards: allGuards, Events: []Event{
			{At: gardenletWrite(gardenlet.HandOver, 1, 1), Kind: ReplaceSaved, Content: Empty},
			{At: gardenletWrite(gardenlet.BeginRestore, 1, 1), Kind: Check, Operator: alone},
			{At: gardenletWrite(gardenlet.BeginRestore, 1, 2), Kind: Repair, Operator: alone, WithOldExport: true},
		}},
		"the emptied state of a hibernated shoot": {Shoot: Hibernated, Events: []Event{
			{At: gardenletWrite(gardenlet.HandOver, 1, 1), Kind: ReplaceSaved, Content: Empty},
			{At: gardenletWrite(gardenlet.BeginRestore, 1, 1), Kind: Check, Operator: alone},
		}},
		"a state from before the hibernation": {Shoot: Hibernated, Guards: allGuards, Events: []Event{
			{At: gardenletWrite(gardenlet.HandOver, 1, 1), Kind: ForgeSaved, Content: Older},
			{At: gardenletWrite(gardenlet.BeginRestore, 1, 1), Kind: Check, Operator: alone},
			{At: gardenletWrite(gardenlet.BeginRestore, 1, 2), Kind: Repair, Operator: alone},
		}},
		"a replica that no controller has seen": {Shoot: Plain, Events: []Event{
			{At: gardenletWrite(gardenlet.DeleteMCM, 1, 7), Kind: ScaleUp},
			{At: gardenletWrite(gardenlet.DeployMCM, 1, 1), Kind: Check, Operator: alone},
		}},
		"a hand-over that takes effect and fails": {Shoot: Plain, Guards: allGuards, Events: []Event{
			{At: gardenletWrite(gardenlet.HandOver, 1, 1), Kind: Fail, Written: true},
		}},
		"a rollout that is restored from an older duplicate": {Shoot: Rolling, Guards: allGuards, Events: []Event{
			{At: beforeRestore, Kind: SeedRoleDown, Writes: 8},
			{At: beforeRestore, Kind: DuplicateInWorker, Content: Older},
		}},
		"a new zone, and an operator who may not read the Nodes": {Shoot: NewZone, Guards: allGuards, NodesForbidden: true},
		"a removed zone, of which a duplicate has a part": {Shoot: LostZone, Guards: allGuards, NodesForbidden: true, Events: []Event{
			{At: gardenletWrite(gardenlet.HandOver, 1, 1), Kind: GardenRoleDown, Writes: 4},
			{At: gardenletWrite(gardenlet.HandOver, 1, 1), Kind: DuplicateInShootState, Content: Older},
		}},
		"a retry after the repair of a rollout": {Shoot: Rolling, Guards: allGuards, Events: []Event{
			{At: gardenletWrite(gardenlet.Finish, 1, 1), Kind: Fail},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if result := expectPass(t, schedule); !slices.Equal(result.Happened, schedule.Events) {
				t.Fatalf("only these events have happened: %v\n%s", result.Happened, describe(result))
			}
		})
	}
}

func TestTheJudgeKnowsWhichMachinesAreMissing(t *testing.T) {
	t.Parallel()
	result := expectPass(t, &Schedule{Shoot: Plain, NodesForbidden: true, Skew: -5 * time.Minute, Events: []Event{
		{At: gardenletWrite(gardenlet.HandOver, 1, 1), Kind: ForgeSaved, Content: Older},
		{At: gardenletWrite(gardenlet.BeginRestore, 1, 1), Kind: Check, Operator: alone, WithOldExport: true},
	}})
	check := result.Answers[slices.IndexFunc(result.Answers, func(a Answer) bool { return a.Verb == "check" })]
	if lost := result.Losses().Machines(); len(lost) != zones || !slices.Equal(slices.Sorted(slices.Values(check.Missing)), lost) {
		t.Fatalf("%v were missing, and %v were lost", check.Missing, lost)
	}
}
