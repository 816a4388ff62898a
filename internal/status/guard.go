package status

import (
	"context"
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/internal/source"
)

// DefaultTimeout is how long a cluster gets to answer.
const DefaultTimeout = 10 * time.Second

// Guard says whether one cluster is guarded, as Run does.
type Guard struct {
	Guarded probe.Answer
	// Gap is the first reason, unless it is guarded.
	Gap Gap
}

// AskGuard asks the seed with that name, or the garden if the name is empty. The current context must be the garden.
func AskGuard(ctx context.Context, env *source.Env, seed string) Guard {
	a := &asker{env: env, Options: Options{Timeout: DefaultTimeout}, skipsPermissions: true}
	var row *Row
	if seed == "" {
		row = a.inTime(ctx, gardenName, probe.Garden, a.garden)
	} else {
		row = a.inTime(ctx, seed, probe.Seed, a.seed)
	}
	guard := Guard{Guarded: guardedWith(row.Gaps)}
	if guard.Guarded != probe.Yes {
		guard.Gap = row.Gaps[slices.IndexFunc(row.Gaps, func(gap Gap) bool { return guardedWith([]Gap{gap}) == guard.Guarded })]
	}
	return guard
}

// LacksToRepairInGarden returns the permissions that the user lacks to repair the shoots of that namespace.
func LacksToRepairInGarden(ctx context.Context, garden *kube.Client, namespace string) ([]kube.Permission, error) {
	return repairTask(gardenTasks(garden, namespace)).lacks(ctx)
}

// LacksToRepairInSeed returns the permissions that the user lacks to repair shoots in that seed.
func LacksToRepairInSeed(ctx context.Context, access *kube.Access, name string) ([]kube.Permission, error) {
	seed, err := access.HostSeed(ctx, name)
	if err != nil {
		return nil, err
	}
	return repairTask(seedTasks(seed, access.Garden)).lacks(ctx)
}

func repairTask(tasks []task) task {
	return tasks[slices.IndexFunc(tasks, func(t task) bool { return t.name == Repair })]
}
