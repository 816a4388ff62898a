package file

import (
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// input is the parsed objects of all files, before they are joined by shoot.
type input struct {
	shoots map[source.Key]*gardencorev1beta1.Shoot
	// parts has the objects of source.Kinds.
	parts        map[*source.Kind][]part
	seeds        map[string]*gardencorev1beta1.Seed
	managedSeeds map[string]*kube.ManagedSeed
	profiles     map[source.Key]*source.CloudProfile

	// clusters are by clusterKey.
	clusters map[source.Key]*inspect.Cluster
	// nodes are by file, and so are identities, the contents of the ConfigMaps cluster-identity.
	nodes      map[string][]inspect.Node
	identities map[string][]string

	exports    []*ExportFile
	bareStates []bareState
	dumped     []dumpedShoot
	undecoded  []undecodedObject

	budget decodeBudget
}

// bareState is machine state without an object around it.
type bareState struct {
	copy *inspect.Copy
	path string
}

func newInput() *input {
	return &input{
		shoots:       map[source.Key]*gardencorev1beta1.Shoot{},
		seeds:        map[string]*gardencorev1beta1.Seed{},
		managedSeeds: map[string]*kube.ManagedSeed{},
		profiles:     map[source.Key]*source.CloudProfile{},
		clusters:     map[source.Key]*inspect.Cluster{},
		parts:        map[*source.Kind][]part{},
		nodes:        map[string][]inspect.Node{},
		identities:   map[string][]string{},
	}
}

func (in *input) hasShoot() bool {
	return in.hasObjects() || len(in.exports)+len(in.bareStates)+len(in.dumped) > 0
}

// hasObjects reports whether there is an object of a shoot as kubectl prints it.
func (in *input) hasObjects() bool {
	for kind := range in.parts {
		if showsShoot(kind) {
			return true
		}
	}
	return len(in.shoots)+len(in.clusters)+len(in.undecoded) > 0
}
