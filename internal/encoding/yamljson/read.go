// Package yamljson converts between YAML, as kubectl reads and writes it, and JSON.
//
// The YAML library builds a tree of the whole document, on one core and in about 25 times its size. So large
// documents are split into chunks of sequence items, which the library handles in parallel.
package yamljson

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	yamlv2 "go.yaml.in/yaml/v2"
	"golang.org/x/sync/semaphore"
)

// Documents converts each document to JSON. Together they may take maxBytes with their aliases expanded.
// Its errors never quote the input.
func Documents(text []byte, maxBytes int) ([][]byte, error) {
	return newReader(maxBytes, defaultChunkSize).read(text)
}

type reader struct {
	chunkSize int
	maxBytes  int
	usedBytes atomic.Int64
	// parsing bounds the values in the library's trees at any time.
	parsing *semaphore.Weighted
}

func newReader(maxBytes, chunkSize int) *reader {
	return &reader{chunkSize: chunkSize, maxBytes: maxBytes, parsing: semaphore.NewWeighted(maxValuesAtOnce)}
}

func (r *reader) read(text []byte) ([][]byte, error) {
	chunks, err := splitWithinLimits(text, r.chunkSize)
	if err != nil {
		return nil, err
	}
	documents, err := convertAll(chunks, r.readDocuments)
	return slices.Concat(documents...), err
}

// readDocuments reads large documents by item, and as a whole if that fails and the limit allows it.
func (r *reader) readDocuments(c chunk) ([][]byte, error) {
	if len(c.text) <= 2*r.chunkSize || !canSplit(c.text) {
		return r.parse(c, &jsonWriter{})
	}
	documents, err := r.readByItem(c)
	if err == nil {
		return documents, nil
	}
	if c.fitsAtOnce() {
		return r.parse(c, &jsonWriter{})
	}
	if errors.Is(err, errNotSplittable) || isUnknownAnchor(err) {
		return nil, errTooManyValuesAtOnce
	}
	return nil, err
}

var errNotSplittable = errors.New("the document cannot be read by item")

// readByItem parses the chunks of items, and then the outline that has a placeholder for each chunk.
//
// The split only looks at indentation, so the parser has to confirm it. A chunk that ends within a quoted scalar or
// a flow collection, or that uses another chunk's anchor, does not parse. For a chunk that starts within one, or
// within a block scalar, the placeholder does not come out as an item of a sequence.
func (r *reader) readByItem(c chunk) ([][]byte, error) {
	outline, chunks := splitSequences(c, r.chunkSize)
	// An alias in the outline could refer to an anchor that a chunk defines again.
	mayHaveAlias := bytes.ContainsRune(outline.text, '&') && bytes.ContainsRune(outline.text, '*')
	if mayHaveAlias || !outline.fitsAtOnce() {
		return nil, errNotSplittable
	}
	converted, err := convertAll(chunks, r.readItems)
	if err != nil {
		return nil, err
	}
	writer := &jsonWriter{pending: make(map[string]jsonItems, len(chunks))}
	for i, items := range converted {
		writer.pending[placeholder(i)] = items
	}
	documents, err := r.parse(outline, writer)
	if err == nil && len(writer.pending) > 0 {
		return nil, errNotSplittable
	}
	return documents, err
}

func (r *reader) readItems(c chunk) (jsonItems, error) {
	writer := &jsonWriter{}
	documents, err := r.parse(c, writer)
	if err != nil {
		return jsonItems{}, err
	}
	// The chunk starts with an item and has no document marker, so it is one array.
	array := documents[0]
	return jsonItems{text: array[1 : len(array)-1], depth: writer.deepest}, nil
}

// parse hands a chunk to the library.
func (r *reader) parse(c chunk, writer *jsonWriter) ([][]byte, error) {
	if !c.fitsAtOnce() {
		return nil, errTooManyValuesAtOnce
	}
	weight := int64(min(c.values, maxValuesAtOnce))
	if err := r.parsing.Acquire(context.Background(), weight); err != nil {
		return nil, err
	}
	defer r.parsing.Release(weight)

	decoder := yamlv2.NewDecoder(bytes.NewReader(c.text))
	// Two dumps joined without --- repeat their keys, and the second would silently replace the first.
	decoder.SetStrict(true)
	var documents [][]byte
	for {
		var document any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, redact(err, c.linesBefore)
		}
		size := expandedSize(document)
		if r.usedBytes.Add(int64(size)) > int64(r.maxBytes) {
			return nil, limitError(fmt.Sprintf("%d MiB with YAML aliases expanded", r.maxBytes>>20))
		}
		converted, err := writer.append(make([]byte, 0, size), document, 0)
		if err != nil {
			return nil, err
		}
		documents = append(documents, converted)
	}
}
