package safetycopy

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Keeper writes safety copies. Several may run at once: at worst, they keep a save twice.
type Keeper struct {
	Garden *kube.Client
	// Decode calls use with the decoded state, and bounds the memory that this takes.
	Decode func(ctx context.Context, raw []byte, use func(*inspect.Copy) error) error
}

// MayBeSave reports whether a write of a ShootState can need a copy, without a read. old is nil for a create.
func MayBeSave(old, current *inspect.ShootState) bool {
	newState, _ := current.Stored(inspect.SourceShootState)
	return changesState(old, current) || (old != nil && newState != nil && old.Timestamp != current.Timestamp)
}

func changesState(old, current *inspect.ShootState) bool {
	oldState, _ := old.Stored(inspect.SourceShootState)
	newState, _ := current.Stored(inspect.SourceShootState)
	return !apijson.Same(oldState, newState)
}

// Keep copies what a write saves, if that is the migration's first save or has more machines than all before it.
// It also copies what the write replaces, in case the webhook has missed that save.
func (k *Keeper) Keep(ctx context.Context, shoot *gardencorev1beta1.Shoot, old, current *inspect.ShootState) error {
	s := inspect.NewSnapshot(shoot)
	if !s.Stage().UnderWay() {
		return nil
	}
	copies, err := list(ctx, k.Garden, shoot.UID)
	if err != nil {
		return err
	}
	most := -1
	copies = usable(s, copies)
	if c := largest(copies[firstOfBinding(s, copies):]); c != nil {
		most = c.Machines
	}
	for _, w := range writesOf(shoot, old, current, most >= 0) {
		var secrets []*corev1.Secret
		err := k.Decode(ctx, w.raw, func(c *inspect.Copy) (err error) {
			if c.PastLimit() {
				return fmt.Errorf("the saved state is %w", c.Err)
			}
			switch count := len(c.State.Machines); {
			case !c.Format.IsMachineState() || count <= most:
				// Other JSON is of no use, and could hold a secret.
			case !w.isSave:
				// A copy of this, or of a smaller save after it, would pass as the witness that nothing is missing.
				most = count - 1
			default:
				most = count
				c.Time = w.time
				secrets, err = secretsOf(s, c)
			}
			return err
		})
		if err := cmp.Or(err, k.create(ctx, secrets)); err != nil {
			return err
		}
	}
	return nil
}

// write is a value of the saved state.
type write struct {
	raw  []byte
	time time.Time
	// isSave is false if anyone but gardenlet may have written it.
	isSave bool
}

// writesOf returns the values that may need a copy, the older first.
func writesOf(shoot *gardencorev1beta1.Shoot, old, current *inspect.ShootState, hasCopy bool) (writes []write) {
	before, after := inspect.NewSnapshot(shoot), inspect.NewSnapshot(shoot)
	before.ShootState, after.ShootState = old, current
	add := func(s *inspect.Snapshot) {
		if raw, ok := s.ShootState.Stored(inspect.SourceShootState); ok {
			writes = append(writes, write{raw, s.ShootState.Time(), s.SavedByGardenlet()})
		}
	}
	if !hasCopy && old != nil && before.Saved() {
		add(before)
	}
	// gardenlet saves only in the source.
	if after.Stage().EmptiesSource() {
		add(after)
	}
	return writes
}

func secretsOf(s *inspect.Snapshot, c *inspect.Copy) ([]*corev1.Secret, error) {
	now := time.Now().UTC()
	export, err := inspect.NewExport(s, c, now)
	if err != nil {
		return nil, err
	}
	if s.Stage().InDestination() {
		export.Shoot.Seed = "" // The Shoot no longer names the seed in which the state was saved.
	}
	return encode(export, summary{
		Namespace: s.Namespace, Name: s.Name, Source: export.Shoot.Seed, Destination: cmp.Or(s.BoundTo(), s.SeedName()),
		BoundAt: s.BoundAt().UTC(),
		KeptAt:  now, Machines: len(c.State.Machines),
	})
}

func (k *Keeper) create(ctx context.Context, secrets []*corev1.Secret) error {
	for _, secret := range secrets {
		body, err := json.Marshal(secret)
		if err != nil {
			return err
		}
		_, err = k.Garden.Create(ctx, kube.Secrets.Named(Namespace, ""), body)
		// The chart creates the namespace. Without the chart, the webhook may be allowed to.
		if apierrors.IsNotFound(err) && k.createNamespace(ctx) {
			_, err = k.Garden.Create(ctx, kube.Secrets.Named(Namespace, ""), body)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (k *Keeper) createNamespace(ctx context.Context) bool {
	body, _ := json.Marshal(corev1.Namespace{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: metav1.ObjectMeta{Name: Namespace},
	})
	_, err := k.Garden.Create(ctx, kube.Namespaces.Named("", ""), body)
	return err == nil || apierrors.IsAlreadyExists(err)
}
