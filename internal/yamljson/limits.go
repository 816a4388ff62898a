package yamljson

import (
	"bytes"
	"fmt"

	"github.com/machinestate/machinestate/pkg/inspect"
)

const (
	// maxValues bounds the time for a file. The export of 51,000 machines has about 2.6 million.
	maxValues = 4_000_000
	// maxValuesAtOnce bounds the memory of the library, which takes up to 700 bytes for each.
	maxValuesAtOnce = 1_000_000
	// A text may exceed maxValuesAtOnce if it has this many bytes per value, so that time and memory stay in
	// proportion to its size. A dump or an export has about 28.
	minBytesPerValue       = 10
	minBytesPerValueAtOnce = 20
	// maxDepth leaves room for the lists and objects around a state.
	maxDepth = 2 * inspect.MaxDepth
)

var (
	errTooManyValues       = limitError(fmt.Sprintf("%d lines or values of YAML, or of %d tiny values; use JSON", maxValues, maxValuesAtOnce))
	errTooManyValuesAtOnce = limitError(fmt.Sprintf("%d values of YAML that cannot be read one list item at a time; use JSON", maxValuesAtOnce))
	errTooManyObjects      = limitError(fmt.Sprintf("%d objects", inspect.MaxObjects))
	errTooDeep             = limitError(fmt.Sprintf("%d levels of nesting", maxDepth))
)

func limitError(limit string) error { return &inspect.LimitError{Limit: limit} }

// WithinLimits reports whether the text has few enough lines and values for Documents.
func WithinLimits(text []byte) bool {
	return countLines(text) <= maxValues && countValues(text) <= min(maxValues, max(maxValuesAtOnce, len(text)/minBytesPerValue))
}

// fitsAtOnce reports whether the library may parse the text whole.
func fitsAtOnce(values int, text []byte) bool {
	return values <= max(maxValuesAtOnce, len(text)/minBytesPerValueAtOnce)
}

// countObjects counts the document markers, and the items of sequences at the left margin as kubectl writes them.
func countObjects(text []byte) int {
	return max(bytes.Count(text, []byte("\n---")), bytes.Count(text, []byte("\n- ")))
}

func countLines(text []byte) int {
	lines := -bytes.Count(text, []byte("\r\n"))
	for _, lineBreak := range []string{"\n", "\r", nextLine, lineSeparator, paragraphSeparator} {
		lines += bytes.Count(text, []byte(lineBreak))
	}
	return lines
}

// countValues counts the indicators that can start a value or a document, including those within strings.
func countValues(text []byte) int {
	values := 0
	for _, indicator := range []byte(",[{") {
		values += bytes.Count(text, []byte{indicator})
	}
	// These are indicators only before white space, which some non-ASCII characters are.
	for _, indicator := range []byte("-:?") {
		_, rest, found := bytes.Cut(text, []byte{indicator})
		for found {
			if len(rest) == 0 || rest[0] <= ' ' || rest[0] > '~' {
				values++
			}
			_, rest, found = bytes.Cut(rest, []byte{indicator})
		}
	}
	return values
}

// expandedSize estimates the size of a parsed value as JSON, before any is written. Aliases share their strings.
func expandedSize(value any) int {
	const overhead = 4
	size := overhead
	switch v := value.(type) {
	case string:
		size += len(v)
	case []any:
		for _, element := range v {
			size += expandedSize(element)
		}
	case map[any]any:
		for key, member := range v {
			size += expandedSize(key) + expandedSize(member)
		}
	}
	return size
}
