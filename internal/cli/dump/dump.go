package dump

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/machinestate/machinestate/internal/cli/output"
	"github.com/machinestate/machinestate/internal/redact"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

type options struct {
	source.Selection
	// To, if set, is a seed that the shoots may move to.
	To string
	// Nodes makes it an error if the Nodes of any shoot cannot be read.
	Nodes       bool
	SkipSecrets bool
	Format      string
	// Path is empty to return the dump as data.
	Path      string
	Overwrite bool
}

type result struct {
	source.Outcome
	// Shoots are the IDs of those in the dump. There is none without a shoot.
	Shoots []string
	Data   []byte
}

func run(ctx context.Context, env *source.Env, o options) (*result, error) {
	r := &result{}
	shoots, err := env.LoadEach(ctx, o.Selection, query(env, &o), &r.Outcome)
	if err != nil || len(shoots) == 0 {
		return r, err
	}
	for _, s := range shoots {
		if err := checkDumpable(s); err != nil {
			return nil, err
		}
		if s.SelfHosted() && s.Nodes == nil && s.Gap(inspect.InputNodes) == nil && !s.Hibernated() {
			source.Skip(s, "a dump has the Nodes of a self-hosted shoot only with --nodes", inspect.InputNodes)
		}
	}
	read := redact.Read{Time: env.Stamp(), Shoots: shoots, Around: env.Loader.Surroundings(ctx, shoots)}
	if o.To != "" {
		read.Destinations = env.Loader.Destinations(ctx, shoots, o.To)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	d, err := redact.Dump(read)
	if err != nil {
		return nil, err
	}
	if r.Data, err = output.ReadableData(o.Format, d); err != nil {
		return nil, err
	}
	if len(r.Data) > file.MaxFileBytes {
		return nil, fmt.Errorf("the dump would have %s, which is more than -f reads: select fewer shoots", words.Bytes(len(r.Data)))
	}
	r.Shoots = words.Map(shoots, (*inspect.Snapshot).ID)
	if env.Access == nil && env.AsOf.IsZero() {
		r.Warn("the files do not tell their time, so the dump has this computer's: pass --now if they are older")
	}
	r.addProblems(read)
	return r, write(ctx, &o, r.Data)
}

// query reads what any verb reads. The other seeds are among the Surroundings, because a verb chooses which count.
func query(env *source.Env, o *options) source.Query {
	query := source.CheckQuery(env.Query(o.Selection), o.Nodes, true)
	query.Inputs = slices.DeleteFunc(query.Inputs, func(input inspect.Input) bool { return input == inspect.InputOtherSeeds })
	query.Nodes, query.SafetyCopy, query.SkipSecrets = source.Always, source.Always, o.SkipSecrets
	return query
}

func checkDumpable(s *inspect.Snapshot) error {
	switch {
	case s.Redaction != nil:
		return fmt.Errorf("%s is from a dump already", s.ID())
	case slices.ContainsFunc(s.Copies, func(c *inspect.Copy) bool { return c.Detached }):
		return fmt.Errorf("the input has an export or a bare state of %s, and a dump holds only objects: leave that file out", s.ID())
	default:
		return nil
	}
}

// addProblems fails for what check would fail for, and warns of the other reads that have failed.
func (r *result) addProblems(read redact.Read) {
	for i, s := range read.Shoots {
		r.FailOnGaps(s.Gaps)
		for _, gap := range s.Gaps {
			if gap.Err != nil && !gap.Failed && gap.Input != inspect.InputPersisted {
				r.Warn("not in the dump: %s", gap.Reason)
			}
		}
		r.addProblemsAround(s, read.Around.Shoots[s])
		if read.Destinations != nil {
			for _, failure := range read.Destinations[i].Failures {
				r.Fail(errors.New(failure))
			}
		}
	}
}

func (r *result) addProblemsAround(s *inspect.Snapshot, around *source.ShootSurroundings) {
	for _, seed := range around.OtherSeeds {
		switch {
		case seed.Unread != nil:
			r.Fail(seed.Unread)
		case seed.Err != nil && !s.Stage().IsIdle() && (seed.IsConfigured || seed.Name == s.BoundTo()):
			r.Warn("the dump lacks seed %s: %v", seed.Name, seed.Err)
		}
	}
	for _, events := range around.Events {
		if events.Err != nil {
			r.Warn("the dump lacks Events: %v", events.Err)
		}
	}
}

func write(ctx context.Context, o *options, data []byte) error {
	if o.Path == "" {
		return nil
	}
	err := store.WriteFile(ctx, o.Path, data, o.Overwrite)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists: pass --force to overwrite it", o.Path)
	}
	return err
}
