package yamljson

import (
	"crypto/rand"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
)

// defaultChunkSize is how many bytes of items or documents the library gets at a time, unless one is larger.
const defaultChunkSize = 64 << 10

// placeholderPrefix is random, so that no input has it.
var placeholderPrefix = sync.OnceValue(func() string { return "x" + rand.Text() })

// placeholder is the sequence item that stands for the i-th chunk of items.
func placeholder(i int) string { return placeholderPrefix() + strconv.Itoa(i) }

// mapParallel converts the inputs on all cores. Its error is that of the first input that fails.
func mapParallel[In, Out any](inputs []In, convert func(In) (Out, error)) ([]Out, error) {
	outputs := make([]Out, len(inputs))
	errs := make([]error, len(inputs))
	var next atomic.Int64
	var failed atomic.Bool
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(inputs)) {
		workers.Go(func() {
			for !failed.Load() {
				i := int(next.Add(1)) - 1
				if i >= len(inputs) {
					return
				}
				outputs[i], errs[i] = convert(inputs[i])
				if errs[i] != nil {
					failed.Store(true)
				}
			}
		})
	}
	workers.Wait()
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return outputs, nil
}
