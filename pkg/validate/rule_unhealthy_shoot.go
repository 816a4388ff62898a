package validate

import (
	"slices"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/pkg/inspect"
)

var unhealthyShoot = Rule{
	Name: UnhealthyShoot, Scope: ScopeStart, Severity: "error for the API server and the control plane; else warning",
	Summary: "A health condition of the Shoot is not True.",
	Cause: "APIServerAvailable or ControlPlaneHealthy is not True, or EveryNodeReady, SystemComponentsHealthy or " +
		"ObservabilityComponentsHealthy is False or Unknown. Each reconcile leaves them Progressing until gardenlet's next check.",
	Consequence: "etcd moves through its backup, whose readiness is part of ControlPlaneHealthy. Without a good backup the migration " +
		"gets stuck or loses the cluster's data. With another fault, nothing shows whether the migration has done harm.",
	Remedy: "Fix what the condition's message names. If the seed is the cause and etcd's backup is sound, suppress this rule.",

	check: checkUnhealthyShoot,
}

// healthReportTimeout is several times what gardenlet takes to turn Progressing into True or False.
const healthReportTimeout = 15 * time.Minute

func checkUnhealthyShoot(r *run) {
	if !r.has(inspect.InputShoot) || !r.applies(len(r.Conditions()) > 0) {
		return
	}
	for _, conditionType := range inspect.HealthConditions() {
		c := r.Condition(conditionType)
		switch {
		case c == nil || c.Status == gardencorev1beta1.ConditionTrue:
		case slices.Contains(inspect.ControlPlaneConditions(), conditionType):
			r.reportControlPlane(*c)
		case c.Status != gardencorev1beta1.ConditionProgressing:
			r.report(hit{
				severity: Warning, objects: []string{"Shoot/" + r.Name},
				problem: "The shoot is not healthy", detail: inspect.DescribeCondition(*c),
				effect: "A migration goes ahead, but this would hide any harm that it does.", remedy: "Fix that first, if you can.",
			})
		}
	}
}

func (r *run) reportControlPlane(c gardencorev1beta1.Condition) {
	h := hit{
		severity: Error, objects: []string{"Shoot/" + r.Name},
		problem: "The control plane is not healthy", detail: inspect.DescribeCondition(c),
		effect: "Its etcd moves through its backup, so the migration could get stuck or lose data.", remedy: "Fix the control plane first.",
	}
	isStale := r.overdue(c.LastTransitionTime, healthReportTimeout) && r.overdue(r.LastOperation().LastUpdateTime, healthReportTimeout)
	if c.Status != gardencorev1beta1.ConditionFalse {
		h.problem, h.transient, h.remedy = "The control plane is not known to be healthy", true, "Wait for gardenlet's next health check."
	}
	if h.transient && isStale {
		h.transient, h.remedy = false, "Find out why gardenlet's health check comes to no result."
	}
	r.report(h)
}
