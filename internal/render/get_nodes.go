package render

import (
	"strconv"

	"github.com/machinestate/machinestate/internal/text/words"
)

// nodeCounts takes the place of the deployments for the Nodes, which know no sets and no replicas.
func (p *Printer) nodeCounts(s Shown) {
	t := newTable("DEPLOYMENT", "POOL", "ZONE", "NODES")
	for i := range s.Used.State.Deployments {
		if item := deploymentItem(&s.Used.State.Deployments[i]); item.Name != "" {
			t.add(plain, words.Short(item.Name, s.ControlPlaneNamespace), orDash(item.Pool), orDash(item.Zone), strconv.Itoa(item.Machines))
		}
	}
	if others := s.Used.State.Deployment(""); others != nil {
		t.add(yellow, "-", "-", "-", strconv.Itoa(len(others.Machines)))
		var lines []string
		for _, m := range others.Machines {
			lines = append(lines, "Node "+m.Node+": its deployment is not known")
		}
		for _, line := range folded(lines, machinesShown) {
			t.addFree(yellow, "  "+line)
		}
	}
	p.table(t)
}
