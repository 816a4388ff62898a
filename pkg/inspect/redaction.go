package inspect

// Redaction says that a Snapshot has stand-ins for all that may be secret. Its objects and states can be judged, and
// must never be written to a cluster.
type Redaction struct {
	// Removed has how many bytes each copy has lost.
	Removed map[Source]CopyBytes
}

// CopyBytes are sizes of a copy: as it is stored, and in FormatCompressed and FormatPlain.
type CopyBytes struct{ Stored, Compressed, Plain int }

// IsRedacted reports whether one of the Snapshot's copies comes from a dump. An export that was read beside it does not.
func (s *Snapshot) IsRedacted(c *Copy) bool {
	return s.Redaction != nil && (!c.Detached || isSafetyCopy(c))
}

// StoredBytes returns the size of the copy's stored value in the cluster.
func (s *Snapshot) StoredBytes(c *Copy) int { return len(c.Raw) + s.removedFrom(c).Stored }

// CompressedBytes returns the size of the cluster's copy in FormatCompressed.
func (s *Snapshot) CompressedBytes(c *Copy) int {
	return len(c.State.Compressed()) + s.removedFrom(c).Compressed
}

// PlainBytes returns the size of the cluster's copy in FormatPlain.
func (s *Snapshot) PlainBytes(c *Copy) int { return len(c.State.Plain()) + s.removedFrom(c).Plain }

func (s *Snapshot) removedFrom(c *Copy) CopyBytes {
	if !s.IsRedacted(c) {
		return CopyBytes{}
	}
	return s.Redaction.Removed[c.Source]
}
