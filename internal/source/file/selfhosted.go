package file

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Every self-hosted shoot keeps its objects in kube-system, so that namespace does not identify a shoot.

func (x *shootIndex) selfHosted() []*shoot {
	return filter(x.all, func(s *shoot) bool { return s.ControlPlaneNamespace == metav1.NamespaceSystem })
}

// findSelfHosted finds a shoot by its name alone, which is all that its Worker has.
func (x *shootIndex) findSelfHosted(namespace, name string) *shoot {
	for _, s := range x.byName[name] {
		mayBeSelfHosted := s.ControlPlaneNamespace == metav1.NamespaceSystem || (s.ControlPlaneNamespace == "" && s.Shoot == nil)
		if mayBeSelfHosted && (namespace == "" || s.Namespace == "") {
			return s
		}
	}
	return nil
}

// unnamedSelfHosted returns the shoot for objects in kube-system whose owner is not in the input.
func (x *shootIndex) unnamedSelfHosted() *shoot {
	return x.findOrAdd("", metav1.NamespaceSystem, metav1.NamespaceSystem)
}

// ownerOfDeployment returns the one shoot whose Worker, technical ID or decoded state names the deployment, or nil.
func ownerOfDeployment(shoots []*shoot, deployment string) *shoot {
	// A single shoot owns every deployment, unless the name may begin with another shoot's technical ID.
	if len(shoots) == 1 && (shoots[0].Shoot == nil || shoots[0].Worker != nil || !strings.HasPrefix(deployment, "shoot--")) {
		return shoots[0]
	}
	owners := filter(shoots, func(s *shoot) bool { return namesDeployment(s.Snapshot, deployment) })
	// A provider may give two shoots' deployments the same name. The dump then is of the shoot whose Worker it has.
	if len(owners) > 1 {
		owners = filter(owners, func(s *shoot) bool { return s.Worker != nil })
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

// ownerOfState returns the shoot that a bare state belongs to.
func (x *shootIndex) ownerOfState(c *inspect.Copy) (*shoot, error) {
	if namespace := machineNamespace(c); namespace != metav1.NamespaceSystem {
		return x.findOrAdd("", "", namespace), nil
	}
	shoots := x.selfHosted()
	if err := x.decode(shoots); err != nil {
		return nil, err
	}
	if s := ownerOfDeployment(shoots, c.State.Machines[0].Deployment); s != nil {
		return s, nil
	}
	return x.unnamedSelfHosted(), nil
}

// joinSelfHosted adds the objects in kube-system to their shoots.
func (x *shootIndex) joinSelfHosted() error {
	objects := x.kubeSystem.Objects
	shoots := x.selfHosted()
	if len(shoots) == 0 && (objects != nil || len(x.kubeSystem.Gaps) > 0) {
		shoots = append(shoots, x.unnamedSelfHosted())
	}
	for _, s := range shoots {
		s.Gaps = append(s.Gaps, x.kubeSystem.Gaps...)
	}
	if len(shoots) == 1 {
		shoots[0].Controller = x.kubeSystem.Controller
	}
	if objects == nil {
		return nil
	}
	if err := x.decode(shoots); err != nil {
		return err
	}

	unowned := &inspect.Objects{}
	byDeployment := map[string]*inspect.Objects{}
	objectsOf := func(deployment string) *inspect.Objects {
		if byDeployment[deployment] == nil {
			byDeployment[deployment] = unowned
			if s := ownerOfDeployment(shoots, deployment); s != nil {
				s.Objects = cmp.Or(s.Objects, &inspect.Objects{})
				byDeployment[deployment] = s.Objects
			}
		}
		return byDeployment[deployment]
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
	if count := len(unowned.Deployments) + len(unowned.Sets) + len(unowned.Machines); count > 0 {
		x.warn("ignoring %s in kube-system: cannot tell which self-hosted shoot owns them; pass one shoot's files at a time",
			words.Count(count, "machine object"))
	}
	return nil
}
