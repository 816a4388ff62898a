package inspect

// WhyAbsent says why a shoot has no copy from that source.
func (s *Snapshot) WhyAbsent(source Source) string {
	gap := s.Gap(source.Input())
	if gap != nil && (source != SourceSafetyCopy || gap.Err != nil) {
		return gap.Reason
	}
	switch {
	case source == SourceLive:
		return "the shoot has no machine objects"
	case source == SourceSafetyCopy && gap != nil:
		return "safety copies are read from the garden, not from files or a seed"
	case source == SourceSafetyCopy:
		return "none was kept of its latest migration, or it has expired; the webhook's garden role keeps them with --safety-copies"
	case source == SourceWorker && s.Worker == nil:
		return "the shoot has no Worker"
	case source == SourceWorker:
		return "the Worker holds no state"
	case s.ShootState == nil && s.Saved():
		return "the shoot has no ShootState, although its migration needs one"
	case s.ShootState == nil:
		return "the shoot has no ShootState; on a ManagedSeed it has one only while it migrates"
	case source == SourceShootStateWorker:
		return "the ShootState holds no state of the Worker"
	case s.ShootState.MachineState != nil:
		return "the ShootState's entry named machine-state has the wrong type, so Gardener ignores it"
	default:
		return "the ShootState has no machine-state entry"
	}
}
