// Package probe is what the webhook and the verb status agree on: what a webhook configuration must hold, and the
// report in which each replica says whether the API server calls it.
//
// The webhook fails open, so only a request shows that it works. A viewer may send none that reaches it. Each
// replica therefore sends a dry run itself, and writes the result into a ConfigMap.
package probe

import (
	"encoding/json"
	"time"
)

const (
	// Interval is the pause between two probes of a replica.
	Interval = 15 * time.Second
	// MaxAge is how long a report counts.
	MaxAge = 3 * Interval
)

// Answer is the result of a check.
type Answer string

// The answers. Off is for a feature that is not turned on.
const (
	Yes     Answer = "yes"
	No      Answer = "no"
	Unknown Answer = "unknown"
	Off     Answer = "off"
)

// Check is an answer, with its cause unless it is Yes or Off.
type Check struct {
	Answer Answer `json:"answer"`
	Cause  string `json:"cause,omitempty"`
}

// Report is what one replica has found. A plugin of another release reads it, so fields are only added.
type Report struct {
	Pod     string `json:"pod"`
	Version string `json:"version"`
	Mode    string `json:"mode"`
	// Time is the API server's.
	Time time.Time `json:"time"`
	// Stopped is true in the last report of a replica that has ended in order.
	Stopped bool `json:"stopped,omitempty"`
	// Revision is that of the configuration before the probe was sent.
	Revision string `json:"revision"`

	// Called says whether the API server reaches the webhook, and would trust this replica.
	Called Check `json:"called"`
	// Peers is No if a replica has lately answered a probe of this one that it cannot reach its cluster.
	Peers Check `json:"peers"`
	// ReadsCluster says whether the replica may read what its verdicts need.
	ReadsCluster Check `json:"readsCluster"`
	// ReadsGarden is for the seed role, and SafetyCopies for the garden role.
	ReadsGarden  Check `json:"readsGarden,omitzero"`
	SafetyCopies Check `json:"safetyCopies,omitzero"`
}

// ParseReport reads a value of the ConfigMap. One that is no report comes back empty, and so is never current.
func ParseReport(value string) Report {
	var r Report
	if json.Unmarshal([]byte(value), &r) != nil {
		return Report{}
	}
	return r
}

// IsCurrent reports whether the replica still runs, as far as the report shows at that time of the API server.
func (r Report) IsCurrent(now time.Time) bool { return !r.Stopped && now.Sub(r.Time).Abs() <= MaxAge }
