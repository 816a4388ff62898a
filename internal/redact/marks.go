package redact

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/machinestate/machinestate/internal/source/dump"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/pkg/validate/admission"
)

var (
	operation = oneOf(v1beta1constants.GardenerOperationReconcile, v1beta1constants.GardenerOperationMigrate,
		v1beta1constants.GardenerOperationRestore, v1beta1constants.GardenerOperationWaitForState, v1beta1constants.ShootOperationRetry)

	// The digests of states are hidden: beside the rest of a state, one would let anybody test a guess of what is left out.
	journal = present(object(fields{"boundAt": text(timestamp), "machines": scalar, "digest": text(hidden)}))

	// clearance is a digest of the Machines' names.
	clearance = matching(`sha256:[0-9a-f]{64}`)
)

// marks has no value for inspect.AnnotationComplete, which differs by kind.
func (r *redactor) marks(meta inspect.Meta, now time.Time) dump.Marks {
	marks := dump.Marks{
		Operation: operation(r, meta.Operation), Timestamp: timestamp(r, meta.Timestamp), Override: r.override(meta, now),
	}
	if json.Valid([]byte(meta.Repair)) {
		marks.Repair = string(journal(r, bytes.TrimSpace([]byte(meta.Repair))))
	}
	if marks.Repair == "" {
		marks.Repair = r.standIn(meta.Repair)
	}
	return marks
}

// override keeps one that is in force, without its reason.
func (r *redactor) override(meta inspect.Meta, now time.Time) string {
	active := admission.ActiveOverride(meta, now)
	if active == nil {
		return ""
	}
	rules := words.Map(validate.Rules(), func(rule validate.Rule) string { return rule.Name })
	return admission.Override{Rule: oneOf(rules...)(r, active.Rule), Reason: message(r, active.Reason), Expires: active.Expires}.String()
}

// confirm gives the dump's ShootState the confirmation of the original, for the same copy as it is in the dump.
func (r *redactor) confirm(s *inspect.Snapshot, stored *dump.Shoot) error {
	confirmation := s.Confirmation()
	if confirmation == nil {
		return nil
	}
	replayed, err := stored.Decode()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(allCopies(s), func(c *inspect.Copy) bool {
		return c.Source != inspect.SourceLive && c.Format.IsMachineState() && c.State.Digest() == confirmation.Digest
	})
	if i >= 0 {
		confirmation.Digest = allCopies(replayed)[i].State.Digest()
	} else {
		confirmation.Digest = r.standIn(confirmation.Digest)
	}
	value, err := json.Marshal(confirmation)
	stored.ShootState.Marks.Complete = string(value)
	return err
}
