package validate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var knownDefect = Rule{
	Name: KnownDefect, Scope: ScopeStart, Severity: "warning; info if every version has the defect and no VM is at risk",
	Summary: "The gardenlet version has a machine-state defect that can affect this shoot.",
	Cause: "The known defects are: machines are stored several times (1.82 to 1.128); a retried Migrate saves null (1.82 to " +
		"1.106.0); machine-controller-manager starts too early (before 1.84); a null entry fails the restore of a hibernated shoot " +
		"(1.82 to 1.85.0); the pool hash version is lost (1.98 to 1.129); self-hosted shoots get an empty ShootState (1.133 to " +
		"1.138); ShootState updates fail (1.141 to 1.145); the restore of a hibernated shoot never finishes (1.148 to 1.153). In " +
		"all versions, OpenStack server groups are not migrated, Azure's scale sets are looked up by a part of their name, the " +
		"destination can replace the backup by an empty one at the binding, and a retried Restore re-creates removed Machines. The rule " +
		"annotated-template covers one more defect, from 1.132.",
	Consequence: "The consequence depends on the defect. Each finding describes it, and gives the number of the pull request or " +
		"issue in gardener/gardener if there is one.",
	Remedy: "Update gardenlet on both seeds. Until then, run export before the migration and verify after it.",

	check: checkKnownDefect,
}

type defect struct {
	// reference is the number of the pull request or issue in gardener/gardener, or 0.
	reference int
	// first and last are the affected minor versions.
	first, last uint64
	// fixedIn maps a minor version in the range to the first patch release with the fix.
	fixedIn map[uint64]uint64
	// affects is nil if the defect affects every shoot.
	affects         func(*subject) bool
	problem, effect string
}

// largeShoot is the number of machines from which a restore takes long enough for the autoscaler to act during it.
const largeShoot = 50

var defects = []defect{
	{
		reference: 12821, first: 82, last: 128, problem: "stores machines several times in the saved state",
		effect: "The size of the state grows with the number of deployments times the number of machines, and can exceed etcd's limit.",
		affects: func(s *subject) bool {
			pools := s.Shoot.Spec.Provider.Workers
			return len(pools) > 1 || len(pools[0].Zones) > 1
		},
	},
	{
		reference: 10693, first: 82, last: 106, fixedIn: map[uint64]uint64{105: 2, 106: 1}, problem: "saves null when Migrate is retried",
		effect: "The restore would then create no machines.",
	},
	{
		reference: 8742, last: 83, problem: "can start machine-controller-manager before the Machines are restored",
		effect: "It would then delete their VMs as orphans.",
	},
	{
		reference: 8943, first: 82, last: 85, fixedIn: map[uint64]uint64{83: 3, 84: 2, 85: 1},
		problem: "comes with an extension library that fails on a null entry",
		effect:  "The restore of a hibernated shoot would fail if the provider extension uses that library version.",
		affects: func(s *subject) bool { return s.Hibernated() },
	},
	{
		reference: 12957, first: 98, last: 129, problem: "does not restore the pool hash version",
		effect: "With the feature gate NewWorkerPoolHash (on by default from 1.126), " +
			"all nodes of pools with hash version 1 would be rolled.",
	},
	{
		reference: 14339, first: 133, last: 138, problem: "saves an empty ShootState for self-hosted shoots",
		effect:  "There is no backup of this shoot's machines.",
		affects: func(s *subject) bool { return s.SelfHosted() },
	},
	{
		reference: 14906, first: 141, last: 145, problem: "cannot update a ShootState once a persisted secret has changed",
		effect: "The periodic backup and Migrate would then fail.",
		affects: func(s *subject) bool {
			return s.ShootState != nil || s.SelfHosted() || s.Gap(inspect.InputShootState) != nil
		},
	},
	{
		first: 148, last: 153, problem: "resets status.hibernated in Migrate",
		effect:  "The restore of this hibernated shoot would never finish.",
		affects: func(s *subject) bool { return s.Hibernated() },
	},
	{
		first: 82, last: math.MaxUint64,
		problem: "has written an empty backup from the destination, as it does at a binding if a backup is due",
		effect:  "Migrate saves the state again. Until then, only the source seed has the machines and the shoot's keys.",
		affects: (*subject).HasBackupOfDestination,
	},
	{
		reference: 11271, last: math.MaxUint64, problem: "re-creates Machines that the autoscaler has removed, when Restore is retried",
		effect: "They would have no VM, and would fail after 20 minutes.",
		affects: func(s *subject) bool {
			state := cmp.Or(s.forecast.Copy, s.backup)
			return state != nil && len(state.State.Machines) >= largeShoot &&
				slices.ContainsFunc(s.Shoot.Spec.Provider.Workers, func(w gardencorev1beta1.Worker) bool { return w.Maximum > w.Minimum })
		},
	},
}

func checkKnownDefect(r *run) {
	if !r.has(inspect.InputShoot) || !r.applies(!r.Workerless()) {
		return
	}
	r.reportServerGroups()
	r.reportScaleSets()
	minor, patch, known := r.Gardenlet().Release()
	if !known {
		r.skip("the gardenlet version is not known")
		return
	}
	for _, d := range defects {
		fix, backported := d.fixedIn[minor]
		if !r.Gardenlet().Between(d.first, d.last) || (backported && patch >= fix) || (d.affects != nil && !d.affects(r.subject)) {
			continue
		}
		h := hit{
			severity: Warning, objects: []string{"Shoot/" + r.Name}, effect: d.effect,
			problem: fmt.Sprintf("gardenlet %s %s", r.Gardenlet(), d.problem),
			remedy:  fmt.Sprintf("Update gardenlet to 1.%d or later, or keep an export for a repair", d.last+1),
			command: r.Advisor.SaveExport(),
		}
		if d.reference != 0 {
			h.problem += fmt.Sprintf(" (gardener/gardener#%d)", d.reference)
		}
		if d.last == math.MaxUint64 {
			h.severity = Info
			h.remedy = "Keep an export, and run verify after the migration"
		}
		r.report(h)
	}
}
