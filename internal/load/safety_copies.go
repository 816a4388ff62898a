package load

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/parallel"
	"github.com/machinestate/machinestate/internal/safetycopy"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// readSafetyCopies makes each shoot's safety copy one of its witnesses.
func (b *batch) readSafetyCopies(ctx context.Context) error {
	optional := b.query.SafetyCopyIsOptional
	shoots := slices.DeleteFunc(slices.Clone(b.shoots), func(s *inspect.Snapshot) bool { return optional && !s.Stage().UnderWay() })
	if len(shoots) == 0 {
		return nil
	}
	asked := b.with(shoots...)
	report := func(part *batch, err error) {
		switch {
		case !optional:
			part.fail(err, inspect.InputSafetyCopy)
		// Most landscapes keep no copies, and most users may not read them.
		case !kube.IsPermissionDenied(err):
			part.skip(err.Error(), inspect.InputSafetyCopy)
		}
	}
	uid := asked.common(func(s *inspect.Snapshot) string { return string(s.Shoot.UID) })
	index, err := safetycopy.ReadIndex(ctx, b.access.Garden, types.UID(uid))
	if err != nil {
		report(asked, err)
		return nil
	}
	parallel.ForEach(shoots, parallel.Requests, func(s *inspect.Snapshot) {
		export, err := index.Read(ctx, s)
		if err != nil {
			report(b.with(s), err)
		} else if export != nil {
			s.SetSafetyCopy(export)
		}
	})
	return nil
}
