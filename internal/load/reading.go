package load

import (
	"context"
	"slices"
	"sync"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// readSome gets the one object that is named, or else lists them all.
func readSome[T any](ctx context.Context, c *kube.Client, resource kube.Resource, query kube.Query, name string, parse func([]byte) (*T, error)) ([]*T, error) {
	if name == "" {
		return kube.List(ctx, c, resource, query, parse)
	}
	object, err := kube.Read(ctx, c, resource.Named(query.Namespace, name), parse)
	if object == nil {
		return nil, err
	}
	return []*T{object}, nil
}

// common returns the value that all snapshots share, or "".
func common(snapshots []*inspect.Snapshot, value func(*inspect.Snapshot) string) string {
	if slices.ContainsFunc(snapshots, func(s *inspect.Snapshot) bool { return value(s) != value(snapshots[0]) }) {
		return ""
	}
	return value(snapshots[0])
}

// reading is a set of reads that run at once and fill in snapshots.
type reading struct {
	snapshots []*inspect.Snapshot
	group     sync.WaitGroup
	// mutex guards the snapshots' gaps. Each other field has one writer.
	mutex *sync.Mutex
}

// start runs a read, and records its error as a gap in every snapshot.
func (r *reading) start(input inspect.Input, read func() error) {
	r.group.Go(func() {
		if err := read(); err != nil {
			r.fail(r.snapshots, err, input)
		}
	})
}

func (r *reading) fail(snapshots []*inspect.Snapshot, err error, inputs ...inspect.Input) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, s := range snapshots {
		fail(s, err, inputs...)
	}
}

func (r *reading) lack(snapshots []*inspect.Snapshot, reason string, inputs ...inspect.Input) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, s := range snapshots {
		snapshot.Skip(s, reason, inputs...)
	}
}
