package migrate

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/verify"
)

// move is one shoot of a run.
type move struct {
	Item
	// record is nil until the shoot is exported.
	record *Record
	// verification is set while the shoot is followed.
	verification *verify.Verification
	// bindErr is the error of a binding that may have been accepted all the same.
	bindErr error
	// hostedSeed is the seed that the shoot is, if any.
	hostedSeed string
	// bestSeed is the destination of the last check, also if the shoot is blocked.
	bestSeed string
	// awaitsTurn says that a shoot of a saved plan was blocked when the run began, and gets another check.
	awaitsTurn bool
	// due says that a waiting shoot may have become ready.
	due bool
	// wantedElsewhere says that an earlier run has bound it to a seed that the user does not ask for now.
	wantedElsewhere bool
	// outages counts the attempts to start it that have met a cluster that did not answer, conflicts its bindings
	// that were too late, and rejections its polls in a row that a cluster has rejected.
	outages, conflicts, rejections int

	// lastRead and previousRead are the times at which this run has last seen the stage of the shoot.
	lastRead, previousRead time.Time
	// recoveringSince is when this run has begun to wait for its conditions.
	recoveringSince time.Time
	// isInError and isUnhealthy keep other shoots from being bound.
	isInError, isUnhealthy bool
	// alarm is the detail of the last alarm, while that lasts.
	alarm string

	// repair is the latest one for the present fault, or nil. hasRepairFailed is about the one before it.
	repair          *repairJob
	hasRepairFailed bool
	// wasRepairedFirst says that it has had its one repair before the binding.
	wasRepairedFirst bool
	repairWarnings   []string
}

func (m *move) isQueued() bool { return m.State == Ready || m.State == Waiting }

func (m *move) isFollowed() bool { return m.verification != nil }

func (m *move) isUnderWay() bool { return m.isFollowed() || m.repair.isRunning() }

func (m *move) isOpen() bool { return m.isQueued() || m.isUnderWay() }

func (m *move) set(state State, detail, command string) {
	m.State, m.Detail, m.Command = state, detail, command
}

func (m *move) addWarnings(texts ...string) {
	for _, text := range texts {
		if !slices.Contains(m.Warnings, text) {
			m.Warnings = append(slices.Clip(m.Warnings), text)
		}
	}
}

// journalItem returns the item as the journal gives it back, so that the two can be compared.
func (m *move) journalItem() (item Item) {
	data, _ := json.Marshal(m.Item)
	_ = json.Unmarshal(data, &item)
	return item
}
