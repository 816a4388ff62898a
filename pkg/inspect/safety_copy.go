package inspect

import "slices"

// SetSafetyCopy records the export that the webhook kept when the shoot's latest migration saved its state, and
// adds its copy to the Witnesses.
func (s *Snapshot) SetSafetyCopy(export *Export) {
	c := export.Copy()
	c.Source = SourceSafetyCopy
	c.export = export
	s.Witnesses = append(slices.DeleteFunc(s.Witnesses, isSafetyCopy), c)
}

// SafetyCopy returns the witness that SetSafetyCopy has added, or nil. NewExport returns the kept export for it.
func (s *Snapshot) SafetyCopy() *Copy {
	if i := slices.IndexFunc(s.Witnesses, isSafetyCopy); i >= 0 {
		return s.Witnesses[i]
	}
	return nil
}

// SafetyCopyExport returns the export that SetSafetyCopy has recorded, or nil.
func (s *Snapshot) SafetyCopyExport() *Export {
	if c := s.SafetyCopy(); c != nil {
		return c.export
	}
	return nil
}

func isSafetyCopy(c *Copy) bool { return c.Source == SourceSafetyCopy }
