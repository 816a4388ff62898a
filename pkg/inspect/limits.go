package inspect

import (
	"errors"
	"fmt"

	"github.com/machinestate/machinestate/internal/jsonscan"
)

// The limits of decoding. Gardener has none, and a few hundred kilobytes of gzip can hold gigabytes.
const (
	// MaxInflatedBytes bounds a state's plain JSON.
	MaxInflatedBytes = 256 << 20
	// MaxObjects bounds the entries, sets and machines of a state, together.
	MaxObjects = 500_000
	// MaxDepth bounds the nesting of JSON.
	MaxDepth = 100
	// MaxObjectBytes bounds one set or machine. The API server takes no larger request.
	MaxObjectBytes = 3 << 20
)

const (
	// objectDepth is how many containers surround a set or machine: document, map, entry, list.
	objectDepth = 4
	// entryFields is how many fields an entry has.
	entryFields = 3
	// maxRepeats bounds how often a list's key may be repeated, since each repeat decodes all before it.
	maxRepeats = 16
)

// LimitError says that input is past a limit, and so was not judged.
type LimitError struct {
	// Limit names the limit and its value.
	Limit string
}

func (e *LimitError) Error() string { return "past the limit of " + e.Limit }

// PastLimit reports whether the copy is unreadable only because decoding was given up.
func (c *Copy) PastLimit() bool {
	var limit *LimitError
	return errors.As(c.Err, &limit)
}

func limitf(format string, value int) error { return &LimitError{Limit: fmt.Sprintf(format, value)} }

// checkShape enforces the limits on plain state in one pass that allocates nothing.
func checkShape(plain []byte, maxObjects int) error {
	s := jsonscan.Scanner{Data: plain}
	var depth, objects, fields, start int
	opened := false
	for c := s.Peek(); s.Pos < len(plain); c = s.Peek() {
		// A value begins after an opening bracket or a comma.
		if opened && c != '}' && c != ']' && depth <= objectDepth {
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
		opened = c == '{' || c == '[' || c == ','
		switch c {
		case '"':
			s.SkipString()
			continue
		case '{', '[':
			if depth++; depth > MaxDepth {
				return limitf("%d levels of nesting", MaxDepth)
			}
		case '}', ']':
			if depth--; depth == objectDepth && s.Pos-start > MaxObjectBytes {
				return limitf("%d MiB for one object", MaxObjectBytes>>20)
			}
		}
		s.Pos++
	}
	return nil
}
