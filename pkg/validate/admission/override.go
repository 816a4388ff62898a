package admission

import (
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// MaxOverride is how far ahead an override may expire. A forgotten one should not outlive an incident.
const MaxOverride = 24 * time.Hour

// reasonPlaceholder stands for the reason in the command that a denial prints.
const reasonPlaceholder = "WHY"

// Override is the value of the annotation inspect.AnnotationOverride, as JSON.
type Override struct {
	Rule    string    `json:"rule"`
	Reason  string    `json:"reason"`
	Expires time.Time `json:"expires"`
	// ResourceVersion, if set, limits the override to the one write that replaces that version of the object.
	ResourceVersion string `json:"resourceVersion,omitempty"`
}

// String returns the annotation's value.
func (o Override) String() string {
	value, _ := json.Marshal(o)
	return string(value)
}

// ActiveOverride returns the holder's override if it applies to the next write, or nil.
func ActiveOverride(holder inspect.Meta, now time.Time) *Override {
	var unchecked Override
	if json.Unmarshal([]byte(holder.Override), &unchecked) != nil {
		return nil
	}
	override, _ := parseOverride(holder, unchecked.Rule, now)
	return override
}

// parseOverride returns the holder's override if it applies to the rule now. Its errors complete the sentence "An override is set, but".
func parseOverride(holder inspect.Meta, rule string, now time.Time) (*Override, error) {
	var o Override
	if json.Unmarshal([]byte(holder.Override), &o) != nil {
		return nil, errors.New("it is not JSON with rule, reason and an RFC 3339 time in expires")
	}
	switch {
	case o.Rule != rule:
		return nil, errors.New("it names another rule")
	case strings.TrimSpace(o.Reason) == "":
		return nil, errors.New("it gives no reason")
	case strings.TrimSpace(o.Reason) == reasonPlaceholder:
		return nil, errors.New("its reason is still the placeholder " + reasonPlaceholder)
	case !o.Expires.After(now):
		return nil, errors.New("it has expired, or has no expiry")
	case o.Expires.Sub(now) > MaxOverride:
		return nil, errors.New("it expires more than 24 hours from now")
	case o.ResourceVersion != "" && o.ResourceVersion != holder.ResourceVersion:
		return nil, errors.New("it was for an earlier write")
	}
	o.Reason = words.Clip(o.Reason, 256)
	return &o, nil
}
