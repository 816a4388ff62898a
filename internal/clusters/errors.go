package clusters

import (
	"errors"
	"fmt"

	"github.com/machinestate/machinestate/internal/kube"
)

// ErrNotGardenOrSeed is returned by Connect for any other cluster.
var ErrNotGardenOrSeed = errors.New("the current context is neither a garden nor a seed: choose one with --context, or read files with -f")

// NoAccessError means that no flag, context or ManagedSeed points to a cluster.
type NoAccessError struct {
	Cluster, Reason string
	// Flag is what the user can pass.
	Flag string
}

func (e *NoAccessError) Error() string {
	return fmt.Sprintf("no way to reach %s: %s; pass %s", e.Cluster, e.Reason, e.Flag)
}

// IsNoAccess reports whether err is a NoAccessError.
func IsNoAccess(err error) bool {
	var noAccess *NoAccessError
	return errors.As(err, &noAccess)
}

// WrongSeedError means that a context or kubeconfig points to another cluster than the seed.
type WrongSeedError struct {
	// Origin is the context or kubeconfig.
	Seed, Origin, Evidence string
}

func (e *WrongSeedError) Error() string {
	return fmt.Sprintf("%s is not seed %s: %s; pass --seed-context %s=CONTEXT", e.Origin, e.Seed, e.Evidence, e.Seed)
}

// UnverifiedSeedError means that nothing shows which seed a cluster is. It ends when gardenlet creates a Cluster there.
type UnverifiedSeedError struct {
	// Origin is the context or kubeconfig, and Cause is why the cluster identity could not be compared.
	Seed, Origin string
	Cause        error
}

func (e *UnverifiedSeedError) Error() string {
	return fmt.Sprintf("cannot verify that %s is seed %s: it has no Cluster of this shoot, and its cluster identity is not known (%v); "+
		"check the context, or try again in a moment", e.Origin, e.Seed, e.Cause)
}

// IsPermanent reports whether waiting will not help.
func IsPermanent(err error) bool {
	var unverified *UnverifiedSeedError
	return !errors.As(err, &unverified) && kube.IsPermanent(err)
}
