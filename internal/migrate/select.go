package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// selectShoots returns the shoots that the user means, with nothing but their Shoot and Seed. A named shoot
// may have left the seed of the selection, so that is not compared yet.
func (r *run) selectShoots(ctx context.Context) (shoots []*inspect.Snapshot, err error) {
	switch {
	case r.Plan != nil:
		shoots, err = r.loadPlanned(ctx)
	case r.IsGroup():
		if shoots, err = r.env.List(ctx, r.Selection); err == nil && len(shoots) == 0 && r.Folder.isNew() {
			return nil, errors.New(r.noMatch())
		}
	}
	for _, name := range r.Named() {
		s, err := r.env.LoadOne(ctx, source.Selection{
			Namespace: name.Namespace, Name: name.Name, AllNamespaces: name.AllNamespaces || name.Seed != "",
		})
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(shoots, func(other *inspect.Snapshot) bool { return other.ID() == s.ID() }) {
			shoots = append(shoots, s)
		}
	}
	if i := slices.IndexFunc(shoots, func(s *inspect.Snapshot) bool { return s.Shoot == nil && source.UndecodedShoot(s) == nil }); i >= 0 {
		return nil, fmt.Errorf("the input has no Shoot %s", shoots[i].ID())
	}
	return shoots, err
}

// loadPlanned returns those shoots of the saved plan that exist, in its order.
func (r *run) loadPlanned(ctx context.Context) (shoots []*inspect.Snapshot, _ error) {
	keys := map[source.Key]string{}
	for _, planned := range r.Plan.Shoots {
		keys[planned.key()] = planned.From
	}
	byKey, err := r.env.LoadKeys(ctx, keys, source.Query{})
	for _, planned := range r.Plan.Shoots {
		if s := byKey[planned.key()]; s != nil {
			shoots = append(shoots, s)
		}
	}
	return shoots, err
}

// isNewSelector reports whether the folder's runs have all had other labels. A selector matches nothing once its shoots have
// left the seed, but a new one that does is a mistake.
func (r *run) isNewSelector() bool {
	runs := r.journal.history.runs
	return r.Labels != nil && len(runs) > 0 &&
		!slices.ContainsFunc(runs, func(run RunReport) bool { return run.Selector == r.Labels.String() })
}

func (r *run) noMatch() string {
	query := r.env.Query(r.Selection)
	if query.Namespace == "" {
		return "no shoot matches " + query.Filters()
	}
	return fmt.Sprintf("no shoot in namespace %q matches %s", query.Namespace, query.Filters())
}

// isCandidate blocks a shoot that is no longer, or never was, one to move. s may be nil.
func (r *run) isCandidate(m *move, s *inspect.Snapshot) bool {
	selection, planned := source.Query{Seed: r.Seed, Labels: r.Labels}, r.planned(m.key())
	switch {
	case s == nil:
		m.set(Blocked, "It no longer exists.", "")
	case s.Shoot == nil:
		err := source.UndecodedShoot(s)
		m.set(Blocked, fmt.Sprintf("It cannot be read: %v.", err), "")
		r.outcome.Fail(err)
	case planned != nil && planned.UID != s.Shoot.UID:
		m.set(Blocked, "It is not the shoot of the plan, but another with the same name.", "")
	case !s.Stage().IsKnown():
		m.set(Blocked, "There is no verdict: "+s.WhyStageIsUnknown()+".", "")
	// No --suppress lifts this: after a second binding, Gardener starts machine-controller-manager without a restore.
	case !s.Stage().IsIdle():
		m.set(Blocked, fmt.Sprintf("It is already moving to %s (%s), and was not bound with the folder %s.",
			cmp.Or(s.BoundTo(), s.SeedName()), s.Stage(), r.Folder.Path),
			r.env.Advisor(s).Plugin("verify", "--wait"))
	case slices.Contains(r.seedsFor(m.key()), s.SeedName()):
		m.set(Blocked, fmt.Sprintf("It is already on %s. It was not moved with the folder %s, so there is no export to verify it against.",
			s.SeedName(), r.Folder.Path), r.env.Advisor(s).Plugin("verify"))
	case planned != nil && planned.From != s.SeedName():
		m.set(Blocked, fmt.Sprintf("It is on %s, but the plan moves it from %s.", s.SeedName(), planned.From), "")
	case !selection.Matches(s):
		m.set(Blocked, "It does not match "+selection.Filters()+".", "")
	default:
		return true
	}
	return false
}
