package migrate

import (
	"github.com/machinestate/machinestate/internal/source"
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
	// due says that a waiting shoot may have become ready.
	due bool
	// wantedElsewhere says that an earlier run has bound it to a seed that the user does not ask for now.
	wantedElsewhere bool
	// outages counts the attempts to start it that have met a cluster that did not answer, conflicts its bindings
	// that were too late, and rejections its polls in a row that a cluster has rejected.
	outages, conflicts, rejections int
}

func (m *move) key() source.Key { return source.Key{Namespace: m.Namespace, Name: m.Name} }

func (m *move) isQueued() bool { return m.State == Ready || m.State == Waiting }

func (m *move) isFollowed() bool { return m.verification != nil }

func (m *move) isOpen() bool { return m.isQueued() || m.isFollowed() }

func (m *move) set(state State, detail, command string) {
	m.State, m.Detail, m.Command = state, detail, command
}
