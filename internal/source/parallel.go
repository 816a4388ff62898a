package source

import (
	"context"

	"k8s.io/client-go/util/workqueue"
)

// ParallelRequests bounds the clusters or shoots that are read at once, and with them the responses in memory.
const ParallelRequests = 8

// ForEach calls do for each item, at most limit at a time. It skips none after a cancellation, so that each gets its error.
func ForEach[T any](items []T, limit int, do func(T)) {
	workqueue.ParallelizeUntil(context.Background(), limit, len(items), func(i int) { do(items[i]) })
}
