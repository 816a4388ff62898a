package operations

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/migrate"
	"github.com/machinestate/machinestate/pkg/inspect"
)

const (
	// maxOutages is how often a shoot that was ready is tried again after a cluster has failed to answer.
	maxOutages = 5
	// maxConflicts is how often in a row a shoot is checked again before others go ahead.
	maxConflicts = 3
	// maxRejections gives credentials that have just expired the time to be renewed.
	maxRejections = 3
)

// hasFreeSlot allows one migration until one has been verified. A shoot without machines counts for that only if
// no other has any. A shoot that is a seed moves alone.
func (r *migrateRun) hasFreeSlot() bool {
	underWay := r.filter(func(m *move) bool { return m.followed != nil })
	needsMachines := slices.ContainsFunc(r.moves, func(m *move) bool { return m.isOpen() && m.Machines > 0 })
	limit := 1
	if slices.ContainsFunc(r.moves, func(m *move) bool { return m.State == migrate.Done && (m.Machines > 0 || !needsMachines) }) {
		limit = r.MaxParallel
	}
	return !r.blind && len(underWay) < limit && !slices.ContainsFunc(underWay, func(m *move) bool { return m.hostedSeed != "" })
}

// next returns the shoot whose turn it is, or nil.
func (r *migrateRun) next() *move {
	othersOpen := slices.ContainsFunc(r.moves, func(m *move) bool { return m.isOpen() && m.hostedSeed == "" })
	for _, m := range r.moves {
		if m.isQueued() && (m.State == migrate.Ready || m.due) && (m.hostedSeed == "" || !othersOpen) {
			return m
		}
	}
	return nil
}

// startNext tries to start one shoot, and reports whether another can be tried before the next poll.
func (r *migrateRun) startNext(ctx context.Context) bool {
	m := r.next()
	if m == nil || !r.hasFreeSlot() || ctx.Err() != nil {
		return false
	}
	goOn := r.start(ctx, m)
	r.stopAfterFailure()
	r.Observer.Changed(r.items())
	return goOn
}

// start checks, exports and binds a shoot, all from one read.
func (r *migrateRun) start(ctx context.Context, m *move) (goOn bool) {
	shoots, err := r.env.loadKeys(ctx, currentSeeds([]*move{m}), r.checkQuery())
	if err != nil {
		r.gardenFailed(ctx, err)
		return false
	}
	r.rejections = 0
	s := shoots[m.key()]
	if s != nil && r.resume(m, s) {
		return false
	}
	if !r.isCandidate(m, s) {
		return true
	}
	a := r.fullCheck(ctx, m, s)
	if a.State == migrate.Ready && m.hostedSeed != "" {
		a.State, a.Detail = r.checkHostedSeed(ctx, m.hostedSeed)
	}
	// The check can take a while, and a seed may have failed meanwhile.
	if r.watchSeeds(ctx); ctx.Err() != nil || r.blind || !m.isQueued() {
		return false
	}
	m.due = false
	if errs := unread(s, a); len(errs) > 0 {
		r.postpone(m, errs[0])
		return true
	}
	r.adopt(m, s, a)
	if a.State != migrate.Ready {
		return true
	}
	r.warnOfSeeds(s, a.Destination)

	export, err := r.export(ctx, m, s)
	if ctx.Err() != nil {
		return false
	}
	if err != nil {
		m.set(migrate.Failed, fmt.Sprintf("It is not bound, because its export has failed: %v.", err), "")
		r.outcome.fail(err)
		return false
	}
	return r.bind(ctx, m, s, export)
}

// gardenFailed waits out a garden that does not answer.
func (r *migrateRun) gardenFailed(ctx context.Context, err error) {
	r.blind = true
	if kube.IsPermanent(err) {
		r.rejections++
	}
	switch {
	case ctx.Err() != nil:
	case r.rejections >= maxRejections:
		r.outcome.fail(err)
		r.stop("the garden cannot be read")
	default:
		r.warn("retrying: %v", err)
	}
}

// postpone lets a shoot wait after a failed request, and blocks it if that keeps happening.
func (r *migrateRun) postpone(m *move, err error) {
	m.outages++
	m.set(migrate.Waiting, fmt.Sprintf("Retrying: %v.", err), "")
	if m.outages > maxOutages {
		m.set(migrate.Blocked, fmt.Sprintf("It is not bound, because a request keeps failing: %v.", err), "")
		r.outcome.fail(err)
	}
}

// export writes the record first, so that every export that this command writes has one.
func (r *migrateRun) export(ctx context.Context, m *move, s *inspect.Snapshot) (*inspect.Export, error) {
	// The seed of a workerless shoot need not serve the Machine API.
	live := cmp.Or(s.Copy(inspect.SourceLive), (&inspect.Objects{}).Copy())
	data, err := r.Encode(s, live, r.env.stamp())
	if err != nil {
		return nil, err
	}
	if m.record == nil {
		if err := r.Folder.SetExportAside(m.key()); err != nil {
			return nil, err
		}
	}
	m.record = migrate.NewRecord(s, m.Item)
	if err := r.Folder.SaveRecord(ctx, m.record); err != nil {
		return nil, err
	}
	var secrets Outcome
	secrets.warnOfSecrets(s, live)
	m.Warnings = append(m.Warnings, secrets.Warnings...)
	return r.Folder.SaveExport(ctx, m.key(), data)
}

// bind succeeds only for the Shoot as it was checked. Ctrl-C does not cut the request off, so that its result is known.
func (r *migrateRun) bind(ctx context.Context, m *move, s *inspect.Snapshot, export *inspect.Export) (goOn bool) {
	ctx = context.WithoutCancel(ctx)
	patch, _ := json.Marshal(map[string]map[string]string{"metadata": {"resourceVersion": s.Shoot.ResourceVersion}, "spec": {"seedName": m.To}})
	err := r.env.Access.Garden.PatchOrUpdate(ctx, kube.Shoots.Named(m.Namespace, m.Name).Sub("binding"), patch)
	switch {
	case err == nil:
		m.BoundAt = r.timestamp()
		r.beginFollowing(m, export)
		r.saveRecord(ctx, m)
		return true
	case apierrors.IsConflict(err):
		// The Shoot has changed since the check, so it is checked again.
		if m.conflicts++; m.conflicts%maxConflicts == 0 {
			m.set(migrate.Waiting, "The Shoot keeps changing between the check and the binding.", "")
		}
		return m.State == migrate.Waiting
	// A bare 500 is one of Gardener's refusals, or a write that has timed out and may have succeeded.
	case kube.IsRefusal(err) && !apierrors.IsInternalError(err):
		m.set(migrate.Blocked, fmt.Sprintf("The binding was refused: %v.", err), "")
		return true
	case kube.IsPermanent(err):
		m.set(migrate.Blocked, fmt.Sprintf("It cannot be bound: %v.", err), "")
		r.outcome.fail(err)
		return true
	default:
		r.beginFollowing(m, export)
		m.Detail = fmt.Sprintf("It is not known whether the binding was accepted: %v.", err)
		m.followed.err = err
		return false
	}
}

func (r *migrateRun) saveRecord(ctx context.Context, m *move) {
	m.record.Shoot = m.Item
	if err := r.Folder.SaveRecord(context.WithoutCancel(ctx), m.record); err != nil {
		r.outcome.fail(err)
		r.stop("the folder cannot be written")
	}
}
