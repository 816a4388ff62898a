package webhook

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	certutil "k8s.io/client-go/util/cert"
	cradmission "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/internal/source/cluster"
	"github.com/machinestate/machinestate/internal/store/safetycopy"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/internal/webhook/certs"
)

// dryRunTimeout is longer than the probe's admission timeout, so that the API server can say what has failed.
const dryRunTimeout = 15 * time.Second

// probeHandler answers the probe of any replica.
func probeHandler() http.Handler {
	const mostBytes = 64 << 10
	return http.MaxBytesHandler(&cradmission.Webhook{
		Handler: cradmission.HandlerFunc(func(context.Context, cradmission.Request) cradmission.Response {
			return cradmission.Allowed("").WithWarnings(probe.Warning)
		}),
		LogConstructor: func(logr.Logger, *cradmission.Request) logr.Logger { return logr.Discard() },
	}, mostBytes)
}

// checkCalled sends the dry run. In the garden it goes to gardener-apiserver, which has a way of its own to the webhook.
func (p *prober) checkCalled(ctx context.Context, namespace string) probe.Check {
	ctx, cancel := context.WithTimeout(ctx, dryRunTimeout)
	defer cancel()
	resource, kind := kube.ConfigMaps, "ConfigMap"
	if p.role == probe.Garden {
		resource, kind = kube.ShootStates, "ShootState"
	}
	object := fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":{"name":%q,"labels":{%q:"true"}}}`,
		resource.GroupVersion, kind, probe.ObjectName, probe.ObjectLabel)
	warnings, err := p.guard.Cluster.DryRunApply(ctx, resource.Named(namespace, probe.ObjectName), object)
	if slices.Contains(warnings, probe.Warning) {
		return probe.Check{Answer: probe.Yes}
	}
	if err == nil {
		return probe.Check{Answer: probe.No, Cause: "the API server has accepted the probe without calling the webhook"}
	}
	// The entry of the probe fails closed, so that the API server tells the cause. The object holds nothing.
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		if _, cause, ok := strings.Cut(status.ErrStatus.Message, fmt.Sprintf("failed calling webhook %q: ", probe.EntryName)); ok {
			return probe.Check{Answer: probe.No, Cause: words.Clip(strings.TrimPrefix(cause, "failed to call webhook: "), 500)}
		}
	}
	return probe.Check{Answer: probe.Unknown, Cause: "the probe could not be sent: " + err.Error()}
}

// checkTrust verifies this replica's certificate as the API server would. The dry run does not show that: another
// replica may answer it, or a connection from before a change.
func checkTrust(configuration *probe.Configuration, certificate *tls.Certificate) probe.Check {
	hook := configuration.Webhook(probe.EntryName)
	if len(hook.ClientConfig.CABundle) == 0 {
		// The API server then uses its own roots, which are not known here.
		return probe.Check{Answer: probe.Yes}
	}
	cas, err := certutil.ParseCertsPEM(hook.ClientConfig.CABundle)
	if err == nil {
		err = (&certs.Identity{Certificate: *certificate, CAs: cas}).Verify(probe.Address(hook).Hostname(), time.Now())
	}
	if err != nil {
		return probe.Check{Answer: probe.No, Cause: "its certificate does not fit the configuration's caBundle and address: " + err.Error()}
	}
	return probe.Check{Answer: probe.Yes}
}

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
