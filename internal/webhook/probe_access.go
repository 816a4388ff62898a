package webhook

import (
	"context"
	"slices"
	"strings"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/internal/source/cluster"
	"github.com/machinestate/machinestate/internal/store/safetycopy"
	"github.com/machinestate/machinestate/internal/text/words"
)

// checkAccess fills in what the replica may read and write. A review whose read is forbidden is allowed unchecked.
func (p *prober) checkAccess(ctx context.Context, r *probe.Report) {
	guard, off := p.guard, probe.Check{Answer: probe.Off}
	if p.role == probe.Garden {
		r.ReadsCluster, r.SafetyCopies = checkPermissions(ctx, guard.Cluster, gardenReads), off
		if guard.SafetyCopies != nil {
			r.SafetyCopies = checkPermissions(ctx, guard.Cluster, safetyCopyWrites)
		}
		return
	}
	r.ReadsCluster, r.ReadsGarden = checkPermissions(ctx, guard.Cluster, seedReads), off
	if guard.Garden != nil {
		r.ReadsGarden = p.checkGarden(ctx)
	}
}

var (
	gardenReads = slices.Concat(
		kube.Seeds.Named("", "").Permissions("get"),
		kube.Shoots.Named("", "").Permissions("get"),
		kube.ShootStates.Named("", "").Permissions("get"),
	)
	safetyCopyWrites = kube.Secrets.Named(safetycopy.Namespace, "").Permissions("list", "create", "patch", "delete")
	seedReads        = slices.Concat(
		kube.Clusters.Named("", "").Permissions("get"),
		kube.Workers.Named("", "").Permissions("list"),
		kube.MachineDeployments.Named("", "").Permissions("list"),
		kube.MachineSets.Named("", "").Permissions("list"),
		kube.Machines.Named("", "").Permissions("list"),
		kube.Deployments.Named("", v1beta1constants.DeploymentNameMachineControllerManager).Permissions("get"),
	)
)

func checkPermissions(ctx context.Context, c *kube.Client, permissions []kube.Permission) probe.Check {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	switch lacking, err := c.Lacks(ctx, permissions); {
	case err != nil:
		return probe.Check{Answer: probe.Unknown, Cause: err.Error()}
	case len(lacking) > 0:
		return probe.Check{Answer: probe.No, Cause: "it may not " + strings.Join(words.Map(lacking, kube.Permission.String), ", ")}
	default:
		return probe.Check{Answer: probe.Yes}
	}
}

// checkGarden asks about one of the seed's shoots, because Gardener lets an extension get only their ShootStates.
func (p *prober) checkGarden(ctx context.Context) probe.Check {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	state, err := p.someShootState(ctx)
	if err != nil {
		return probe.Check{Answer: probe.Unknown, Cause: err.Error()}
	}
	switch allowed, err := p.guard.Garden.May(ctx, kube.Permission{Verb: "get", Ref: state}); {
	case err != nil:
		return probe.Check{Answer: probe.No, Cause: err.Error()}
	case allowed:
		return probe.Check{Answer: probe.Yes}
	case state.Name == "":
		return probe.Check{Answer: probe.Unknown, Cause: "the garden accepts its credentials, and the seed has no shoot to try them on"}
	default:
		return probe.Check{Answer: probe.No, Cause: "it may not get shootstates"}
	}
}

// someShootState refers to the ShootState of a shoot on this seed, or to all ShootStates if there is none.
func (p *prober) someShootState(ctx context.Context) (kube.Ref, error) {
	all, seed := kube.ShootStates.Named("", ""), p.guard.Cluster
	namespaces, err := kube.List(ctx, seed, kube.Workers, kube.Query{Limit: 1, MetadataOnly: true}, func(data []byte) (*string, error) {
		return new(apijson.KeyOf(data).Namespace), nil
	})
	if len(namespaces) == 0 {
		return all, err
	}
	c, err := cluster.ControlPlane{Seed: seed, Namespace: *namespaces[0]}.Cluster(ctx)
	if c == nil || c.Shoot == nil {
		return all, err
	}
	return kube.ShootStates.Named(c.Shoot.Namespace, c.Shoot.Name), nil
}
