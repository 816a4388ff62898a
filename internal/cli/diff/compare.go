package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/machinestate/machinestate/internal/redact"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// operand is one side of a diff: a source of the selected shoot, or else a file.
type operand struct {
	Source inspect.Source
	Path   string
}

type options struct {
	source.Selection
	// Operands has two elements, or none to compare the saved state with the seed.
	Operands  []operand
	Recursive bool
	Stdin     io.Reader
	ShowNoise bool
}

func (o *options) comparesFiles() bool {
	return len(o.Operands) == 2 && o.Operands[0].Source == "" && o.Operands[1].Source == ""
}

// resolvedOperand is an operand that has been read. Path is empty for a source.
type resolvedOperand struct {
	Shoot *inspect.Snapshot
	Copy  *inspect.Copy
	Path  string

	skippedFiles []string
}

// diffResult has the differences between two copies.
type diffResult struct {
	source.Outcome
	// Sides is nil if nothing was compared. If that is not an error, NothingToCompare says why.
	Sides            []resolvedOperand
	NothingToCompare string
	Changes          []inspect.Change
}

func (o resolvedOperand) isRedacted() bool { return o.Shoot.IsRedacted(o.Copy) }

// compare compares two copies. It does not use env if both operands are files.
func compare(ctx context.Context, env *source.Env, o options) (*diffResult, error) {
	result := &diffResult{Changes: []inspect.Change{}}
	resolve := result.resolveOperands
	if len(o.Operands) == 0 {
		resolve = result.selectDefaultSides
	}
	if err := resolve(ctx, env, &o); err != nil {
		return nil, err
	}
	if result.Sides == nil {
		return result, nil
	}

	for _, side := range result.Sides {
		if err := source.CheckComplete(side.Shoot, side.Copy); err != nil {
			return nil, err
		}
		switch stage := side.Shoot.Stage(); {
		case side.Copy.Format == inspect.FormatForeign:
			result.Warn("%s holds %s, which counts as no machines", cmp.Or(side.Path, string(side.Copy.Source)), side.Copy.Describe())
		case side.Copy.Source == inspect.SourceLive && stage.UnderWay():
			result.Warn("a migration is under way (%s), so live may be incomplete for now", stage)
		case side.Copy.Source == inspect.SourceNodes:
			result.WarnOfUnnamedNodes(side.Shoot)
		}
		result.Warnings = append(result.Warnings, side.skippedFiles...)
		result.WarnOfLeftOut(side.Shoot, side.Copy)
	}
	left, right := result.Sides[0], result.Sides[1]
	if left.Shoot.Name != right.Shoot.Name {
		result.Warn("comparing two shoots, %s and %s", left.Shoot.ID(), right.Shoot.ID())
	}
	before, after := left.Copy, right.Copy
	// The stand-ins of a dump are only comparable with its own.
	isOneDump := left.Shoot == right.Shoot && left.isRedacted() == right.isRedacted()
	if (left.isRedacted() || right.isRedacted()) && !isOneDump {
		before, after = redact.Comparable(before), redact.Comparable(after)
		result.Warn("only the fields that a dump keeps are compared")
	}
	result.Changes = append(result.Changes, inspect.DiffCopies(before, after, inspect.DiffOptions{KeepNoise: o.ShowNoise})...)
	result.Found = len(result.Changes) > 0
	return result, nil
}

func (r *diffResult) resolveOperands(ctx context.Context, env *source.Env, o *options) error {
	r.Sides = make([]resolvedOperand, len(o.Operands))
	var inputs []inspect.Input
	var files errgroup.Group
	for i, operand := range o.Operands {
		if operand.Source != "" {
			inputs = append(inputs, operand.Source.Input())
			continue
		}
		files.Go(func() (err error) {
			r.Sides[i], err = readFileSide(ctx, operand.Path, o)
			return err
		})
	}
	if err := files.Wait(); err != nil || len(inputs) == 0 {
		return err
	}

	selection := o.Selection
	// A file names its shoot, and usually the namespace too.
	switch named := cmp.Or(r.Sides[0].Shoot, r.Sides[1].Shoot); {
	case named == nil:
	case named.Namespace != "" && o.Namespace == "" && (o.Name == "" || o.Name == named.Name):
		selection = source.Selection{Namespace: named.Namespace, Name: named.Name}
	case o.Name == "" && env.Access != nil:
		selection.Name = named.Name
	}
	s, err := env.LoadOne(ctx, selection, inputs...)
	if err != nil {
		return err
	}
	for i, operand := range o.Operands {
		if operand.Source == "" {
			continue
		}
		c := source.SelectCopy(s, operand.Source)
		if c == nil {
			return source.NoCopyError(s, operand.Source)
		}
		r.Sides[i].Shoot, r.Sides[i].Copy = s, c
	}
	r.FailOnGaps(s.Gaps)
	return nil
}

func readFileSide(ctx context.Context, path string, o *options) (resolvedOperand, error) {
	files, err := file.ReadFiles([]string{path}, o.Recursive, o.Stdin)
	if errors.Is(err, fs.ErrNotExist) {
		return resolvedOperand{}, fmt.Errorf("%q is neither a file nor one of %s", path, strings.Join(source.CopyNames(), ", "))
	}
	if err != nil {
		return resolvedOperand{}, err
	}
	// The only shoot of a file is used whatever its name, so that two shoots can be compared.
	env := &source.Env{Loader: files}
	s, err := env.LoadOne(ctx, source.Selection{})
	if err != nil && o.Name != "" {
		s, err = env.LoadOne(ctx, o.Selection)
	}
	if err == nil && s.FailedGap() != nil {
		err = &source.GapError{Gap: *s.FailedGap()}
	}
	if err == nil && s.DefaultCopy() == nil {
		err = source.NoCopyError(s, "")
	}
	if err != nil {
		return resolvedOperand{}, fmt.Errorf("%s: %w", path, err)
	}
	return resolvedOperand{Shoot: s, Copy: s.DefaultCopy(), Path: path, skippedFiles: files.Skipped}, nil
}

func (r *diffResult) selectDefaultSides(ctx context.Context, env *source.Env, o *options) error {
	s, err := env.LoadOne(ctx, o.Selection, source.CopyInputs("")...)
	if err != nil {
		return err
	}
	r.FailOnGaps(s.Gaps)
	live := s.Copy(inspect.SourceLive)
	worker := s.Copy(inspect.SourceWorker)
	left := cmp.Or(s.Copy(inspect.SourceShootState), s.Copy(inspect.SourceShootStateWorker))
	if left == nil && worker != nil {
		left = live
	}
	right := cmp.Or(worker, live)
	switch {
	case left != nil && right != nil:
		r.Sides = []resolvedOperand{{Shoot: s, Copy: left}, {Shoot: s, Copy: right}}
	case len(r.Errors) > 0:
	case left != nil && !s.Workerless():
		return source.NoCopyError(s, inspect.SourceLive)
	case left == nil && s.Saved() && len(s.PoolMinimums()) > 0:
		return source.NoCopyError(s, inspect.SourceShootState)
	default:
		r.NothingToCompare = s.WhyAbsent(inspect.SourceShootState)
	}
	return nil
}
