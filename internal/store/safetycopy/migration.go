package safetycopy

import (
	"cmp"
	"slices"
	"time"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// isUnfinished reports whether a migration of the shoot has begun and not succeeded. One that is bound again
// after the hand-over is pending.
func isUnfinished(s *inspect.Snapshot) bool { return s.Stage().UnderWay() || s.Saved() }

// endedAt is zero until Expire has seen the copy's migration end.
func (c *stored) endedAt() time.Time {
	ended, _ := time.Parse(time.RFC3339Nano, c.secrets[0].Annotations[annotationEnded])
	return ended
}

// usable returns the shoot's complete copies.
func usable(s *inspect.Snapshot, copies []*stored) []*stored {
	return slices.DeleteFunc(slices.Clone(copies), func(c *stored) bool { return c.shootUID != s.Shoot.UID || !c.isComplete() })
}

// firstOfBinding returns the index from which the copies, the oldest first, are of the shoot's current binding.
func firstOfBinding(s *inspect.Snapshot, copies []*stored) int {
	destination, boundAt := cmp.Or(s.BoundTo(), s.SeedName()), s.BoundAt()
	if s.Stage().AwaitsMigrate() && s.Saved() {
		destination, boundAt = s.SeedName(), time.Time{}
	}
	first := len(copies)
	for ; first > 0; first-- {
		if c := copies[first-1]; c.Destination != destination || (!c.BoundAt.IsZero() && !boundAt.IsZero() && !c.BoundAt.Equal(boundAt)) {
			break
		}
	}
	return first
}

// ofLatestMigration adds to the copies of the current binding those of earlier bindings that left the same seed and
// never ended. Gardener accepts another binding during Migrate.
func ofLatestMigration(s *inspect.Snapshot, copies []*stored) []*stored {
	first := firstOfBinding(s, copies)
	source, openAt := "", time.Time{}
	switch {
	case first < len(copies):
		source, openAt = copies[first].Source, copies[first].KeptAt
	case s.Stage().EmptiesSource():
		source = s.SeedName()
	}
	for ; first > 0 && source != ""; first-- {
		if c := copies[first-1]; c.Source != source || (!c.endedAt().IsZero() && (openAt.IsZero() || c.endedAt().Before(openAt))) {
			break
		}
	}
	return copies[first:]
}

// largest returns the earliest of the copies with the most machines, or nil.
func largest(copies []*stored) *stored {
	if len(copies) == 0 {
		return nil
	}
	return slices.MaxFunc(copies, func(a, b *stored) int { return cmp.Compare(a.Machines, b.Machines) })
}
