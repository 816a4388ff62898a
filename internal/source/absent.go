package source

import "github.com/machinestate/machinestate/pkg/inspect"

// WhyAbsent says why a shoot has no copy from that source.
func WhyAbsent(s *inspect.Snapshot, source inspect.Source) string {
	if gap := s.Gap(source.Input()); gap != nil && (source != inspect.SourceSafetyCopy || gap.Err != nil) {
		return gap.Reason
	}
	switch {
	case source == inspect.SourceLive:
		return "the shoot has no machine objects"
	case source == inspect.SourceSafetyCopy && (s.Invocation.FromFiles || s.Invocation.ContextIsSeed):
		return "safety copies are read from the garden, not from files or a seed"
	case source == inspect.SourceSafetyCopy:
		return "none was kept of its latest migration, or it has expired; the webhook's garden role keeps them with --safety-copies"
	case source == inspect.SourceWorker && s.Worker == nil:
		return "the shoot has no Worker"
	case source == inspect.SourceWorker:
		return "the Worker holds no state"
	case s.ShootState == nil && s.Saved():
		return "the shoot has no ShootState, although its migration needs one"
	case s.ShootState == nil:
		return "the shoot has no ShootState; on a ManagedSeed it has one only while it migrates"
	case source == inspect.SourceShootStateWorker:
		return "the ShootState holds no state of the Worker"
	case s.ShootState.MachineState != nil:
		return "the ShootState's entry named machine-state has the wrong type, so Gardener ignores it"
	default:
		return "the ShootState has no machine-state entry"
	}
}
