package export

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/internal/text/advice"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Options are the options of Run.
type Options struct {
	source.Selection
	// From is empty for each shoot's default copy.
	From   inspect.Source
	Encode func(*inspect.Snapshot, *inspect.Copy, time.Time) ([]byte, error)
	// Target is nil to return the export of one shoot as data.
	Target *store.Target
}

// Exported is one shoot's export, in a file at Path or else in Data.
type Exported struct {
	Shoot *inspect.Snapshot
	Copy  *inspect.Copy
	Path  string
	Data  []byte
}

// Result has the exports that were made.
type Result struct {
	source.Outcome
	// Selected counts the shoots, exported or not.
	Selected int
	Exports  []Exported
}

// Run saves one copy of each selected shoot. A shoot that fails does not stop the others.
func Run(ctx context.Context, env *source.Env, o Options) (*Result, error) {
	result := &Result{}
	shoots, err := env.LoadEach(ctx, o.Selection, exportQuery(env, &o), &result.Outcome)
	if err != nil {
		return nil, err
	}
	if o.Target != nil && o.Target.IsFolder {
		err = o.Target.CreateFolder()
	} else {
		_, err = source.OnlyShoot(shoots)
	}
	if err != nil {
		return nil, err
	}

	result.Selected = len(shoots)
	result.WarnOfUnreadNodes(shoots)
	now := env.Stamp()
	for _, s := range shoots {
		if ctx.Err() != nil {
			result.Fail(ctx.Err())
			break
		}
		result.Fail(result.export(ctx, env, s, &o, now))
	}
	return result, nil
}

// exportQuery also reads what shows whether an export of live is complete. That cannot be found out later.
func exportQuery(env *source.Env, o *Options) source.Query {
	if o.From != "" && o.From != inspect.SourceLive {
		return env.Query(o.Selection, o.From.Input(), inspect.InputFiles)
	}
	query := env.Query(o.Selection, append(source.CopyInputs(""), inspect.InputController, inspect.InputFiles)...)
	query.Nodes = func(s *inspect.Snapshot) bool { return !s.Stage().UnderWay() }
	return query
}

func (r *Result) export(ctx context.Context, env *source.Env, s *inspect.Snapshot, o *Options, now time.Time) error {
	c, err := r.chooseCopy(s, o)
	if c == nil {
		return err
	}
	if err := checkFitForExport(s, c, o.From); err != nil {
		return err
	}
	data, err := o.Encode(s, c, now)
	if err != nil {
		return fmt.Errorf("%s: %w", s.ID(), err)
	}
	r.warnOfCopy(s, c, env.Advisor(s))
	if o.Target == nil {
		r.Exports = append(r.Exports, Exported{Shoot: s, Copy: c, Data: data})
		return nil
	}
	path, err := o.Target.Save(ctx, s, data)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists: pass --force to overwrite it", path)
	}
	if err != nil {
		return err
	}
	r.Exports = append(r.Exports, Exported{Shoot: s, Copy: c, Path: path})
	return nil
}

// chooseCopy returns neither a copy nor an error if the Result already has the reason.
func (r *Result) chooseCopy(s *inspect.Snapshot, o *Options) (*inspect.Copy, error) {
	if err := source.UndecodedShoot(s); err != nil {
		return nil, err
	}
	// The file may hold a copy that comes first.
	if gap := s.Gap(inspect.InputFiles); gap != nil && o.From == "" {
		return nil, &source.GapError{Gap: *gap}
	}
	c := source.SelectCopy(s, o.From)
	unread := unreadPreferredCopies(s, c, o.From)
	r.FailOnGaps(unread)
	switch {
	case c == nil && len(unread) > 0:
		return nil, nil
	case len(unread) > 0 && o.From == "":
		// A later verify or repair would take this older copy for the machines of today.
		return nil, fmt.Errorf("%s was not exported, because its %s copy may be outdated: to export that, pass --from %[2]s",
			s.ID(), c.Source)
	case c == nil && o.IsGroup():
		r.Warn("%v", source.NoCopyError(s, o.From))
		return nil, nil
	case c == nil:
		return nil, source.NoCopyError(s, o.From)
	default:
		return c, nil
	}
}

// checkFitForExport refuses a copy that a later verify or repair must not rely on.
func checkFitForExport(s *inspect.Snapshot, c *inspect.Copy, from inspect.Source) error {
	if s.IsRedacted(c) {
		return fmt.Errorf("the %s copy of %s is from a dump, which leaves out parts of each Machine, "+
			"so nothing can be restored from it: export it from the clusters", c.Source, s.ID())
	}
	if err := source.CheckComplete(s, c); err != nil {
		return err
	}
	// A seed whose Clusters cannot be read may be another seed.
	isFromSeed := c.Source == inspect.SourceLive || c.Source == inspect.SourceWorker
	if gap := s.Gap(inspect.InputSeed); gap != nil && isFromSeed {
		if failed, ok := errors.AsType[*kube.Error](gap.Err); ok && failed.Ref.Resource == kube.Clusters {
			return &source.GapError{Gap: *gap}
		}
	}
	if from == "" && !c.Detached && (c.Format == inspect.FormatForeign || lacksMachines(s, c)) {
		return unaskedCopyError(s, c)
	}
	return nil
}

func lacksMachines(s *inspect.Snapshot, c *inspect.Copy) bool {
	return len(c.State.Machines) == 0 && (len(s.PoolMinimums()) > 0 || len(s.Objects.MachinesByName()) > 0)
}

func (r *Result) warnOfCopy(s *inspect.Snapshot, c *inspect.Copy, advisor advice.Advisor) {
	r.WarnOfLeftOut(s, c)
	r.WarnOfSecrets(s, c)
	r.warnOfNodesWithoutMachine(s, c, advisor)
	if lacksMachines(s, c) {
		r.Warn("the %s copy of %s holds no machine, although the shoot needs some", c.Source, s.ID())
	}
	if c.Source == inspect.SourceShootState && s.Stage().EmptiesSource() && !s.Saved() {
		r.Warn("the migration of %s has not saved yet, so this is an older backup; --from live has the seed's objects", s.ID())
	}
}

func (r *Result) warnOfNodesWithoutMachine(s *inspect.Snapshot, c *inspect.Copy, advisor advice.Advisor) {
	if c.Source != inspect.SourceLive || c.Detached || s.Nodes == nil {
		return
	}
	var nodes []string
	for _, m := range s.Forecast().Machines {
		if m.IsNodeWithoutMachine() {
			nodes = append(nodes, m.Node)
		}
	}
	if len(nodes) > 0 {
		r.Warn("the export of %s lacks %s without a Machine: %s; see '%s'",
			s.ID(), words.Count(len(nodes), "Node"), words.List(nodes, 3), advisor.Check())
	}
}

// unaskedCopyError refuses a default copy that is of no use as a record of the machines.
func unaskedCopyError(s *inspect.Snapshot, c *inspect.Copy) error {
	problem := "holds no machine, although the shoot needs some"
	if c.Format == inspect.FormatForeign {
		problem = "is " + c.Describe() + ", and may hold secrets"
	}
	remedy := fmt.Sprintf("to export it all the same, pass --from %s", c.Source)
	if i := slices.IndexFunc(s.Copies, func(other *inspect.Copy) bool { return len(other.State.Machines) > 0 }); i >= 0 {
		remedy = fmt.Sprintf("--from %s has %s; %s", s.Copies[i].Source, words.Count(len(s.Copies[i].State.Machines), "machine"), remedy)
	}
	return fmt.Errorf("the %s copy of %s %s: %s", c.Source, s.ID(), problem, remedy)
}

// unreadPreferredCopies returns the failed reads of copies that would have been selected before c, which may be nil.
func unreadPreferredCopies(s *inspect.Snapshot, c *inspect.Copy, from inspect.Source) []inspect.Gap {
	var gaps []inspect.Gap
	order := s.SourceOrder()
	if from != "" {
		order = []inspect.Source{from}
	}
	for _, source := range order {
		if gap := s.Gap(source.Input()); gap != nil && gap.Failed {
			gaps = append(gaps, *gap)
		}
		if c != nil && c.Source == source {
			break
		}
	}
	return gaps
}
