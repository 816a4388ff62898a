package migrate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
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

// start checks, exports and binds a shoot, all from one read.
func (r *run) start(ctx context.Context, m *move) (goOn bool) {
	shoots, err := r.env.LoadKeys(ctx, currentSeeds([]*move{m}), r.checkQuery())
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
	if a.State == Ready && m.hostedSeed != "" {
		a.State, a.Detail = r.checkHostedSeed(ctx, m.hostedSeed)
	}
	// The check can take a while, and a seed may have failed meanwhile.
	r.watchSeeds(ctx)
	r.watchDeadline()
	if ctx.Err() != nil || r.hasFailedRead || !m.isQueued() {
		return false
	}
	m.due = false
	if err := cmp.Or(append(unread(s, a), a.Outage)...); err != nil {
		r.postpone(m, err)
		return true
	}
	r.applyAssessment(m, s, a)
	if a.State == Waiting && a.NeedsRepair {
		m.wasRepairedFirst, m.due, m.Detail = true, false, "It is being repaired."
		r.startRepair(m, "", strings.TrimPrefix(a.Detail, repairedAtItsTurn), "")
	}
	if a.State != Ready {
		return !a.AwaitsGuard
	}
	r.warnOfSeeds(s, a.Destination)

	export, err := r.export(ctx, m, s)
	if ctx.Err() != nil {
		return false
	}
	if err != nil {
		m.set(Failed, fmt.Sprintf("It is not bound, because its export has failed: %v.", err), "")
		r.outcome.Fail(err)
		return false
	}
	return r.bind(ctx, m, s, export)
}

// gardenFailed waits out a garden that does not answer.
func (r *run) gardenFailed(ctx context.Context, err error) {
	r.hasFailedRead = true
	if kube.IsPermanent(err) {
		r.rejections++
	}
	switch {
	case ctx.Err() != nil:
	case r.rejections >= maxRejections:
		r.outcome.Fail(err)
		r.stop("the garden cannot be read")
	default:
		r.warn("retrying: %v", err)
	}
}

// postpone lets a shoot wait after a failed request, and blocks it if that keeps happening.
func (r *run) postpone(m *move, err error) {
	m.outages++
	m.set(Waiting, fmt.Sprintf("Retrying: %v.", err), "")
	if m.outages > maxOutages {
		m.set(Blocked, fmt.Sprintf("It is not bound, because a request keeps failing: %v.", err), "")
		r.outcome.Fail(err)
	}
}

// export writes the record first, so that every export that this command writes has one.
func (r *run) export(ctx context.Context, m *move, s *inspect.Snapshot) (*inspect.Export, error) {
	// The seed of a workerless shoot need not serve the Machine API.
	live := cmp.Or(s.Copy(inspect.SourceLive), (&inspect.Objects{}).Copy())
	data, err := r.Encode(s, live, r.env.Stamp())
	if err != nil {
		return nil, err
	}
	if m.record == nil {
		if err := r.Folder.SetExportAside(m.key()); err != nil {
			return nil, err
		}
	}
	m.record = newRecord(s, m.Item)
	m.record.TrueConditions = s.TrueConditions()
	if err := r.Folder.SaveRecord(ctx, m.record); err != nil {
		return nil, err
	}
	var secrets source.Outcome
	secrets.WarnOfSecrets(s, live)
	m.addWarnings(secrets.Warnings...)
	return r.Folder.SaveExport(ctx, m.key(), data)
}

// bind succeeds only for the Shoot as it was checked. Ctrl-C does not cut the request off, so that its result is known.
func (r *run) bind(ctx context.Context, m *move, s *inspect.Snapshot, export *inspect.Export) (goOn bool) {
	ctx = context.WithoutCancel(ctx)
	// If the run is killed now, its report must not call a bound shoot ready.
	m.set(Moving, "Its binding is being sent.", "")
	isAnnounced := r.writeChanges(m)
	if m.set(Ready, "", ""); !isAnnounced {
		r.stopAfterFolderFailure()
		return false
	}
	patch, _ := json.Marshal(map[string]map[string]string{
		"metadata": {"resourceVersion": s.Shoot.ResourceVersion}, "spec": {"seedName": m.To},
	})
	err := r.env.Access.Garden.PatchOrUpdate(ctx, kube.Shoots.Named(m.Namespace, m.Name).Sub("binding"), patch)
	switch {
	case err == nil:
		m.BoundAt = r.timestamp()
		r.beginFollowing(m, export)
		m.lastRead = m.BoundAt
		r.saveRecord(ctx, m)
		r.announceBinding(ctx, m)
		return true
	case apierrors.IsConflict(err):
		// The Shoot has changed since the check, so it is checked again.
		m.conflicts++
		if m.conflicts%maxConflicts == 0 {
			m.set(Waiting, "The Shoot keeps changing between the check and the binding.", "")
		}
		return m.State == Waiting
	// A bare 500 is one of Gardener's refusals, or a write that has timed out and may have succeeded.
	case kube.IsRefusal(err) && !apierrors.IsInternalError(err):
		m.set(Blocked, fmt.Sprintf("The binding was refused: %v.", err), "")
		return true
	case kube.IsPermanent(err):
		m.set(Blocked, fmt.Sprintf("It cannot be bound: %v.", err), "")
		r.outcome.Fail(err)
		return true
	default:
		r.beginFollowing(m, export)
		m.Detail = fmt.Sprintf("It is not known whether the binding was accepted: %v.", err)
		m.bindErr = err
		return false
	}
}

func (r *run) announceBinding(ctx context.Context, m *move) {
	r.leaveEvent(ctx, m, false, "MachineStateBound",
		fmt.Sprintf("has exported the machines, and bound the shoot from %s to %s.", m.From, m.To))
}

func (r *run) saveRecord(ctx context.Context, m *move) {
	m.record.Shoot = m.Item
	if err := r.Folder.SaveRecord(context.WithoutCancel(ctx), m.record); err != nil {
		r.folderFailed(err)
	}
}
