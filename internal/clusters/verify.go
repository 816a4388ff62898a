package clusters

import (
	"context"
	"errors"
	"fmt"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var errNoIdentity = errors.New("the Seed or the cluster has none")

// verify checks which seed the cluster is. Any Cluster resource names the seed that holds it. A seed
// without one, or with a leftover from an earlier name, is recognised by its cluster identity.
func (s *Seed) verify(ctx context.Context, garden *kube.Client) error {
	// One of two has a seed: only a self-hosted shoot's Cluster has none.
	sample, err := kube.List(ctx, s.Client, kube.Clusters, kube.Query{Limit: 2}, ParseClusterSeed)
	if apierrors.IsNotFound(err) {
		return s.wrongSeed("it does not serve " + kube.Clusters.String())
	}
	if err != nil && !kube.IsPermissionDenied(err) {
		return err
	}
	var mismatch error
	for _, cluster := range sample {
		if cluster.Seed == nil {
			continue
		}
		if mismatch = s.CheckCluster(cluster); mismatch == nil {
			return nil
		}
	}

	err = s.compareIdentity(ctx, garden)
	switch {
	case err == nil:
		return nil
	case mismatch != nil:
		return mismatch
	case errors.Is(err, errNoIdentity) || kube.IsPermissionDenied(err):
		s.unverified = &UnverifiedSeedError{Seed: s.name, Origin: s.origin, Cause: err}
		return nil
	default:
		return err
	}
}

// compareIdentity compares the ConfigMap kube-system/cluster-identity with the Seed's status.
func (s *Seed) compareIdentity(ctx context.Context, garden *kube.Client) error {
	seed, err := kube.Read(ctx, garden, kube.Seeds.Named("", s.name), apijson.Parse[gardencorev1beta1.Seed])
	if err != nil {
		return err
	}
	if seed == nil || ptr.Deref(seed.Status.ClusterIdentity, "") == "" {
		return errNoIdentity
	}
	configMap, err := kube.Read(ctx, s.Client, kube.ConfigMaps.Named(metav1.NamespaceSystem, v1beta1constants.ClusterIdentity), apijson.Parse[corev1.ConfigMap])
	if err != nil {
		return err
	}
	if configMap == nil {
		return errNoIdentity
	}
	if identity := configMap.Data[v1beta1constants.ClusterIdentity]; identity != *seed.Status.ClusterIdentity {
		return s.wrongSeed(fmt.Sprintf("its cluster identity is %q, not %q", identity, *seed.Status.ClusterIdentity))
	}
	return nil
}

// CheckCluster fails if a Cluster that was read from this seed names another seed. cluster may be nil.
func (s *Seed) CheckCluster(cluster *inspect.Cluster) error {
	if cluster == nil || cluster.Seed == nil || s.name == "" || cluster.Seed.Name == s.name {
		return nil
	}
	return s.wrongSeed(fmt.Sprintf("its Cluster %s belongs to seed %s", cluster.Name, cluster.Seed.Name))
}

// CheckHosts fails unless what this seed holds can be taken as the shoot's. cluster is the shoot's
// Cluster in this seed, or nil.
func (s *Seed) CheckHosts(shoot *inspect.Snapshot, cluster *inspect.Cluster) error {
	stage := shoot.Stage()
	switch {
	case cluster != nil:
		return s.CheckCluster(cluster)
	case mustHaveCluster(shoot):
		return fmt.Errorf("%s has no Cluster %s: check that %s is that seed", s.Name, shoot.ControlPlaneNamespace, s.origin)
	case s.named && stage != inspect.StageMigrating && stage != inspect.StageRestoring:
		// The right seed has nothing of the shoot yet either, so the user's word is enough.
		return nil
	default:
		return s.unverified
	}
}

// mustHaveCluster is false during a migration, and before a new shoot's first reconcile has begun.
func mustHaveCluster(s *inspect.Snapshot) bool {
	op := s.LastOperation()
	creating := op.Type == "" || (op.Type == gardencorev1beta1.LastOperationTypeCreate && op.State != gardencorev1beta1.LastOperationStateSucceeded)
	return !s.Stage().UnderWay() && !s.Saved() && !creating && !s.SelfHosted() && s.Shoot.DeletionTimestamp == nil
}

func (s *Seed) wrongSeed(evidence string) error {
	return &WrongSeedError{Seed: s.name, Origin: s.origin, Evidence: evidence}
}

// ParseClusterSeed reads a Cluster's name, and its Seed's name and version. The garden has the rest, and newer.
func ParseClusterSeed(data []byte) (*inspect.Cluster, error) {
	type metadata struct {
		Name string `json:"name"`
	}
	var object struct {
		Metadata metadata `json:"metadata"`
		Spec     struct {
			Seed struct {
				Metadata metadata `json:"metadata"`
				Status   struct {
					Gardener gardencorev1beta1.Gardener `json:"gardener"`
				} `json:"status"`
			} `json:"seed"`
		} `json:"spec"`
	}
	if err := apijson.Unmarshal(data, &object); err != nil {
		return nil, err
	}
	cluster := &inspect.Cluster{Name: object.Metadata.Name}
	if seed := object.Spec.Seed; seed.Metadata.Name != "" {
		cluster.Seed = &gardencorev1beta1.Seed{
			ObjectMeta: metav1.ObjectMeta{Name: seed.Metadata.Name},
			Status:     gardencorev1beta1.SeedStatus{Gardener: &seed.Status.Gardener},
		}
	}
	return cluster, nil
}
