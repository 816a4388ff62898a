package dump

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Every self-hosted shoot keeps its objects in kube-system, so that namespace does not say whose they are.

func (j *joiner) selfHosted() []*inspect.Snapshot {
	return slices.DeleteFunc(slices.Clone(j.all), func(s *inspect.Snapshot) bool { return s.ControlPlaneNamespace != metav1.NamespaceSystem })
}

// findSelfHosted finds a shoot by its name alone, which is all that its Worker has.
func (j *joiner) findSelfHosted(namespace, name string) *inspect.Snapshot {
	for _, s := range j.all {
		here := s.ControlPlaneNamespace == metav1.NamespaceSystem || (s.ControlPlaneNamespace == "" && s.Shoot == nil)
		if here && s.Name == name && (namespace == "" || s.Namespace == "") {
			return s
		}
	}
	return nil
}

// ownerOfDeployment returns the one shoot whose Worker, technical ID or stored state names the deployment, or nil.
func ownerOfDeployment(shoots []*inspect.Snapshot, deployment string) *inspect.Snapshot {
	owners := slices.DeleteFunc(slices.Clone(shoots), func(s *inspect.Snapshot) bool { return !namesDeployment(s, deployment) })
	// The only shoot takes what no other could own, unless its name begins with another technical ID.
	if len(shoots) == 1 && (shoots[0].Shoot == nil || shoots[0].Worker != nil || !strings.HasPrefix(deployment, "shoot--")) {
		return shoots[0]
	}
	// Providers may name the deployments of two shoots alike. Then only the one whose Worker was dumped has any here.
	if len(owners) > 1 {
		owners = slices.DeleteFunc(owners, func(s *inspect.Snapshot) bool { return s.Worker == nil })
	}
	if len(owners) != 1 {
		return nil
	}
	return owners[0]
}

func namesDeployment(s *inspect.Snapshot, deployment string) bool {
	if s.Worker != nil && slices.Contains(s.Worker.Wanted, deployment) {
		return true
	}
	if s.Shoot != nil && s.Shoot.Status.TechnicalID != "" {
		for _, pool := range s.Shoot.Spec.Provider.Workers {
			if strings.HasPrefix(deployment+"-", s.Shoot.Status.TechnicalID+"-"+pool.Name+"-") {
				return true
			}
		}
	}
	return slices.ContainsFunc(s.Copies, func(c *inspect.Copy) bool { return c.State.Deployment(deployment) != nil })
}

// ownerOf returns the shoot that a bare state belongs to.
func (j *joiner) ownerOf(c *inspect.Copy) *inspect.Snapshot {
	namespace := namespaceIn(c)
	if namespace == metav1.NamespaceSystem {
		if s := ownerOfDeployment(j.selfHosted(), c.State.Machines[0].Deployment); s != nil {
			return s
		}
		return j.find("", metav1.NamespaceSystem, namespace)
	}
	return j.find("", "", namespace)
}

// joinSelfHosted deals the objects in kube-system out to their shoots, and leaves aside those that nothing places.
func (f *Files) joinSelfHosted(j *joiner) {
	objects, shoots := f.objects[metav1.NamespaceSystem], j.selfHosted()
	if len(shoots) == 0 && objects != nil {
		shoots = append(shoots, j.find("", metav1.NamespaceSystem, metav1.NamespaceSystem))
	}
	if len(shoots) == 1 {
		shoots[0].Controller = f.controllers[metav1.NamespaceSystem]
	}
	if objects == nil {
		return
	}

	aside := &inspect.Objects{}
	objectsOf := func(deployment string) *inspect.Objects {
		s := ownerOfDeployment(shoots, deployment)
		if s == nil {
			return aside
		}
		if s.Objects == nil {
			s.Objects = &inspect.Objects{}
		}
		return s.Objects
	}
	for _, d := range objects.Deployments {
		own := objectsOf(d.Name)
		own.Deployments = append(own.Deployments, d)
	}
	for _, set := range objects.Sets {
		own := objectsOf(set.Labels["name"])
		own.Sets = append(own.Sets, set)
	}
	for _, m := range objects.Machines {
		own := objectsOf(m.Identity().Deployment)
		own.Machines = append(own.Machines, m)
	}
	if count := len(aside.Deployments) + len(aside.Sets) + len(aside.Machines); count > 0 {
		f.note(fmt.Sprintf("nothing says which self-hosted shoot owns %s in kube-system, which are left aside; pass one shoot's files at a time", words.Count(count, "machine object")))
	}
}
