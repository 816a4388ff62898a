package status

import (
	"context"
	"fmt"
	"slices"
	"sync"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/internal/store/safetycopy"
	"github.com/machinestate/machinestate/internal/text/words"
)

// Task is something that a user may do with the plugin.
type Task string

// The tasks. The last two are only asked of the garden.
const (
	Check            Task = "check"
	Migrate          Task = "migrate"
	Repair           Task = "repair"
	ReadNodes        Task = "readNodes"
	ReadSafetyCopies Task = "readSafetyCopies"
)

// Tasks has them in order. Check comes first, because Migrate and Repair build on it.
var Tasks = []Task{Check, Migrate, Repair, ReadNodes, ReadSafetyCopies}

// task has the permissions without which a Task fails.
type task struct {
	name Task
	// cluster is asked for the permissions.
	cluster *kube.Client
	needs   []kube.Permission
	// instead, if set, does as well as needs.
	instead []kube.Permission
}

var taskTexts = map[Task]struct{ what, remedy string }{
	Check:   {"check", "Bind the role machinestate-reader of deploy/rbac."},
	Migrate: {"migrate", "Bind the role machinestate-migrator of deploy/rbac."},
	Repair:  {"repair", "Bind the role machinestate-repairer of deploy/rbac."},
	ReadNodes: {
		"read the Nodes", "Bind the role machinestate-node-reader of deploy/rbac in the projects, and ask about one with -n.",
	},
	ReadSafetyCopies: {"read safety copies", "Bind the chart's Role machinestate-webhook-garden-reader in " + safetycopy.Namespace + "."},
}

func gardenTasks(garden *kube.Client, namespace string) []task {
	shoots, states := kube.Shoots.Named(namespace, ""), kube.ShootStates.Named(namespace, "")
	binding := shoots.Sub("binding")
	return []task{
		{name: Check, cluster: garden, needs: slices.Concat(
			shoots.Permissions("get", "list"), states.Permissions("get", "list"), kube.Seeds.Named("", "").Permissions("get", "list"))},
		{name: Migrate, cluster: garden, needs: binding.Permissions("patch"), instead: binding.Permissions("update")},
		{name: Repair, cluster: garden, needs: states.Permissions("patch")},
		{name: ReadNodes, cluster: garden, needs: shoots.Sub("viewerkubeconfig").Permissions("create")},
		{name: ReadSafetyCopies, cluster: garden, needs: kube.Secrets.Named(safetycopy.Namespace, "").Permissions("get", "list")},
	}
}

func seedTasks(seed *kube.Seed, garden *kube.Client) []task {
	workers := kube.Workers.Named("", "")
	controller := kube.Deployments.Named("", v1beta1constants.DeploymentNameMachineControllerManager)
	check := task{name: Check, cluster: seed.Client, needs: slices.Concat(
		kube.Clusters.Named("", "").Permissions("get", "list"), workers.Permissions("list"), controller.Permissions("get", "list"))}
	repair := task{name: Repair, cluster: seed.Client, needs: slices.Concat(workers.Permissions("create", "patch"),
		workers.Sub("status").Permissions("patch"), controller.Permissions("patch"), controller.Sub("scale").Permissions("patch"))}
	for _, resource := range []kube.Resource{kube.MachineDeployments, kube.MachineSets, kube.Machines} {
		check.needs = append(check.needs, resource.Named("", "").Permissions("list")...)
		repair.needs = append(repair.needs, resource.Named("", "").Permissions("create", "patch", "delete")...)
	}
	if shoot := seed.ManagedShoot; shoot != nil {
		// repair does not use the viewer's kubeconfig.
		repair.cluster, repair.needs = garden, kube.Shoots.Named(shoot.Namespace, shoot.Name).Sub("adminkubeconfig").Permissions("create")
	}
	return []task{check, {name: Migrate, cluster: seed.Client}, repair}
}

func (t task) lacks(ctx context.Context) ([]kube.Permission, error) {
	lacking, err := t.cluster.Lacks(ctx, t.needs)
	if len(lacking) > 0 && t.instead != nil {
		if others, err := t.cluster.Lacks(ctx, t.instead); len(others) == 0 {
			return nil, err
		}
	}
	return lacking, err
}

func askPermissions(ctx context.Context, tasks []task) (answers map[Task]probe.Answer, gaps []Gap) {
	lacking, errs := make([][]kube.Permission, len(tasks)), make([]error, len(tasks))
	var group sync.WaitGroup
	for i, t := range tasks {
		group.Go(func() { lacking[i], errs[i] = t.lacks(ctx) })
	}
	group.Wait()

	answers = map[Task]probe.Answer{}
	for i, t := range tasks {
		text := taskTexts[t.name]
		switch {
		case errs[i] != nil:
			answers[t.name] = probe.Unknown
			gap := unread(errs[i])
			if gap.Effect = Permission; !slices.Contains(gaps, gap) {
				gaps = append(gaps, gap)
			}
		case len(lacking[i]) > 0:
			answers[t.name] = probe.No
			gaps = append(gaps, Gap{
				Effect: Permission, Remedy: text.remedy,
				Message: fmt.Sprintf("To %s, you need to %s.", text.what, words.List(words.Map(lacking[i], kube.Permission.String), 3)),
			})
		default:
			answers[t.name] = probe.Yes
		}
		if t.name == Migrate || t.name == Repair {
			answers[t.name] = both(answers[t.name], answers[Check])
		}
	}
	return answers, gaps
}

// limitByGarden takes from a seed's row what the user may not do in the garden, since each task needs both.
func limitByGarden(seed, garden *Row) {
	for name, answer := range seed.Permissions {
		seed.Permissions[name] = both(answer, garden.Permissions[name])
	}
}

func both(a, b probe.Answer) probe.Answer {
	switch {
	case a == probe.No || b == probe.No:
		return probe.No
	case a == probe.Yes && b == probe.Yes:
		return probe.Yes
	default:
		return probe.Unknown
	}
}
