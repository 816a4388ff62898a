// Package parallel runs a function for each element of a slice, a few at a time.
package parallel

import "golang.org/x/sync/errgroup"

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
