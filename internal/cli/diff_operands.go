package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/machinestate/machinestate/internal/load"
	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// operand is one side of a diff.
type operand struct {
	shoot *inspect.Snapshot
	copy  *inspect.Copy
	// file is empty for a source of the shoot.
	file string
}

// operands resolves both sides. It returns none if there is rightly nothing to compare.
func (a *app) operands(ctx context.Context, o *diffOptions) ([]operand, error) {
	if len(o.operands) == 0 {
		return a.defaultOperands(ctx, o)
	}
	sides := make([]operand, len(o.operands))
	var inputs []inspect.Input
	var files errgroup.Group
	for i, name := range o.operands {
		if slices.Contains(sourceNames(), name) {
			inputs = append(inputs, inspect.Source(name).Input())
			continue
		}
		files.Go(func() (err error) {
			sides[i], err = a.fileOperand(ctx, name, o)
			return err
		})
	}
	if err := files.Wait(); err != nil || len(inputs) == 0 {
		return sides, err
	}

	selected := o.selection
	// A file names its shoot, and in a garden the namespace too.
	if named := cmp.Or(sides[0].shoot, sides[1].shoot); named != nil && named.Namespace != "" && *a.kube.Namespace == "" && (o.shoot == "" || o.shoot == named.Name) {
		selected.shoot = named.ID()
	} else if named != nil && o.shoot == "" && len(o.files) == 0 {
		selected.shoot = named.Name
	}
	_, snapshots, err := a.load(ctx, &selected, inputs...)
	s, err := exactlyOne(snapshots, err)
	if err != nil {
		return nil, err
	}
	for i, name := range o.operands {
		if sides[i].file != "" {
			continue
		}
		if sides[i] = (operand{shoot: s, copy: pick(s, name)}); sides[i].copy == nil {
			return nil, absent(s, name)
		}
	}
	a.failOnGaps(s)
	return sides, nil
}

func (a *app) fileOperand(ctx context.Context, path string, o *diffOptions) (operand, error) {
	files, err := a.readFiles(o.recursive, path)
	if errors.Is(err, fs.ErrNotExist) {
		return operand{}, fmt.Errorf("%q is neither a file nor one of %s", path, strings.Join(sourceNames(), ", "))
	} else if err != nil {
		return operand{}, err
	}
	snapshots, err := files.Snapshots(ctx, snapshot.Query{})
	if len(snapshots) > 1 && o.shoot != "" {
		query, _ := a.query(&selection{shoot: o.shoot, files: []string{path}})
		snapshots, err = files.Snapshots(ctx, query)
	}
	s, err := exactlyOne(snapshots, err)
	if err == nil && s.DefaultCopy() == nil {
		err = absent(s, "")
	}
	if err != nil {
		return operand{}, fmt.Errorf("%s: %w", path, err)
	}
	return operand{shoot: s, copy: s.DefaultCopy(), file: path}, nil
}

func (a *app) defaultOperands(ctx context.Context, o *diffOptions) ([]operand, error) {
	_, snapshots, err := a.load(ctx, &o.selection, load.CopyInputs...)
	s, err := exactlyOne(snapshots, err)
	if err != nil {
		return nil, err
	}
	a.failOnGaps(s)
	saved, live, worker := s.Copy(inspect.SourceShootState), s.Copy(inspect.SourceLive), s.Copy(inspect.SourceWorker)
	left, right := cmp.Or(saved, s.Copy(inspect.SourceShootStateWorker)), cmp.Or(worker, live)
	if left == nil && worker != nil {
		left = live
	}
	switch {
	case left != nil && right != nil:
		return []operand{{shoot: s, copy: left}, {shoot: s, copy: right}}, nil
	case a.code == exitIncomplete:
		return nil, nil
	case left != nil && !s.Workerless():
		return nil, absent(s, string(inspect.SourceLive))
	case left == nil && s.Saved() && len(s.PoolMinimums()) > 0:
		return nil, absent(s, string(inspect.SourceShootState))
	}
	a.inform("Nothing to compare: " + render.WhyAbsent(s, inspect.SourceShootState) + ".")
	if o.output == render.JSON || o.output == render.YAML {
		return nil, printData(a, o.output, &render.Comparison{Changes: []inspect.Change{}})
	}
	return nil, nil
}
