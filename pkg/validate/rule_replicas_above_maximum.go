package validate

import (
	"fmt"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var replicasAboveMaximum = Rule{
	Name: ReplicasAboveMaximum, Scope: ScopeAny, Severity: "error",
	Summary: "A MachineDeployment has more replicas than its zone's share of the pool's maximum.",
	Cause: "Someone scaled the deployment by hand, or lowered the maximum. A pool's maximum is divided among its zones, and " +
		"the first zones get the remainder.",
	Consequence: "The restore ends with a reconcile, which lowers the replicas. Healthy machines are then drained and deleted.",
	Remedy:      "Before the migration, raise the pool's maximum, or scale the deployment down.",

	check:     checkReplicasAboveMaximum,
	foldsInto: []string{TerminatingMachine},
}

func checkReplicasAboveMaximum(r *run) {
	if !r.hasCopy() || r.forecast.Copy == nil {
		return
	}
	h := hit{
		severity: Error, transient: r.reconciling(), problem: "There are more replicas than the pool's maximum allows",
		effect: "The restore would lower the replicas, and any machine of the deployment could be deleted.",
		remedy: "Raise the pool's maximum, or scale the deployment down before the migration.",
	}
	switch {
	case h.transient:
		h.remedy = "Wait until the running reconcile has lowered the replicas."
	case r.Stage().AwaitsMigrate():
		h.remedy = "The spec cannot be changed now. Bind the shoot back to " + r.SeedName() + " while it is still pending."
	case r.Stage().UnderWay():
		h.remedy = "The spec cannot be changed now. Make sure that the workload can tolerate the loss of these nodes."
	}
	reported := map[string]bool{}
	for _, m := range r.machinesWith(inspect.FateComesBack, inspect.CauseAboveMaximum) {
		d := r.forecast.Copy.State.Deployment(m.Deployment)
		if d == nil || reported[d.Name] {
			continue
		}
		reported[d.Name] = true
		maximum, _ := r.Maximum(d)
		h.about, h.objects = d.Name, []string{deploymentRef(d.Name)}
		h.detail = fmt.Sprintf("%s has %s, and may have %d", r.shortName(d.Name), words.Count(d.Replicas, "replica"), maximum)
		r.report(h)
	}
	r.has(inspect.InputShoot)
}
