package cluster

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/store/safetycopy"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// readSafetyCopies makes each shoot's safety copy one of its witnesses.
func (b *batch) readSafetyCopies(ctx context.Context) error {
	if b.garden == nil {
		b.skip(contextIsSeed, inspect.InputSafetyCopy)
		return nil
	}
	uid := b.common(func(s *inspect.Snapshot) string { return string(s.Shoot.UID) })
	index, err := safetycopy.ReadIndex(ctx, b.garden, types.UID(uid))
	if err != nil {
		return err
	}
	source.ForEach(b.shoots, source.ParallelRequests, func(s *inspect.Snapshot) {
		export, err := index.Read(ctx, s)
		if err != nil {
			b.with(s).fail(err, inspect.InputSafetyCopy)
		} else if export != nil {
			s.SetSafetyCopy(export)
		}
	})
	return nil
}
