package validate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var knownDefect = Rule{
	Name: KnownDefect, Scope: ScopeStart, Severity: "warning; info if every version has the defect and no VM is at stake",
	Summary: "The gardenlet version has a machine-state defect that this shoot can hit.",
	Cause: "Known are: repeated machines (1.82 to 1.128), a retried Migrate that saves null (1.82 to 1.106.0), an early start of " +
		"machine-controller-manager (before 1.84), a null entry that fails the restore of a hibernated shoot (1.82 to 1.85.0), a lost " +
		"pool hash version (1.98 to 1.129), an empty ShootState for self-hosted shoots (1.133 to 1.138), a failing ShootState update " +
		"(1.141 to 1.145), a restore of a hibernated shoot that never ends (1.148 to 1.153) and, in all versions, OpenStack server groups " +
		"that do not move and a retried Restore that re-creates removed Machines. The rule annotated-template covers one more, from 1.132.",
	Consequence: "It depends on the defect. Each finding says what happens, and gives the number of the pull request or issue in gardener/gardener if there is one.",
	Remedy:      "Update gardenlet on both seeds. Until then, export before the migration and verify after it.",

	check: checkKnownDefect,
}

type defect struct {
	reference   int
	first, last uint64
	// fixedIn maps a minor version in the range to the first patch release with the fix.
	fixedIn      map[uint64]uint64
	canHit       func(*subject) bool
	what, effect string
}

// largeShoot is the size from which a restore takes long enough for the autoscaler to act during it.
const largeShoot = 50

var defects = []defect{
	{
		reference: 12821, first: 82, last: 128, what: "repeats machines in the saved state",
		effect: "The state grows with deployments times machines, and can pass etcd's limit.",
		canHit: func(s *subject) bool {
			pools := s.Shoot.Spec.Provider.Workers
			return len(pools) > 1 || len(pools[0].Zones) > 1
		},
	},
	{
		reference: 10693, first: 82, last: 106, fixedIn: map[uint64]uint64{105: 2, 106: 1}, what: "saves null when Migrate is retried",
		effect: "The restore would then bring back no machine.",
	},
	{
		reference: 8742, last: 83, what: "can start machine-controller-manager before the Machines are back",
		effect: "It would then delete their VMs as orphans.",
	},
	{
		reference: 8943, first: 82, last: 85, fixedIn: map[uint64]uint64{83: 3, 84: 2, 85: 1}, what: "comes with an extension library that fails on a null entry",
		effect: "The restore of a hibernated shoot would fail, if the provider extension is as old.",
		canHit: func(s *subject) bool { return s.Hibernated() },
	},
	{
		reference: 12957, first: 98, last: 129, what: "does not restore the pool hash version",
		effect: "With the gate NewWorkerPoolHash, on by default from 1.126, all nodes of pools on hash version 1 would roll.",
	},
	{
		reference: 14339, first: 133, last: 138, what: "saves an empty ShootState for self-hosted shoots",
		effect: "There is no backup of this shoot's machines.",
		canHit: func(s *subject) bool { return s.SelfHosted() },
	},
	{
		reference: 14906, first: 141, last: 145, what: "cannot update a ShootState once a persisted secret has changed",
		effect: "The periodic backup and Migrate would then fail.",
		canHit: func(s *subject) bool {
			return s.ShootState != nil || s.SelfHosted() || s.Gap(inspect.InputShootState) != nil
		},
	},
	{
		first: 148, last: 153, what: "resets status.hibernated in Migrate",
		effect: "The restore of this hibernated shoot would never end.",
		canHit: func(s *subject) bool { return s.Hibernated() },
	},
	{
		reference: 11271, last: math.MaxUint64, what: "re-creates Machines that the autoscaler has removed, when Restore is retried",
		effect: "They would have no VM, and fail after 20 minutes.",
		canHit: func(s *subject) bool {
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
	r.warnOfServerGroups()
	minor, patch, known := r.Gardenlet().Release()
	if !known {
		r.skip("the gardenlet version is not known")
		return
	}
	for _, d := range defects {
		fix, backported := d.fixedIn[minor]
		if !r.Gardenlet().Between(d.first, d.last) || (backported && patch >= fix) || (d.canHit != nil && !d.canHit(r.subject)) {
			continue
		}
		h := hit{
			severity: Warning, objects: []string{"Shoot/" + r.Name}, effect: d.effect,
			what:   fmt.Sprintf("gardenlet %s %s", r.Gardenlet(), d.what),
			remedy: fmt.Sprintf("Update gardenlet to 1.%d or later, or keep an export to repair from", d.last+1), command: r.command("export", "--output-file", "FILE"),
		}
		if d.reference != 0 {
			h.what += fmt.Sprintf(" (gardener/gardener#%d)", d.reference)
		}
		if d.last == math.MaxUint64 {
			h.severity, h.remedy = Info, "Keep an export, to verify against afterwards"
		}
		r.report(h)
	}
}

// warnOfServerGroups is about the provider extension, whose version no API shows.
func (r *run) warnOfServerGroups() {
	for _, pool := range r.Shoot.Spec.Provider.Workers {
		var config struct {
			ServerGroup *struct{} `json:"serverGroup"`
		}
		if r.Shoot.Spec.Provider.Type != "openstack" || pool.ProviderConfig == nil || json.Unmarshal(pool.ProviderConfig.Raw, &config) != nil || config.ServerGroup == nil {
			continue
		}
		r.report(hit{
			severity: Warning, objects: []string{"Shoot/" + r.Name}, detail: "pool " + pool.Name,
			what:   "Server groups are recorded in the Worker's providerStatus, which does not move (gardener/gardener#13924)",
			effect: "Before v1.53.0, provider-openstack does not look them up again, so the destination does not know the pools' groups.",
			remedy: "Make sure that the destination runs provider-openstack v1.53.0 or later.",
		})
	}
}
