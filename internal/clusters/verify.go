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

// verify checks which seed the cluster is. The cluster identity decides, since seeds of two landscapes can have
// the same name. If that cannot be read, the Cluster resources are the evidence: each names the seed that holds it.
func (s *Seed) verify(ctx context.Context, garden *kube.Client) error {
	identityErr := s.compareIdentity(ctx, garden)
	if !errors.Is(identityErr, errNoIdentity) && !kube.IsPermissionDenied(identityErr) {
		return identityErr
	}
	// The limit is 2 because the first can be the Cluster of a self-hosted shoot, which names no seed.
	sample, err := kube.List(ctx, s.Client, kube.Clusters, kube.Query{Limit: 2}, ParseClusterSeed)
	if apierrors.IsNotFound(err) {
		return s.wrongSeed("it does not serve " + kube.Clusters.String())
	}
	if err != nil && !kube.IsPermissionDenied(err) {
		return err
	}
	unverified := &UnverifiedSeedError{Seed: s.name, Origin: s.origin, Cause: identityErr}
	s.Unverified = unverified
	for _, cluster := range sample {
		if cluster.Seed == nil {
			continue
		}
		// This does not prove a wrong seed: the Cluster may be left over from an earlier name of the right one.
		if cluster.Seed.Name != s.name {
			unverified.OtherSeed = cluster.Seed.Name
			s.Unverified = unverified
			s.named = false
			return nil
		}
		s.Unverified = nil
	}
	return nil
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
	if configMap == nil || configMap.Data[v1beta1constants.ClusterIdentity] == "" {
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
		// The right seed has no objects of the shoot at this stage either, so the name that the user gave is accepted.
		return nil
	default:
		return s.Unverified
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
