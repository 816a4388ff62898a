package operations

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// ExportOptions are the options of Export.
type ExportOptions struct {
	Selection
	// From is empty for each shoot's default copy.
	From   inspect.Source
	Encode func(*inspect.Snapshot, *inspect.Copy, time.Time) ([]byte, error)
	// Target is nil to return the export of one shoot as data.
	Target *store.Target
}

// Exported is one shoot's export, in a file at Path or else in Data.
type Exported struct {
	ShootCopy
	Path string
	Data []byte
}

// ExportResult has the exports that were made.
type ExportResult struct {
	Outcome
	// Selected counts the shoots, exported or not.
	Selected int
	Exports  []Exported
}

// Export saves one copy of each selected shoot. A shoot that fails does not stop the others.
func Export(ctx context.Context, env *Env, o ExportOptions) (*ExportResult, error) {
	shoots, err := env.load(ctx, o.Selection, env.query(o.Selection, copyInputs(o.From)...))
	if err != nil {
		return nil, err
	}
	if o.Target != nil && o.Target.IsFolder {
		err = o.Target.CreateFolder()
	} else {
		_, err = onlyShoot(shoots)
	}
	if err != nil {
		return nil, err
	}

	result := &ExportResult{Selected: len(shoots)}
	now := env.now()
	for _, s := range shoots {
		if ctx.Err() != nil {
			result.fail(ctx.Err())
			break
		}
		result.fail(result.export(ctx, s, &o, now))
	}
	return result, nil
}

func (r *ExportResult) export(ctx context.Context, s *inspect.Snapshot, o *ExportOptions, now time.Time) error {
	c := selectCopy(s, o.From)
	unread := unreadPreferredCopies(s, c)
	r.failOnGaps(unread)
	switch {
	case c == nil && len(unread) > 0:
		return nil
	case c == nil && o.Many():
		r.warn("%v", noCopyError(s, o.From))
		return nil
	case c == nil:
		return noCopyError(s, o.From)
	}
	if err := checkComplete(s, c); err != nil {
		return err
	}
	data, err := o.Encode(s, c, now)
	if err != nil {
		return fmt.Errorf("%s: %w", s.ID(), err)
	}

	r.warnOfLeftOut(s, c)
	if len(c.State.Machines) == 0 && len(s.PoolMinimums()) > 0 {
		r.warn("the %s copy of %s holds no machine, although the shoot needs some", c.Source, s.ID())
	}
	if c.Source == inspect.SourceShootState && s.Stage() == inspect.StageMigrating && !s.Saved() {
		r.warn("the migration of %s has not saved yet, so this is an older backup; --from live has the seed's objects", s.ID())
	}
	if o.Target == nil {
		r.Exports = append(r.Exports, Exported{ShootCopy: ShootCopy{s, c}, Data: data})
		return nil
	}
	path, err := o.Target.Save(ctx, s, data)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists: pass --force to overwrite it", path)
	}
	if err != nil {
		return err
	}
	r.Exports = append(r.Exports, Exported{ShootCopy: ShootCopy{s, c}, Path: path})
	return nil
}

// unreadPreferredCopies returns the failed reads of copies that would have been selected before c, which may be nil.
func unreadPreferredCopies(s *inspect.Snapshot, c *inspect.Copy) []inspect.Gap {
	var gaps []inspect.Gap
	for _, source := range s.SourceOrder() {
		if gap := s.Gap(source.Input()); gap != nil && gap.Failed {
			gaps = append(gaps, *gap)
		}
		if c != nil && c.Source == source {
			break
		}
	}
	return gaps
}
