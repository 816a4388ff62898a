package inspect

import "slices"

// DecodeCopies derives Copies from ShootState, Worker and Objects.
func (s *Snapshot) DecodeCopies() { Decoder{}.DecodeCopies(s) }

// DecodeCopies is Snapshot.DecodeCopies with the decoder's limits.
func (d Decoder) DecodeCopies(s *Snapshot) {
	s.Copies = nil
	if s.Objects != nil {
		s.Copies = append(s.Copies, s.Objects.Copy())
	}
	d.decodeSaved(s, SourceShootState)
	if s.Worker != nil && s.Worker.State != nil {
		s.Copies = append(s.Copies, d.Decode(SourceWorker, s.Worker.State))
	}
	d.decodeSaved(s, SourceShootStateWorker)
}

func (d Decoder) decodeSaved(s *Snapshot, source Source) {
	if raw, ok := s.ShootState.Stored(source); ok {
		c := d.Decode(source, raw)
		c.Time = s.ShootState.Time()
		s.Copies = append(s.Copies, c)
	}
}

// Copy returns the copy from that source, or nil.
func (s *Snapshot) Copy(source Source) *Copy {
	if i := slices.IndexFunc(s.Copies, func(c *Copy) bool { return c.Source == source }); i >= 0 {
		return s.Copies[i]
	}
	return nil
}
