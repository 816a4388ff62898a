package safetycopy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Expire deletes the copies whose migration ended longer ago than retention. A Shoot soon forgets when that
// was, so the first call that sees the end writes the time into the Secrets.
func Expire(ctx context.Context, garden *kube.Client, retention time.Duration, now time.Time) error {
	copies, err := list(ctx, garden, "")
	errs := []error{err}
	for _, c := range copies {
		errs = append(errs, expire(ctx, garden, c, retention, now))
	}
	return errors.Join(errs...)
}

func expire(ctx context.Context, garden *kube.Client, c *stored, retention time.Duration, now time.Time) error {
	var errs []error
	for _, secret := range c.secrets {
		ref := kube.Secrets.Named(Namespace, secret.Name)
		ended, err := time.Parse(time.RFC3339Nano, secret.Annotations[annotationEnded])
		switch {
		case err != nil:
			if needed, err := isNeeded(ctx, garden, c); needed || err != nil {
				return err
			}
			_, err = garden.MergePatch(ctx, ref,
				fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, annotationEnded, now.UTC().Format(time.RFC3339Nano)))
		case now.Sub(ended) >= retention:
			err = garden.Delete(ctx, ref, secret.UID)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// isNeeded reports whether the shoot's migration has yet to succeed. One that has failed keeps its copies.
func isNeeded(ctx context.Context, garden *kube.Client, c *stored) (bool, error) {
	shoot, err := kube.Read(ctx, garden, kube.Shoots.Named(c.Namespace, c.Name), source.ParseShoot)
	if shoot == nil || shoot.UID != c.shootUID {
		return false, err
	}
	return isUnfinished(inspect.NewSnapshot(shoot)), nil
}
