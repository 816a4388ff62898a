package migrate

import (
	"fmt"
	"time"
)

// Deadline is a time, or else a duration from the start of a run.
type Deadline struct {
	At    time.Time
	After time.Duration
}

// ParseDeadline takes no time of day alone, because a run that is resumed after it would take it for the next day's.
func ParseDeadline(text string) (Deadline, error) {
	if after, err := time.ParseDuration(text); err == nil && after >= 0 {
		return Deadline{After: after}, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if at, err := time.Parse(layout, text); err == nil {
			return Deadline{At: at}, nil
		}
	}
	return Deadline{}, fmt.Errorf("%q is neither a duration such as 4h, nor a time with its date and zone, such as 2026-03-01T05:00+01:00",
		text)
}

func (d Deadline) from(start time.Time) time.Time {
	if d.At.IsZero() {
		return start.Add(d.After)
	}
	return d.At
}

// watchDeadline ends the bindings at the first of the deadlines.
func (r *run) watchDeadline() {
	for _, deadline := range r.BindUntil {
		if at := deadline.from(r.startedAt); !r.env.Now().Before(at) {
			r.stop("--bind-until ended at " + at.UTC().Format(time.RFC3339))
		}
	}
}

func (r *run) warnOfPassedDeadline() {
	for _, deadline := range r.BindUntil {
		if !deadline.At.IsZero() && deadline.At.Before(r.startedAt) {
			r.warn("--bind-until %s has passed, so --apply binds no shoot", deadline.At.Format(time.RFC3339))
		}
	}
}
