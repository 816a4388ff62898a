package kube

import (
	"errors"
	"fmt"
)

// errNotGardenOrSeed is returned by Connect for any other cluster.
var errNotGardenOrSeed = errors.New("the current context is neither a garden nor a seed: choose one with --context, or read files with -f")

// NoAccessError means that no flag, context or ManagedSeed points to a cluster.
type NoAccessError struct {
	Cluster, Reason string
	// Flag is what the user can pass.
	Flag string
}

func (e *NoAccessError) Error() string {
	return fmt.Sprintf("no way to reach %s: %s; pass %s", e.Cluster, e.Reason, e.Flag)
}

// MissingFlag returns Flag, for the packages that must not import this one.
func (e *NoAccessError) MissingFlag() string { return e.Flag }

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

// UnverifiedSeedError means that nothing shows which seed a cluster is. It ends when gardenlet creates the
// shoot's Cluster there.
type UnverifiedSeedError struct {
	// Origin is the context or kubeconfig, and OtherSeed is set if a Cluster there names another seed.
	Seed, Origin, OtherSeed string
	// Cause is why the cluster identity could not be compared.
	Cause error
}

func (e *UnverifiedSeedError) Error() string {
	evidence := "no Cluster there names a seed"
	if e.OtherSeed != "" {
		evidence = "a Cluster there belongs to seed " + e.OtherSeed
	}
	return fmt.Sprintf("cannot verify that %s is seed %s: %s, and its cluster identity is not known (%v)",
		e.Origin, e.Seed, evidence, e.Cause)
}

// IsUnverified reports whether err is an UnverifiedSeedError.
func IsUnverified(err error) bool {
	var unverified *UnverifiedSeedError
	return errors.As(err, &unverified)
}
