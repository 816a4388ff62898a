package file

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// largestStates is how many states of the largest size fit in a decodeBudget. Only the states of the selected shoots count.
const largestStates = 2

var (
	errStatesTooLarge = &inspect.LimitError{
		Limit: fmt.Sprintf("%d MiB inflated for all states together; pass or select fewer shoots",
			largestStates*inspect.MaxInflatedBytes>>20),
	}
	errTooManyMachines = &inspect.LimitError{
		Limit: fmt.Sprintf("%d objects in all states together; pass or select fewer shoots", largestStates*inspect.MaxObjects),
	}
)

// decodeBudget bounds all decoded states together. Each has its own limits, but a small file can have many.
type decodeBudget struct {
	states        int
	unmeasured    [][]byte
	inflatedBytes int64
	objects       int
}

// reserve accounts for a stored value before it is decoded.
func (b *decodeBudget) reserve(stored []byte) error {
	b.states++
	b.unmeasured = append(b.unmeasured, stored)
	// Measuring inflates a state once more, so it waits until the limit could be exceeded.
	if b.states <= largestStates {
		return nil
	}
	for b.err() == nil && len(b.unmeasured) > 0 {
		b.inflatedBytes += inflatedSize(b.unmeasured[0])
		b.unmeasured = b.unmeasured[1:]
	}
	return b.err()
}

// count accounts for the objects of decoded copies. The live copy's were counted as objects of the files.
func (b *decodeBudget) count(copies ...*inspect.Copy) error {
	for _, c := range copies {
		if c.Raw == nil {
			continue
		}
		for _, d := range c.State.Deployments {
			b.objects += 1 + len(d.Sets) + len(d.Machines)
		}
	}
	return b.err()
}

func (b *decodeBudget) err() error {
	switch {
	case b.inflatedBytes > largestStates*inspect.MaxInflatedBytes:
		return errStatesTooLarge
	case b.objects > largestStates*inspect.MaxObjects:
		return errTooManyMachines
	default:
		return nil
	}
}

// inflatedSize is 0 for a value that is not compressed state. The decoder reports what is wrong with one.
func inflatedSize(stored []byte) int64 {
	// encoding/json ignores the case of the key, as the decoder does.
	var envelope struct{ State []byte }
	if json.Unmarshal(stored, &envelope) != nil {
		return 0
	}
	stream, err := gzip.NewReader(bytes.NewReader(envelope.State))
	if err != nil {
		return 0
	}
	size, _ := io.CopyN(io.Discard, stream, inspect.MaxInflatedBytes)
	return size
}
