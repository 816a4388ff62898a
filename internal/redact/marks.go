package redact

import (
	"encoding/json"
	"slices"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/internal/repair/planner"
	"github.com/machinestate/machinestate/internal/source/dump"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/pkg/validate/admission"
)

var (
	operation = oneOf(v1beta1constants.GardenerOperationReconcile, v1beta1constants.GardenerOperationMigrate,
		v1beta1constants.GardenerOperationRestore, v1beta1constants.GardenerOperationWaitForState, v1beta1constants.ShootOperationRetry)

	// clearance is a digest of the Machines' names.
	clearance = matching(`sha256:[0-9a-f]{64}`)
)

// marks has stand-ins for what a repair has written. markRepair replaces those of a ShootState.
func (r *redactor) marks(meta inspect.Meta, now time.Time) dump.Marks {
	return dump.Marks{
		Operation: operation(r, meta.Operation), Timestamp: timestamp(r, meta.Timestamp), Override: r.override(meta, now),
		Repair: r.standIn(meta.Repair),
	}
}

// override keeps one that is in force, without its reason, and one that a repair has left, which the next one removes.
func (r *redactor) override(meta inspect.Meta, now time.Time) string {
	var override admission.Override
	isActive, isOwn := admission.ActiveOverride(meta, now) != nil, planner.IsOwnOverride(meta.Override)
	if (!isActive && !isOwn) || json.Unmarshal([]byte(meta.Override), &override) != nil {
		return ""
	}
	rules := words.Map(validate.Rules(), func(rule validate.Rule) string { return rule.Name })
	override.Rule, override.ResourceVersion = oneOf(rules...)(r, override.Rule), ""
	if !isOwn {
		override.Reason = message(r, override.Reason)
	}
	// A dump has no resourceVersions, so any keeps the override out of force.
	if !isActive {
		override.ResourceVersion = placeholder
	}
	return override.String()
}

// markRepair gives the dump's ShootState the journal and the confirmation of the original. Each has the digest of a
// state, which would let anybody test a guess of what is left out. So it gets that of the same state as it is in the dump.
func (r *redactor) markRepair(s *inspect.Snapshot, stored *dump.Shoot, now time.Time) error {
	if s.ShootState == nil || s.ShootState.Repair+s.ShootState.Complete == "" {
		return nil
	}
	replayed, err := stored.Decode()
	if err != nil {
		return err
	}
	translate := func(digest string, digestOf func(*inspect.Snapshot, *inspect.Copy) string) string {
		i := slices.IndexFunc(allCopies(s), func(c *inspect.Copy) bool {
			return c.Source != inspect.SourceLive && c.Format.IsMachineState() && digestOf(s, c) == digest
		})
		if i < 0 {
			return r.standIn(digest)
		}
		return digestOf(replayed, allCopies(replayed)[i])
	}
	marks := &stored.ShootState.Marks
	if journal, isJournal := planner.RewriteJournal(s.ShootState.Repair, func(digest string) string {
		return translate(digest, func(s *inspect.Snapshot, c *inspect.Copy) string {
			if export, err := inspect.NewExport(s, c, now); err == nil {
				return export.Digest
			}
			return ""
		})
	}); isJournal {
		marks.Repair = journal
	}
	confirmation := s.Confirmation()
	if confirmation == nil {
		return nil
	}
	confirmation.Digest = translate(confirmation.Digest, func(_ *inspect.Snapshot, c *inspect.Copy) string { return c.State.Digest() })
	value, err := json.Marshal(confirmation)
	marks.Complete = string(value)
	return err
}
