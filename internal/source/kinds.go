package source

import (
	"cmp"
	"slices"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Kind describes the objects of one kind that belong to a shoot. Clusters and files are read by it.
type Kind struct {
	Name     string
	Resource kube.Resource
	Input    inspect.Input
	Owner    Owner
	// OnlyName, if set, is the name of the one object that matters in a namespace.
	OnlyName string
	// IsOptional lets a verdict do without an input that the user may not read.
	IsOptional bool
	// ForDestination saves the request unless a destination is checked.
	ForDestination bool
	// Parse must not keep its argument.
	Parse func(data []byte) (Part, error)
}

// Part adds a parsed object to a shoot.
type Part func(*inspect.Snapshot)

// Owner says which shoots an object is offered to.
type Owner int

// The owners.
const (
	// SameName is the shoot with the object's namespace and name.
	SameName Owner = iota
	// SameProject is every shoot of the object's namespace.
	SameProject
	// ControlPlane is the shoot whose control plane namespace has the object.
	ControlPlane
)

// Kinds is the table of inputs. A row is all that check and migrate need to read one, from clusters and from files.
// It has the order in which files are joined: an earlier kind tells more about its shoot.
var Kinds = []*Kind{
	{
		Name: "ShootState", Resource: kube.ShootStates, Input: inspect.InputShootState, Owner: SameName,
		Parse: parser(inspect.ParseShootState, func(s *inspect.Snapshot, state *inspect.ShootState) { s.ShootState = state }),
	},
	{
		Name: "Worker", Resource: kube.Workers, Input: inspect.InputWorker, Owner: ControlPlane,
		Parse: parser(inspect.ParseWorker, addWorker),
	},
	machineKind(inspect.KindMachineDeployment), machineKind(inspect.KindMachineSet), machineKind(inspect.KindMachine),
	{
		Name: "Deployment", Resource: kube.Deployments, Input: inspect.InputController, Owner: ControlPlane,
		OnlyName: v1beta1constants.DeploymentNameMachineControllerManager,
		Parse:    parser(ParseController, func(s *inspect.Snapshot, c *inspect.Controller) { s.Controller = c }),
	},
	{
		Name: "Bastion", Resource: kube.Resource{GroupVersion: "operations.gardener.cloud/v1alpha1", Plural: "bastions", PageSize: 500},
		Input: inspect.InputBastions, Owner: SameProject, IsOptional: true, ForDestination: true,
		Parse: parser(apijson.Parse[bastion], addBastion),
	},
}

// StatefulKinds lists the extensions in a control plane namespace whose state gardenlet saves.
func StatefulKinds() []string {
	return []string{
		extensionsv1alpha1.ContainerRuntimeResource, extensionsv1alpha1.ControlPlaneResource, extensionsv1alpha1.DNSRecordResource,
		extensionsv1alpha1.ExtensionResource, extensionsv1alpha1.InfrastructureResource, extensionsv1alpha1.NetworkResource,
		extensionsv1alpha1.OperatingSystemConfigResource, extensionsv1alpha1.SelfHostedShootExposureResource,
		extensionsv1alpha1.WorkerResource,
	}
}

// KindsOf returns the kinds that make up an input.
func KindsOf(input inspect.Input) []*Kind {
	return slices.DeleteFunc(slices.Clone(Kinds), func(kind *Kind) bool { return kind.Input != input })
}

func parser[T any](parse func([]byte) (*T, error), add func(*inspect.Snapshot, *T)) func([]byte) (Part, error) {
	return func(data []byte) (Part, error) {
		object, err := parse(data)
		return func(s *inspect.Snapshot) { add(s, object) }, err
	}
}

func machineKind(name string) *Kind {
	parse := func(data []byte) (*inspect.Objects, error) {
		one := &inspect.Objects{}
		return one, one.Add(name, data)
	}
	return &Kind{
		Name: name, Resource: kube.MachineResource(name), Input: inspect.InputObjects, Owner: ControlPlane,
		Parse: parser(parse, addObjects),
	}
}

func addObjects(s *inspect.Snapshot, more *inspect.Objects) {
	s.Objects = cmp.Or(s.Objects, &inspect.Objects{})
	s.Objects.Deployments = append(s.Objects.Deployments, more.Deployments...)
	s.Objects.Sets = append(s.Objects.Sets, more.Sets...)
	s.Objects.Machines = append(s.Objects.Machines, more.Machines...)
}

// addWorker takes only the Worker that gardenlet saves, if the Shoot tells its name.
func addWorker(s *inspect.Snapshot, w *inspect.Worker) {
	if w.Name == s.Name || (s.Shoot == nil && s.Worker == nil) {
		s.Worker = w
	}
}

// bastion is the part of a Bastion that ties it to a shoot.
type bastion struct {
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		ShootRef struct {
			Name string `json:"name"`
		} `json:"shootRef"`
	} `json:"spec"`
}

func addBastion(s *inspect.Snapshot, b *bastion) {
	if b.Spec.ShootRef.Name == s.Name {
		s.Bastions = append(s.Bastions, b.Metadata.Name)
	}
}
