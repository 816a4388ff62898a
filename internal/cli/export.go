package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/atomicfile"
	"github.com/machinestate/machinestate/internal/dump"
	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

type exportOptions struct {
	selection
	from, output string
	path         string
	force        bool
}

func (a *app) exportCommand() *cobra.Command {
	o := &exportOptions{output: render.YAML}
	cmd := &cobra.Command{
		Use:   "export [SHOOT]",
		Short: "Save a copy of the machine state, without any secret",
		Long: `Save one copy of a shoot's machine state. It holds nothing else of the ShootState.

yaml and json write a MachineStateExport, which diff, verify, repair and -f
read. raw is the compressed form that Gardener reads. manifests is a List of
Machines and MachineSets for kubectl create.`,
		Example: `  # Before a migration
  kubectl machinestate export shop -n garden-dev --output-file shop.yaml

  # One file per shoot, before emptying a seed
  kubectl machinestate export --seed seed-a --output-file before/`,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.export(cmd.Context(), o) },
	}
	a.addSelectionFlags(cmd, &o.selection)
	fromFlag(cmd, &o.from)
	outputFlag(cmd, &o.output, render.YAML, render.JSON, render.Raw, render.Manifests)
	cmd.Flags().StringVar(&o.path, "output-file", "", "Write to `PATH` with mode 0600; a folder for several shoots")
	cmd.Flags().BoolVar(&o.force, "force", false, "Overwrite files that exist")
	return cmd
}

func (a *app) export(ctx context.Context, o *exportOptions) error {
	if o.path == dump.Stdin {
		o.path = ""
	}
	if o.many() && o.path == "" {
		return errors.New("several shoots need a folder: pass --output-file DIR")
	}
	_, snapshots, err := a.load(ctx, &o.selection, inputsFor(o.from)...)
	if err != nil {
		return err
	}
	info, statErr := os.Stat(o.path)
	folder := o.many() || (statErr == nil && info.IsDir()) || (o.path != "" && os.IsPathSeparator(o.path[len(o.path)-1]))
	if folder {
		err = os.MkdirAll(o.path, 0o700)
	} else {
		_, err = exactlyOne(snapshots, nil)
	}
	if err != nil {
		return err
	}

	ctx, stop := interruptible(ctx)
	defer stop()
	for _, s := range snapshots {
		path := o.path
		if folder {
			extension := map[bool]string{true: ".json", false: ".yaml"}[o.output == render.JSON || o.output == render.Raw]
			path = filepath.Join(path, atomicfile.Name(cmp.Or(s.Namespace, s.ControlPlaneNamespace), s.Name)+extension)
		}
		if err := cmp.Or(ctx.Err(), a.exportShoot(ctx, o, s, path)); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			a.fail(err)
		}
	}
	return nil
}

func (a *app) exportShoot(ctx context.Context, o *exportOptions, s *inspect.Snapshot, path string) error {
	c := pick(s, o.from)
	// A copy that could not be read matters if it would have been chosen.
	complete := true
	for _, source := range s.SourceOrder() {
		if gap := s.Gap(source.Input()); gap != nil && gap.Failed {
			complete = false
			a.fail(errors.New(gap.Reason))
		}
		if c != nil && c.Source == source {
			break
		}
	}
	switch {
	case c == nil && !complete:
		return nil
	case c == nil && o.many():
		a.warn("%v", absent(s, o.from))
		return nil
	case c == nil:
		return absent(s, o.from)
	case c.Err != nil:
		return unreadable(s, c)
	}
	if err := partial(s, c); err != nil {
		return err
	}
	data, err := render.Export(o.output, s, c, a.now)
	if err != nil {
		return fmt.Errorf("%s: %w", s.ID(), err)
	}

	a.warnOfLeftOut(s, c)
	if len(c.State.Machines) == 0 && len(s.PoolMinimums()) > 0 {
		a.warn("%s of %s holds no machine, though the shoot needs some", c.Source, s.ID())
	}
	if c.Source == inspect.SourceShootState && s.Stage() == inspect.StageMigrating && !s.Saved() {
		a.warn("the migration of %s has not saved yet, so this is an older backup; --from live has the seed's objects", s.ID())
	}
	done := fmt.Sprintf("Exported %s of %s (%s)", c.Source, s.ID(), c.Describe())
	if path == "" {
		a.out.Raw(data)
		a.inform(done + ".")
		return nil
	}
	if err := atomicfile.Write(ctx, path, data, o.force); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists: pass --force to overwrite it", path)
	} else if err != nil {
		return err
	}
	a.inform(done + " to " + path + ".")
	return nil
}

func (a *app) warnOfLeftOut(s *inspect.Snapshot, c *inspect.Copy) {
	if len(c.LeftOut) > 0 {
		names := words.Map(c.LeftOut, func(m inspect.LeftOut) string { return words.Short(m.Name, s.ControlPlaneNamespace) })
		a.warn("%s of %s would be left out by gardenlet, and so are here: %s", words.Count(len(names), "machine"), s.ID(), words.List(names, 3))
	}
}
