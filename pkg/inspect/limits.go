package inspect

import (
	"errors"
	"fmt"

	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
)

// The decoding limits. Gardener has none, but a few hundred kilobytes of gzip can hold gigabytes. A state past
// them is to be refused within 3 seconds and 512 MiB, which BenchmarkPastTheLimits measures.
const (
	// MaxInflatedBytes limits the size of a state's plain JSON.
	MaxInflatedBytes = 256 << 20
	// MaxObjects limits the total number of entries, sets and machines in a state.
	MaxObjects = 500_000
	// MaxDepth limits the nesting of JSON.
	MaxDepth = 100
	// MaxObjectBytes limits the size of one set or machine. The API server rejects larger requests.
	MaxObjectBytes = 3 << 20
)

const (
	// objectDepth is how many containers surround a set or machine: document, map, entry, list.
	objectDepth = 4
	// entryFields is how many fields an entry has.
	entryFields = 3
	// maxRepeats limits how often a list's key may be repeated, because each repeat decodes the earlier ones again.
	maxRepeats = 16
)

// LimitError means that the input exceeds a limit, and so was not checked.
type LimitError struct {
	// Limit names the limit and its value.
	Limit string
}

func (e *LimitError) Error() string { return "past the limit of " + e.Limit }

// PastLimit reports whether the copy is unreadable only because it exceeds a decoding limit.
func (c *Copy) PastLimit() bool {
	var limit *LimitError
	return errors.As(c.Err, &limit)
}

func limitf(format string, value int) error { return &LimitError{Limit: fmt.Sprintf(format, value)} }

// checkLimits checks plain state against the limits, in one pass and without allocating.
func checkLimits(plain []byte, maxObjects int) error {
	s := jsonscan.Scanner{Data: plain}
	var depth, objects, fields, start int
	valueFollows := false
	for c := s.Peek(); s.Pos < len(plain); c = s.Peek() {
		// A value begins after an opening bracket or a comma.
		if valueFollows && c != '}' && c != ']' && depth <= objectDepth {
			if depth == 2 || depth == objectDepth {
				objects++
			} else {
				fields++
			}
			if objects > maxObjects || fields > entryFields*maxObjects+1 {
				return limitf("%d objects", maxObjects)
			}
			start = s.Pos
		}
		valueFollows = c == '{' || c == '[' || c == ','
		switch c {
		case '"':
			s.SkipString()
			continue
		case '{', '[':
			depth++
			if depth > MaxDepth {
				return limitf("%d levels of nesting", MaxDepth)
			}
		case '}', ']':
			depth--
			if depth == objectDepth && s.Pos-start > MaxObjectBytes {
				return limitf("%d MiB for one object", MaxObjectBytes>>20)
			}
		}
		s.Pos++
	}
	return nil
}
