package cloud

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Action is what happened to a VM.
type Action string

// The actions.
const (
	Created Action = "created"
	Deleted Action = "deleted"
)

// Event is one entry of the log.
type Event struct {
	Time   time.Time
	Action Action
	VM     VM
	// Drained is true if the Node's Pod was gone before the deletion. It is false for a VM that never joined.
	Drained bool
	// Orphan is true if the orphan collector deleted the VM, because it had no Machine.
	Orphan bool
}

func (e Event) String() string {
	text := fmt.Sprintf("%s %s the VM of %s", e.Time.Format(time.TimeOnly), e.Action, e.VM.Machine)
	switch {
	case e.Action == Created:
		return text
	case e.Drained:
		text += ", drained"
	case e.VM.Joined:
		text += ", NOT DRAINED"
	default:
		text += ", which had no Node"
	}
	if e.Orphan {
		text += ", as an orphan"
	}
	return text
}

// Log is a list of events, oldest first.
type Log []Event

func (l Log) filter(keep func(Event) bool) Log {
	return slices.DeleteFunc(slices.Clone(l), func(e Event) bool { return !keep(e) })
}

// Created returns the creations.
func (l Log) Created() Log { return l.filter(func(e Event) bool { return e.Action == Created }) }

// Deleted returns the deletions.
func (l Log) Deleted() Log { return l.filter(func(e Event) bool { return e.Action == Deleted }) }

// Drained returns the deletions of VMs whose Nodes were drained.
func (l Log) Drained() Log { return l.filter(func(e Event) bool { return e.Drained }) }

// Undrained returns the deletions of VMs whose Nodes still ran their Pod.
func (l Log) Undrained() Log {
	return l.Deleted().filter(func(e Event) bool { return e.VM.Joined && !e.Drained })
}

// Orphans returns the orphan collector's deletions.
func (l Log) Orphans() Log { return l.filter(func(e Event) bool { return e.Orphan }) }

// Machines returns the names of the events' Machines, sorted.
func (l Log) Machines() []string {
	var names []string
	for _, e := range l {
		names = append(names, e.VM.Machine)
	}
	slices.Sort(names)
	return names
}

func (l Log) String() string {
	var text strings.Builder
	for _, e := range l {
		fmt.Fprintln(&text, e)
	}
	return text.String()
}
