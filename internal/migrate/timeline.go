package migrate

import (
	"maps"
	"time"
)

// Settling is the time from the end of the restore until a shoot is done. A report counts it as a stage.
const Settling = "settling"

// maxReadGap is the longest time between two reads for which a change counts as seen when it happened.
const maxReadGap = 2 * time.Minute

// timeline measures one migration. It leaves out each duration whose beginning or end no run has seen.
type timeline struct {
	boundAt time.Time

	stage        span
	stageName    string
	stageSeconds map[string]int

	outage        span
	isDown        bool
	awaySeconds   int
	isAwayUnknown bool
}

// span is the beginning of something that lasts. It is zero if that was not seen.
type span struct{ since time.Time }

// next ends the span at the entry's time, and begins another.
func (s *span) next(e Entry) (seconds int, isKnown bool) {
	since := s.since
	s.since = time.Time{}
	if e.PreviousRead.IsZero() || e.Time.Sub(e.PreviousRead) > maxReadGap {
		return 0, false
	}
	s.since = e.Time
	return int(e.Time.Sub(since).Seconds()), !since.IsZero()
}

func (t *timeline) add(e Entry) {
	item := e.Shoot
	if item.BoundAt.IsZero() {
		return
	}
	if !item.BoundAt.Equal(t.boundAt) {
		*t = timeline{boundAt: item.BoundAt, stageName: item.stageName(), stageSeconds: map[string]int{}}
		if item.Stage.AwaitsMigrate() {
			t.stage.since = item.BoundAt
		}
	}
	if name := item.stageName(); name != t.stageName {
		if seconds, isKnown := t.stage.next(e); isKnown && t.stageName != "" {
			t.stageSeconds[t.stageName] += seconds
		}
		t.stageName = name
	}
	if item.APIServerDown != t.isDown {
		if seconds, isKnown := t.outage.next(e); t.isDown {
			t.awaySeconds, t.isAwayUnknown = t.awaySeconds+seconds, t.isAwayUnknown || !isKnown
		}
		t.isDown = item.APIServerDown
	}
}

// seconds returns 0 for an API server that was not seen to go and to come back.
func (t *timeline) seconds() (byStage map[string]int, away int) {
	if t.isDown || t.isAwayUnknown {
		return maps.Clone(t.stageSeconds), 0
	}
	return maps.Clone(t.stageSeconds), t.awaySeconds
}

// stageName returns "" once the shoot is no longer followed.
func (i *Item) stageName() string {
	switch {
	case !i.EndedAt.IsZero():
		return ""
	case i.Stage.IsIdle():
		return Settling
	default:
		return string(i.Stage)
	}
}
