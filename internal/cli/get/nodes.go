package get

import (
	"strconv"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/text/words"
)

// printNodeCounts takes the place of the deployments for the Nodes, which know no sets and no replicas.
func printNodeCounts(p *output.Printer, s shownShoot) {
	t := output.NewTable("DEPLOYMENT", "POOL", "ZONE", "NODES")
	for i := range s.Used.State.Deployments {
		if item := deploymentItem(&s.Used.State.Deployments[i]); item.Name != "" {
			t.Add(output.Plain, words.Short(item.Name, s.ControlPlaneNamespace), output.OrDash(item.Pool),
				output.OrDash(item.Zone), strconv.Itoa(item.Machines))
		}
	}
	if others := s.Used.State.Deployment(""); others != nil {
		t.Add(output.Yellow, "-", "-", "-", strconv.Itoa(len(others.Machines)))
		var lines []string
		for _, m := range others.Machines {
			lines = append(lines, "Node "+m.Node+": its deployment is not known")
		}
		for _, line := range output.Folded(lines, machinesShown) {
			t.AddFree(output.Yellow, "  "+line)
		}
	}
	p.Table(t)
}
