package inspect

import machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"

// KeptMachines returns how many machines machine-controller-manager leaves the entry after a restore.
func (d *Deployment) KeptMachines() int { return keptMachines(d.Replicas, d.replicasOfSets()) }

// Surplus returns how many of that many machines it deletes then.
func (d *Deployment) Surplus(machines int) int { return max(machines-d.KeptMachines(), 0) }

// keptMachines is the smaller number, because the deployment and its sets each enforce their own replicas.
func keptMachines(replicas int32, replicasOfSets int) int { return min(int(replicas), replicasOfSets) }

// wantedMachines is the larger of the deployment's replicas and those of its sets, which differ in a rollout.
func (d *Deployment) wantedMachines() int { return max(int(d.Replicas), d.replicasOfSets()) }

func (d *Deployment) replicasOfSets() (replicas int) {
	for _, set := range d.Sets {
		replicas += int(set.Replicas)
	}
	return replicas
}

// LacksReplicas reports whether a deployment in the seed has fewer replicas than it needs, and the autoscaler has not
// chosen them. A restore does not change the replicas of an object that exists. d may be nil.
func LacksReplicas(d *machinev1alpha1.MachineDeployment, needed int) bool {
	return d != nil && int(d.Spec.Replicas) < needed && LastScaled(d).IsZero()
}

// SetLacksReplicas is LacksReplicas for the only set of d. Both may be nil. A running controller brings a set to its
// deployment's replicas, but one that starts deletes the set's surplus first.
func (f *Forecast) SetLacksReplicas(d *machinev1alpha1.MachineDeployment, set *LiveSet, needed int) bool {
	return set != nil && int(set.Spec.Replicas) < needed && !f.ControllerRuns && (d == nil || LastScaled(d).IsZero())
}

// hasTooFewReplicas reports whether the deployment, or its only set, exists in the destination with fewer replicas
// than were saved. That happens when an earlier attempt of the restore created it from another copy.
func (s *Snapshot) hasTooFewReplicas(f *Forecast, entry *Deployment, machines int) bool {
	d := s.Objects.Deployment(entry.Name)
	if d == nil || s.Hibernated() {
		return false
	}
	var onlySet *LiveSet
	if len(entry.Sets) == 1 {
		onlySet = s.Objects.Set(entry.Sets[0].Name)
	}
	return LacksReplicas(d, min(machines, int(entry.Replicas))) || f.SetLacksReplicas(d, onlySet, min(machines, entry.KeptMachines()))
}

// WithinMaximum returns how many of the replicas that an entry needs its pool allows. No repair adds more.
func (s *Snapshot) WithinMaximum(entry *Deployment, needed int) int {
	if maximum, known := s.Maximum(entry); known {
		return min(needed, maximum)
	}
	return needed
}

// NeedsMoreReplicas reports whether a deployment with CauseTooFewReplicas in the forecast can get more within its maximum.
func (s *Snapshot) NeedsMoreReplicas(f *Forecast, deployment string) bool {
	entry := f.Copy.State.Deployment(deployment)
	return s.hasTooFewReplicas(f, entry, s.WithinMaximum(entry, len(entry.Counted())))
}
