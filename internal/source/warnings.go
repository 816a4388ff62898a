package source

import (
	"bytes"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// WarnOfLeftOut names the Machines that gardenlet would not save.
func (o *Outcome) WarnOfLeftOut(s *inspect.Snapshot, c *inspect.Copy) {
	if len(c.LeftOut) > 0 {
		names := words.Map(c.LeftOut, func(m inspect.LeftOut) string { return words.Short(m.Name, s.ControlPlaneNamespace) })
		o.Warn("left out %s of %s that gardenlet would not save: %s", words.Count(len(names), "machine"), s.ID(), words.List(names, 3))
	}
}

// WarnOfUnnamedNodes names the Nodes that do not name their Machine.
func (o *Outcome) WarnOfUnnamedNodes(s *inspect.Snapshot) {
	var names []string
	for _, node := range s.Nodes {
		if node.Machine == "" {
			names = append(names, node.Name)
		}
	}
	if len(names) > 0 {
		o.Warn("the label node.gardener.cloud/machine-name is missing on %s of %s: %s",
			words.Count(len(names), "Node"), s.ID(), words.List(names, 3))
	}
}

// WarnOfSecrets is for a copy that is written to a file as it is stored.
func (o *Outcome) WarnOfSecrets(s *inspect.Snapshot, c *inspect.Copy) {
	annotation := []byte(corev1.LastAppliedConfigAnnotation)
	isAnnotated := func(d inspect.Deployment) bool {
		return slices.ContainsFunc(d.Sets, func(set inspect.MachineSet) bool { return bytes.Contains(set.JSON(), annotation) }) ||
			slices.ContainsFunc(d.Machines, func(m inspect.Machine) bool { return bytes.Contains(m.JSON(), annotation) })
	}
	switch {
	case c.Format == inspect.FormatForeign:
		o.Warn("the %s copy of %s is a provider's own data, which may hold secrets: keep the file private", c.Source, s.ID())
	case slices.ContainsFunc(c.State.Deployments, isAnnotated):
		o.Warn("the %s copy of %s has last-applied annotations, which may hold secrets: keep the file private", c.Source, s.ID())
	}
}

// WarnOfUnreadNodes says which shoots were judged without their Nodes. It leaves out a moving shoot with a temporary
// error, since its API server is down in every migration.
func (o *Outcome) WarnOfUnreadNodes(shoots []*inspect.Snapshot) {
	unread := slices.DeleteFunc(slices.Clone(shoots), func(s *inspect.Snapshot) bool {
		gap := s.Gap(inspect.InputNodes)
		return gap == nil || gap.Err == nil || gap.Failed || (s.Stage().UnderWay() && !kube.IsPermanent(gap.Err))
	})
	switch {
	case len(unread) == 1:
		o.Warn("a VM that has no Machine is not noticed, because %s", unread[0].Gap(inspect.InputNodes).Reason)
	case len(unread) > 1:
		o.Warn("in %s, a VM that has no Machine is not noticed. For example, %s",
			words.Count(len(unread), "shoot"), unread[0].Gap(inspect.InputNodes).Reason)
	}
}
