package migrate

import (
	"slices"
	"strings"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// recoveryTime is how long a run watches the conditions of a shoot, however late its restore has ended.
const recoveryTime = 10 * time.Minute

// awaitHealth keeps a shoot whose machines are verified from being done until it is as healthy as before. Its machines are
// compared until then, since the cause may cost them too.
func (r *run) awaitHealth(m *move, s *inspect.Snapshot, verified conclusion) conclusion {
	if m.record.MachinesKept = verified.state == Done; !m.record.MachinesKept {
		return verified
	}
	unrecovered := s.Unrecovered(m.record.conditionsToRecover())
	if len(unrecovered) == 0 {
		return verified
	}
	conditions := strings.Join(words.Map(unrecovered, inspect.DescribeCondition), "; ")
	if m.recoveringSince.IsZero() {
		m.recoveringSince = r.env.Clock.Now()
	}
	if r.isOverdue(m) && r.env.Clock.Since(m.recoveringSince) > min(r.ShootTimeout, recoveryTime) {
		return conclusion{
			state: Failed, detail: "It has moved with its machines, but is not healthy again: " + conditions + ".",
			command: r.env.Advisor(s).Check(), hasEnded: true,
		}
	}
	return conclusion{
		state: Moving, detail: verified.detail + " Waiting until it is healthy again: " + conditions + ".",
		isUnhealthy: slices.ContainsFunc(unrecovered, func(c gardencorev1beta1.Condition) bool {
			return c.Status != gardencorev1beta1.ConditionProgressing
		}),
	}
}

func (r *run) isOverdue(m *move) bool {
	return !m.BoundAt.IsZero() && r.env.Now().Sub(m.BoundAt) > r.ShootTimeout
}

// hasErrors also looks at the last errors, because gardenlet retries at once, and then shows Processing.
func hasErrors(s *inspect.Snapshot) bool {
	return s.LastOperation().State == gardencorev1beta1.LastOperationStateError || len(s.Shoot.Status.LastErrors) > 0
}
