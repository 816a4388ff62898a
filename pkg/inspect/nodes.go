package inspect

import (
	"slices"
	"strings"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
)

const (
	labelMachineName     = "node.gardener.cloud/machine-name"
	annotationNotManaged = "node.machine.sapcloud.io/not-managed-by-mcm"
	// annotationFromMachine records what machine-controller-manager has copied from the Node's Machine.
	annotationFromMachine = "node.machine.sapcloud.io/last-applied-anno-labels-taints"
)

// Node is a Node of a shoot's worker pool. It shows that a VM exists.
type Node struct {
	Name string
	// Machine is empty for a Node that joined while machine-controller-manager was stopped.
	Machine    string
	ProviderID string
	Pool, Zone string
	// NotReady is true if the Node reports that it is not ready, or has stopped reporting. Its VM may be gone.
	NotReady bool
	// JoinedAt is its creation, and ReportedAt the kubelet's last report of its status. Either can be zero.
	JoinedAt, ReportedAt time.Time
	// HasStartupTaint is true while Gardener waits for the critical components on the Node.
	HasStartupTaint bool
	// HadMachine is true if machine-controller-manager has applied a Machine to the Node, and MarkedUnmanaged if it has found none.
	HadMachine, MarkedUnmanaged bool
}

// ParseNode reads a Node's JSON. It returns nil for a Node that is being deleted or belongs to no pool.
func ParseNode(data []byte) (*Node, error) {
	var node struct {
		Metadata struct {
			Name              string            `json:"name"`
			Labels            map[string]string `json:"labels"`
			Annotations       map[string]string `json:"annotations"`
			CreationTimestamp metav1.Time       `json:"creationTimestamp"`
			DeletionTimestamp *string           `json:"deletionTimestamp"`
		} `json:"metadata"`
		Spec struct {
			ProviderID string         `json:"providerID"`
			Taints     []corev1.Taint `json:"taints"`
		} `json:"spec"`
		Status struct {
			Conditions []nodeCondition `json:"conditions"`
		} `json:"status"`
	}
	if err := apijson.Unmarshal(data, &node); err != nil {
		return nil, err
	}
	labels := node.Metadata.Labels
	if node.Metadata.DeletionTimestamp != nil || (labels[labelMachineName] == "" && labels[labelPool] == "") {
		return nil, nil
	}
	ready := nodeCondition{Status: corev1.ConditionTrue}
	if i := slices.IndexFunc(node.Status.Conditions, func(c nodeCondition) bool { return c.Type == corev1.NodeReady }); i >= 0 {
		ready = node.Status.Conditions[i]
	}
	return &Node{
		Name: node.Metadata.Name, Machine: labels[labelMachineName], ProviderID: node.Spec.ProviderID,
		Pool: labels[labelPool], Zone: ZoneOf(labels),
		NotReady: ready.Status != corev1.ConditionTrue, JoinedAt: node.Metadata.CreationTimestamp.Time,
		ReportedAt: ready.LastHeartbeatTime.Time,
		HasStartupTaint: slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
			return t.Key == v1beta1constants.TaintNodeCriticalComponentsNotReady && t.Effect == corev1.TaintEffectNoSchedule
		}),
		HadMachine:      labels[labelMachineName] != "" || node.Metadata.Annotations[annotationFromMachine] != "",
		MarkedUnmanaged: node.Metadata.Annotations[annotationNotManaged] != "",
	}, nil
}

type nodeCondition struct {
	Type              corev1.NodeConditionType `json:"type"`
	Status            corev1.ConditionStatus   `json:"status"`
	LastHeartbeatTime metav1.Time              `json:"lastHeartbeatTime"`
}

// identity derives the deployment's name from the Machine's, which is DEPLOYMENT-SETSUFFIX-MACHINESUFFIX.
func (n *Node) identity() Identity {
	id := Identity{Name: n.Machine, Node: n.Name, ProviderID: n.ProviderID}
	if parts := strings.Split(n.Machine, "-"); len(parts) > 2 {
		id.Deployment = strings.Join(parts[:len(parts)-2], "-")
	}
	return id
}

// runsOn reports whether the Node is on the Machine's VM. Some providers format a Node's providerID
// differently from its Machine's, so a matching node name is enough.
func (n *Node) runsOn(m Identity) bool {
	sameVM := m.Node == n.Name || (m.ProviderID != "" && m.ProviderID == n.ProviderID)
	if n.Machine == "" {
		return sameVM
	}
	return n.Machine == m.Name && (sameVM || (m.Node == "" && m.HasVM()))
}

// MayHaveNewerMachine reports whether the Node has no Machine only because it has joined since the seed was read.
func (s *Snapshot) MayHaveNewerMachine(n *Node, readAt time.Time) bool {
	return s.Controller.Running() && s.Objects != nil && !n.JoinedAt.Before(readAt.Truncate(time.Second)) &&
		!slices.ContainsFunc(s.Objects.Machines, func(m *LiveMachine) bool { return n.runsOn(m.Identity()) })
}

// ZoneOf reads the well-known zone label, or else the CSI driver's, which is the only one that most providers set.
func ZoneOf(labels map[string]string) string {
	if zone := labels[corev1.LabelTopologyZone]; zone != "" {
		return zone
	}
	// The smallest key wins, so that the result does not depend on the map's order.
	found := ""
	for key := range labels {
		isZone := strings.HasPrefix(key, "topology.") && strings.HasSuffix(key, "/zone")
		if (isZone || key == corev1.LabelFailureDomainBetaZone) && labels[key] != "" && (found == "" || key < found) {
			found = key
		}
	}
	if found == "" {
		return ""
	}
	return labels[found]
}

// MatchNodes returns, for each Node, the index of the first machine on whose VM it runs, or -1. It looks by
// providerID, then by the Machine's name, and then by the Node's.
func MatchNodes(machines []Identity, nodes []Node) []int {
	byVM, byName := map[string][]int{}, map[string][]int{}
	for i, m := range machines {
		byVM[m.Node] = append(byVM[m.Node], i)
		byVM[m.ProviderID] = append(byVM[m.ProviderID], i)
		byName[m.Name] = append(byName[m.Name], i)
	}
	delete(byVM, "")
	matches := make([]int, len(nodes))
	for i := range nodes {
		node := &nodes[i]
		matches[i] = -1
		for _, candidate := range slices.Concat(byVM[node.ProviderID], byName[node.Machine], byVM[node.Name]) {
			if node.runsOn(machines[candidate]) {
				matches[i] = candidate
				break
			}
		}
	}
	return matches
}
