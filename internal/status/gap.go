package status

import (
	"context"
	"errors"
	"unicode"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/probe"
	"github.com/machinestate/machinestate/internal/source"
)

// Effect says what a gap means for the cluster.
type Effect string

// The effects.
const (
	// Unguarded means that the cluster is known not to be guarded, and Unknown that this cannot be told.
	Unguarded Effect = "unguarded"
	Unknown   Effect = "unknown"
	// Weakened is for a guard that lacks a part, and Permission for something that the user may not do.
	Weakened   Effect = "weakened"
	Permission Effect = "permission"
)

// Gap is something that is missing, with the next step.
type Gap struct {
	Effect  Effect `json:"effect"`
	Message string `json:"message"`
	Remedy  string `json:"remedy"`
	Command string `json:"command,omitempty"`
	// IsTemporary says that asking again soon may settle it.
	IsTemporary bool `json:"-"`
}

// guardedWith returns whether a cluster with these gaps is guarded. A known hole outranks an unknown.
func guardedWith(gaps []Gap) probe.Answer {
	answer := probe.Yes
	for _, gap := range gaps {
		switch gap.Effect {
		case Unguarded:
			return probe.No
		case Unknown:
			answer = probe.Unknown
		}
	}
	return answer
}

// unread is the gap for a request that has failed.
func unread(err error) Gap {
	gap := Gap{Effect: Unknown, Message: sentence(source.DescribeError(err)), IsTemporary: !kube.IsPermanent(err)}
	var wrongSeed *kube.WrongSeedError
	switch {
	case kube.IsPermissionDenied(err):
		gap.Remedy = "Bind the role machinestate-reader of deploy/rbac there."
	case kube.IsNoAccess(err), errors.As(err, &wrongSeed):
		gap.Remedy = "Name its context, as docs/access.md describes."
	case errors.Is(err, context.DeadlineExceeded):
		gap.Remedy = "Ask again, or with a longer --timeout."
	default:
		gap.Remedy = "Check the connection and your credentials, and ask again."
	}
	return gap
}

func sentence(text string) string {
	runes := []rune(text)
	runes[0] = unicode.ToUpper(runes[0])
	return string(runes) + "."
}
