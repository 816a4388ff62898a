package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// selectShoots returns a verification against its safety copy or its Nodes for each selected shoot.
func (r *Summary) selectShoots(ctx context.Context, env *source.Env, o *Options) ([]*Verification, error) {
	query := env.Query(o.Selection)
	if o.Witness != inspect.SourceNodes {
		query.Inputs = []inspect.Input{inspect.InputSafetyCopy}
	}
	shoots, err := env.LoadEach(ctx, o.Selection, query, &r.Outcome)
	if err != nil {
		return nil, err
	}
	if len(shoots) == 0 {
		return nil, fmt.Errorf("there is no shoot on %s: to verify shoots that have moved, name their new seed", o.Seed)
	}
	var verifications []*Verification
	for _, s := range shoots {
		v := &Verification{Input: AgainstNodes(s, env.NowFor(s)), requiresNodes: true}
		kept := s.SafetyCopy()
		switch gap := s.Gap(inspect.InputSafetyCopy); {
		case kept == nil && o.Witness == inspect.SourceSafetyCopy:
			r.Fail(source.NoCopyError(s, inspect.SourceSafetyCopy))
			continue
		case gap != nil && gap.Failed:
			r.Warn("using the Nodes, because the safety copy was not read: %s", gap.Reason)
		// A save that has lost every machine proves nothing.
		case kept != nil && (o.Witness != "" || len(kept.State.Machines) > 0 || len(s.PoolMinimums()) == 0):
			export, err := inspect.NewExport(s, kept, env.NowFor(s))
			if err != nil {
				return nil, err
			}
			v.Input = Input{Export: export, Before: export.Copy(), IsSafetyCopy: true, Now: env.NowFor(s)}
			v.requiresNodes = o.Nodes
		}
		verifications = append(verifications, v)
	}
	if o.Wait != nil {
		// Nodes may be disappearing already.
		updateAll(ctx, env, verifications)
	}
	return verifications, nil
}

// selectExports returns a verification for each export that the user means.
func (r *Summary) selectExports(ctx context.Context, env *source.Env, o *Options) ([]*Verification, error) {
	var onSeed []*inspect.Snapshot
	if o.Seed != "" {
		var err error
		onSeed, err = env.Loader.Snapshots(ctx, source.Query{Namespace: o.Namespace, Seed: o.Seed})
		// The seed may have been emptied and deleted.
		if err != nil && !errors.Is(err, source.ErrNotFound) {
			return nil, err
		}
	}
	wanted := o.Names
	if len(wanted) == 0 {
		wanted = []source.Selection{o.Selection}
	}
	verifications, err := o.matchExports(wanted, onSeed)
	if err != nil {
		return nil, err
	}
	if err := o.checkAllFound(wanted, verifications); err != nil {
		if len(verifications) == 0 {
			return nil, err
		}
		r.Fail(err)
	}
	if wanted[0].Name == "" && len(o.Against.Skipped) > 0 {
		r.Fail(fmt.Errorf("a file in %s cannot be read, and may be the export of another shoot: fix it, move it out, or name the shoots",
			o.Against.Path))
	}
	// If the seed is being emptied, a shoot without an export would move unverified.
	isBeingEmptied := slices.ContainsFunc(verifications, func(v *Verification) bool { return v.Export.Shoot.Seed == o.Seed })
	for _, s := range onSeed {
		if isBeingEmptied && len(o.Against.Of(s)) == 0 && !s.Workerless() {
			r.Fail(cmp.Or(source.UndecodedShoot(s), fmt.Errorf("%s is on %s, but %s holds no export of it",
				s.ID(), o.Seed, o.Against.Path)))
		}
	}
	return verifications, nil
}

// matchExports takes the exports of the wanted shoots that come from the seed of the selection, or are on it now.
func (o *Options) matchExports(wanted []source.Selection, onSeed []*inspect.Snapshot) (verifications []*Verification, err error) {
	isOnSeed := map[*file.ExportFile]bool{}
	for _, s := range onSeed {
		for _, export := range o.Against.Of(s) {
			isOnSeed[export] = true
		}
	}
	selected := map[string]*file.ExportFile{}
	for _, export := range o.Against.All {
		shoot := &export.Shoot
		i := slices.IndexFunc(wanted, func(s source.Selection) bool { return matchesExport(s, shoot) })
		matchesSeed := o.Seed == "" || o.Seed == shoot.Seed || isOnSeed[export]
		if i < 0 || !matchesSeed {
			continue
		}
		id := shoot.Namespace + "/" + shoot.Name
		if selected[id] != nil {
			return nil, store.TwoExportsError(selected[id], export, id)
		}
		selected[id] = export
		before, err := export.Witness()
		if err != nil {
			return nil, err
		}
		shoot.Namespace = cmp.Or(shoot.Namespace, wanted[i].Namespace)
		verifications = append(verifications, &Verification{
			Input:         Input{Export: export.Export, Before: before, Path: export.Path},
			requiresNodes: o.Nodes,
		})
	}
	return verifications, nil
}

func (o *Options) checkAllFound(wanted []source.Selection, verifications []*Verification) error {
	var missing []string
	for _, s := range wanted {
		if !slices.ContainsFunc(verifications, func(v *Verification) bool { return matchesExport(s, &v.Export.Shoot) }) {
			missing = append(missing, cmp.Or(s.Name, s.Seed, "any shoot"))
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("%s holds no export of %s", o.Against.Path, words.List(missing, 5))
}

func matchesExport(s source.Selection, shoot *inspect.ExportedShoot) bool {
	return (s.Name == "" || s.Name == shoot.Name || s.Name == shoot.ControlPlaneNamespace) &&
		(s.Namespace == "" || shoot.Namespace == "" || s.Namespace == shoot.Namespace || s.Namespace == shoot.ControlPlaneNamespace)
}
