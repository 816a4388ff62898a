package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/pkg/inspect"
)

var errNoIdentity = errors.New("the Seed or the cluster has none")

// verify checks which seed the cluster is. The cluster identity decides, since seeds of two landscapes can have
// the same name. If that cannot be read, the Cluster resources are the evidence: each has a copy of its Seed.
func (s *Seed) verify(ctx context.Context, garden *Client) error {
	identity, identityErr := seedIdentity(ctx, garden, s.name)
	if identityErr == nil {
		identityErr = s.compareIdentity(ctx, identity)
	}
	if !errors.Is(identityErr, errNoIdentity) && !IsPermissionDenied(identityErr) {
		return identityErr
	}
	s.identity = identity
	// The limit is 2 because the first can be the Cluster of a self-hosted shoot, which names no seed.
	// One that cannot be decoded is no evidence.
	sample, _, err := ListEach(ctx, s.Client, Clusters, Query{Limit: 2}, ParseClusterSeed)
	if errors.Is(err, ErrNotServed) {
		return s.wrongSeed("it does not serve " + Clusters.String())
	}
	if err != nil && !IsPermissionDenied(err) {
		return err
	}
	for _, cluster := range sample {
		s.otherSeed = cmp.Or(s.otherSeed, s.otherSeedOf(cluster))
	}
	// Another seed's Cluster does not prove a wrong seed: it may be left over from an earlier name of the right one.
	if s.otherSeed != "" || !slices.ContainsFunc(sample, namesSeed) {
		s.Unverified = &UnverifiedSeedError{Seed: s.name, Origin: s.origin, OtherSeed: s.otherSeed, Cause: identityErr}
	}
	return nil
}

func seedIdentity(ctx context.Context, garden *Client, name string) (string, error) {
	seed, err := Read(ctx, garden, Seeds.Named("", name), apijson.Parse[gardencorev1beta1.Seed])
	if err != nil {
		return "", err
	}
	if seed == nil || ptr.Deref(seed.Status.ClusterIdentity, "") == "" {
		return "", errNoIdentity
	}
	return *seed.Status.ClusterIdentity, nil
}

// ReadIdentity returns what a cluster's ConfigMap cluster-identity holds, or "" if it has none.
func ReadIdentity(ctx context.Context, cluster *Client) (string, error) {
	identity, err := Read(ctx, cluster, ConfigMaps.Named(metav1.NamespaceSystem, v1beta1constants.ClusterIdentity), ParseIdentity)
	return ptr.Deref(identity, ""), err
}

// compareIdentity compares the cluster's identity with the Seed's.
func (s *Seed) compareIdentity(ctx context.Context, want string) error {
	switch identity, err := ReadIdentity(ctx, s.Client); {
	case err != nil:
		return err
	case identity == "":
		return errNoIdentity
	case identity != want:
		return s.wrongSeed(fmt.Sprintf("its cluster identity is %q, not %q", identity, want))
	default:
		return nil
	}
}

func namesSeed(cluster *inspect.Cluster) bool { return cluster != nil && cluster.Seed != nil }

// otherSeedOf describes the seed that a Cluster belongs to. It returns "" if that is this seed, or is not known.
func (s *Seed) otherSeedOf(cluster *inspect.Cluster) string {
	if !namesSeed(cluster) || s.name == "" {
		return ""
	}
	if cluster.Seed.Name != s.name {
		return cluster.Seed.Name
	}
	if identity := ptr.Deref(cluster.Seed.Status.ClusterIdentity, ""); identity != "" && s.identity != "" && identity != s.identity {
		return fmt.Sprintf("%s with cluster identity %q, not %q", s.name, identity, s.identity)
	}
	return ""
}

// CheckCluster fails if a Cluster that was read from this seed belongs to another seed. cluster may be nil.
func (s *Seed) CheckCluster(cluster *inspect.Cluster) error {
	if other := s.otherSeedOf(cluster); other != "" {
		return s.wrongSeed(fmt.Sprintf("its Cluster %s belongs to seed %s", cluster.Name, other))
	}
	return nil
}

// CheckHosts fails unless what this seed holds can be taken as the shoot's. cluster is the shoot's
// Cluster in this seed, or nil.
func (s *Seed) CheckHosts(shoot *inspect.Snapshot, cluster *inspect.Cluster) error {
	switch {
	case shoot.SelfHosted() && cluster != nil && cluster.Shoot != nil && cluster.Shoot.Name != shoot.Name:
		// Every self-hosted shoot has its objects in kube-system.
		return fmt.Errorf("%s is not shoot %s: its Cluster belongs to shoot %s", s.origin, shoot.Name, cluster.Shoot.Name)
	case namesSeed(cluster):
		return s.CheckCluster(cluster)
	case cluster == nil && mustHaveCluster(shoot):
		return fmt.Errorf("%s has no Cluster %s: check that %s is that seed", s.Name, shoot.ControlPlaneNamespace, s.origin)
	case s.named && s.otherSeed == "" && !shoot.IsMovingObjects():
		// The right seed may have no objects of the shoot at this stage either, so the name that the user gave is accepted.
		return nil
	default:
		return s.Unverified
	}
}

// mustHaveCluster is false during a migration, and before a new shoot's first reconcile has begun.
func mustHaveCluster(s *inspect.Snapshot) bool {
	op := s.LastOperation()
	creating := op.Type == "" || (op.Type == gardencorev1beta1.LastOperationTypeCreate &&
		op.State != gardencorev1beta1.LastOperationStateSucceeded)
	return !s.Stage().UnderWay() && !s.Saved() && !creating && !s.SelfHosted() && s.Shoot.DeletionTimestamp == nil
}

func (s *Seed) wrongSeed(evidence string) error {
	return &WrongSeedError{Seed: s.name, Origin: s.origin, Evidence: evidence}
}

// ParseClusterSeed reads the names in a Cluster, its Seed's identity and version, and the mode of kube-proxy that
// gardenlet has applied. The garden has the rest, and newer.
func ParseClusterSeed(data []byte) (*inspect.Cluster, error) {
	type metadata struct {
		Name string `json:"name"`
	}
	var object struct {
		Metadata metadata `json:"metadata"`
		Spec     struct {
			Shoot struct {
				Metadata metadata `json:"metadata"`
				Spec     struct {
					Kubernetes struct {
						KubeProxy *gardencorev1beta1.KubeProxyConfig `json:"kubeProxy"`
					} `json:"kubernetes"`
				} `json:"spec"`
			} `json:"shoot"`
			Seed struct {
				Metadata metadata `json:"metadata"`
				Status   struct {
					Gardener        gardencorev1beta1.Gardener `json:"gardener"`
					ClusterIdentity *string                    `json:"clusterIdentity"`
				} `json:"status"`
			} `json:"seed"`
		} `json:"spec"`
	}
	if err := apijson.Unmarshal(data, &object); err != nil {
		return nil, err
	}
	cluster := &inspect.Cluster{Name: object.Metadata.Name}
	if name := object.Spec.Shoot.Metadata.Name; name != "" {
		cluster.Shoot = &gardencorev1beta1.Shoot{ObjectMeta: metav1.ObjectMeta{Name: name}}
		cluster.Shoot.Spec.Kubernetes.KubeProxy = object.Spec.Shoot.Spec.Kubernetes.KubeProxy
	}
	if seed := object.Spec.Seed; seed.Metadata.Name != "" {
		cluster.Seed = &gardencorev1beta1.Seed{
			ObjectMeta: metav1.ObjectMeta{Name: seed.Metadata.Name},
			Status:     gardencorev1beta1.SeedStatus{Gardener: &seed.Status.Gardener, ClusterIdentity: seed.Status.ClusterIdentity},
		}
	}
	return cluster, nil
}

// ParseIdentity reads the ConfigMap cluster-identity.
func ParseIdentity(data []byte) (*string, error) {
	var configMap struct {
		Data map[string]string `json:"data"`
	}
	err := apijson.Unmarshal(data, &configMap)
	return new(configMap.Data[v1beta1constants.ClusterIdentity]), err
}
