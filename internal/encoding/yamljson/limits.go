package yamljson

import (
	"bytes"
	"fmt"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// The limits are set so that any file is answered or refused within 5 seconds and 1 GiB, which BenchmarkHostileYAML measures.
const (
	// maxValues bounds the time for a file. The export of 51,000 machines has about 2.6 million.
	maxValues = 4_000_000
	// maxValuesAtOnce bounds the memory of the library, which takes up to 700 bytes for each. A document is parsed
	// at once if its lists cannot be split: in flow style, with a directive, or with aliases between items.
	maxValuesAtOnce = 1_000_000
	// A text may exceed maxValuesAtOnce if it has this many bytes per value, so that time and memory stay in
	// proportion to its size. A dump or an export has about 28.
	minBytesPerValue       = 10
	minBytesPerValueAtOnce = 20
	// maxDepth leaves room for the lists and objects around a state.
	maxDepth = 2 * inspect.MaxDepth
)

var (
	errTooManyValues = limitError(fmt.Sprintf("%d lines or values of YAML, or of %d tiny values; use JSON",
		maxValues, maxValuesAtOnce))
	errTooManyValuesAtOnce = limitError(fmt.Sprintf("%d values of YAML that cannot be read one list item at a time; use JSON",
		maxValuesAtOnce))
	errTooManyObjects = limitError(fmt.Sprintf("%d objects", inspect.MaxObjects))
	errTooDeep        = limitError(fmt.Sprintf("%d levels of nesting", maxDepth))
)

func limitError(limit string) error { return &inspect.LimitError{Limit: limit} }

// WithinLimits reports whether the text has few enough lines, values and objects for Documents.
func WithinLimits(text []byte) bool {
	_, err := splitWithinLimits(text, defaultChunkSize)
	return err == nil
}

// splitWithinLimits splits a file into chunks of documents, unless it is too large to parse.
func splitWithinLimits(file []byte, chunkSize int) ([]chunk, error) {
	if countLines(file) > maxValues {
		return nil, errTooManyValues
	}
	text := normalizeLineBreaks(file)
	chunks := splitDocuments(text, chunkSize)
	values := 0
	for _, c := range chunks {
		values += c.values
	}
	switch {
	case values > min(maxValues, max(maxValuesAtOnce, len(file)/minBytesPerValue)):
		return nil, errTooManyValues
	// The caller would refuse that many too, but only after seconds of parsing.
	case countObjects(text) > inspect.MaxObjects:
		return nil, errTooManyObjects
	default:
		return chunks, nil
	}
}

// fitsAtOnce reports whether the library may parse the chunk whole.
func (c chunk) fitsAtOnce() bool {
	return c.values <= max(maxValuesAtOnce, len(c.text)/minBytesPerValueAtOnce)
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
	for i, c := range text {
		switch c {
		case ',', '[', '{':
			values++
		case '-', ':', '?':
			// These are indicators only before white space, which some non-ASCII characters are.
			if i+1 == len(text) || text[i+1] <= ' ' || text[i+1] > '~' {
				values++
			}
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
