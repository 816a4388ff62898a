package status

import (
	"time"

	"github.com/machinestate/machinestate/internal/probe"
)

// Row is what is known about the garden or one seed. docs/schemas/status.schema.json describes its fields.
type Row struct {
	// Name is the seed's, or "garden".
	Name             string       `json:"name"`
	Role             probe.Role   `json:"role"`
	Guarded          probe.Answer `json:"guarded"`
	Reachable        bool         `json:"reachable"`
	GardenletVersion string       `json:"gardenletVersion,omitempty"`
	Webhook          Webhook      `json:"webhook"`
	// Permissions of a seed are yes only if the garden allows its part too.
	Permissions map[Task]probe.Answer `json:"permissions"`
	Gaps        []Gap                 `json:"gaps"`
}

// Webhook is what is known about a cluster's webhook.
type Webhook struct {
	Installed probe.Answer `json:"installed"`
	// Configuration is the name of its webhook configuration.
	Configuration string       `json:"configuration,omitempty"`
	Called        probe.Answer `json:"called"`
	// Modes and Versions have several values during a rollout.
	Modes    []string `json:"modes"`
	Versions []string `json:"versions"`
	// Replicas counts those that report, and ProbedAt is the time of the oldest report.
	Replicas int       `json:"replicas"`
	ProbedAt time.Time `json:"probedAt,omitzero"`
	// Gate and ReadsGarden are for a seed, and SafetyCopies for the garden.
	Gate         probe.Answer `json:"gate,omitempty"`
	ReadsGarden  probe.Answer `json:"readsGarden,omitempty"`
	SafetyCopies probe.Answer `json:"safetyCopies,omitempty"`
}

func newRow(name string, role probe.Role) *Row {
	return &Row{Name: name, Role: role, Permissions: map[Task]probe.Answer{}, Gaps: []Gap{}, Webhook: uniformWebhook(role, probe.Unknown)}
}

func (r *Row) add(effect Effect, message, remedy string) {
	r.Gaps = append(r.Gaps, Gap{Effect: effect, Message: message, Remedy: remedy})
}

// uniformWebhook has the same answer to every question about the role.
func uniformWebhook(role probe.Role, answer probe.Answer) Webhook {
	w := Webhook{Installed: answer, Called: answer, Modes: []string{}, Versions: []string{}}
	if role == probe.Garden {
		w.SafetyCopies = answer
	} else {
		w.Gate, w.ReadsGarden = answer, answer
	}
	return w
}
