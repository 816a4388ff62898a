package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// mostByName is how many shoots are read one by one, which downloads no objects of other shoots. A gardenlet moves that
// many at once.
const mostByName = 20

// Follow reads the shoots once, together, and brings each Verification up to date. It is the poll of verify --wait
// and of migrate.
func Follow(ctx context.Context, env *source.Env, all []*Verification) {
	// Until a shoot is bound, only the garden is read, unless the Nodes take the place of an export.
	var unbound, toCompare []*Verification
	for _, v := range all {
		if v.isBound {
			toCompare = append(toCompare, v)
		} else {
			unbound = append(unbound, v)
		}
	}
	readTogether(ctx, env, unbound, func(lookup) source.Query { return source.Query{} })
	for _, v := range unbound {
		if v.Err != nil {
			v.HasEnded = kube.IsPermanent(v.Err)
			continue
		}
		// A pending shoot can still be bound back to its seed.
		v.isBound = !v.Latest.Stage().AwaitsMigrate() && v.HasMoved(v.Latest)
		if !v.AwaitsBinding() || v.Nodes != nil {
			toCompare = append(toCompare, v)
		}
	}

	readMachines(ctx, env, toCompare)
	for _, v := range toCompare {
		v.advance(ctx, env)
	}
}

func readMachines(ctx context.Context, env *source.Env, all []*Verification) {
	for _, requiresNodes := range []bool{false, true} {
		group := slices.DeleteFunc(slices.Clone(all), func(v *Verification) bool { return v.requiresNodes != requiresNodes })
		readTogether(ctx, env, group, func(of lookup) source.Query { return machinesQuery(requiresNodes, of) })
	}
}

// readTogether sets Latest and Err. Many shoots take one request for each kind and seed.
func readTogether(ctx context.Context, env *source.Env, all []*Verification, query func(of lookup) source.Query) {
	var byName []*Verification
	byKey, seeds := map[source.Key]*Verification{}, map[source.Key]string{}
	for _, v := range all {
		if len(all) > mostByName && v.canBeListed(env) {
			key := source.Key{Namespace: v.Export.Shoot.Namespace, Name: v.Export.Shoot.Name}
			byKey[key], seeds[key] = v, cmp.Or(v.boundTo, v.Export.Shoot.Seed)
		} else {
			byName = append(byName, v)
		}
	}
	shoots, err := env.LoadKeys(ctx, seeds, query(func(s *inspect.Snapshot) *Verification { return byKey[source.KeyOf(s)] }))
	for key, v := range byKey {
		switch {
		// The user may have the rights for each shoot, or for some, and not those for a list across namespaces.
		case err != nil && kube.IsPermanent(err), shoots[key] != nil && v.isNewlyForbidden(shoots[key]):
			byName = append(byName, v)
		case err == nil && shoots[key] == nil:
			v.setLatest(nil, fmt.Errorf("shoot %q is %w in namespace %q", key.Name, source.ErrNotFound, key.Namespace))
		default:
			v.setLatest(shoots[key], err)
		}
	}
	source.ForEach(byName, source.ParallelRequests, func(v *Verification) {
		v.readByName(ctx, env, query(v.only))
	})
}

// isNewlyForbidden reports whether the read was refused an input that the one before it was not.
func (v *Verification) isNewlyForbidden(s *inspect.Snapshot) bool {
	isForbidden := func(gap *inspect.Gap) bool { return gap != nil && apierrors.IsForbidden(gap.Err) }
	return slices.ContainsFunc(s.Gaps, func(gap inspect.Gap) bool {
		return isForbidden(&gap) && (v.Latest == nil || !isForbidden(v.Latest.Gap(gap.Input)))
	})
}

// canBeListed is false for a shoot that only a read by name finds in full.
func (v *Verification) canBeListed(env *source.Env) bool {
	hasGarden := env.Access != nil && env.Access.Garden != nil
	return hasGarden && v.Export.Shoot.Namespace != "" && (v.Latest == nil || !v.Latest.SelfHosted())
}

// advance compares the shoot that has just been read, and sets HasEnded.
func (v *Verification) advance(ctx context.Context, env *source.Env) {
	if v.Err == nil {
		if gap := v.Latest.Gap(inspect.InputShoot); gap != nil && gap.Failed && v.Latest.Shoot != nil {
			// What was read may belong to two stages, so the last report stays.
			v.Err = &source.GapError{Gap: *gap}
		} else {
			v.compareLatest(env)
		}
	}
	switch {
	case v.Latest != nil && v.Latest.GardenletGaveUp():
		v.Err, v.HasEnded = cmp.Or(v.Err, v.gaveUpError(env)), true
	case v.Err != nil:
		v.HasEnded = kube.IsPermanent(v.Err) && !v.canFollowDespiteErr(ctx, env)
	default:
		// The Shoot is read before the seed, so a report on an idle shoot was made after the restore.
		v.HasEnded = v.isBound && v.Report.Stage.IsIdle() && len(v.Report.Unsettled) == 0
	}
}

// canFollowDespiteErr reports whether the restore can still be watched. The operator needs its alarm, and may
// have access to the destination only.
func (v *Verification) canFollowDespiteErr(ctx context.Context, env *source.Env) bool {
	gap, isGap := errors.AsType[*source.GapError](v.Err)
	switch {
	case env.Access == nil || !isGap:
		return false
	case v.Latest.Stage().InDestination():
		return gap.Input == inspect.InputOtherSeeds || gap.Input == inspect.InputNodes
	case v.Latest.BoundTo() == "":
		return false
	}
	_, err := env.Access.HostSeed(ctx, v.Latest.BoundTo())
	return err == nil
}
