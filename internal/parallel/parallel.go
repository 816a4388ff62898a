// Package parallel runs a function for each element of a slice, a few at a time.
package parallel

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Requests bounds the clusters or shoots that are read at once, and with them the responses in memory.
const Requests = 8

// ForEach calls do for each item, at most limit at a time, and returns when all calls have ended.
func ForEach[T any](items []T, limit int, do func(T)) {
	var group errgroup.Group
	group.SetLimit(limit)
	for _, item := range items {
		group.Go(func() error {
			do(item)
			return nil
		})
	}
	_ = group.Wait()
}

// Map converts the items on all cores. Its error is that of the first item, by position, that fails.
func Map[In, Out any](items []In, convert func(In) (Out, error)) ([]Out, error) {
	outputs := make([]Out, len(items))
	errs := make([]error, len(items))
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(items) && failed.Err() == nil; i++ {
		group.Go(func() error {
			outputs[i], errs[i] = convert(items[i])
			return errs[i]
		})
	}
	_ = group.Wait()
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return outputs, nil
}
