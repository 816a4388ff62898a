// Package certs keeps the webhook's serving certificate current, and its CA in the webhook configuration.
//
// The replicas write the caBundle, whoever has issued the certificate. A chart would replace it in one step, while
// the pods change one by one, and the API server would reject those on the other side of the change.
package certs

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
)

const (
	refreshTimeout = 20 * time.Second
	retryInterval  = time.Second
	// warnAfter is how long refreshes fail before that is a warning. Replicas that start together get conflicts, and
	// an old replica loses its Secret before it is replaced.
	warnAfter = time.Minute
)

// Identity is a serving certificate, with the CAs that the API server must trust for it.
type Identity struct {
	Certificate tls.Certificate
	CAs         []*x509.Certificate
}

func (i *Identity) equal(other *Identity) bool {
	return other != nil && i.Certificate.Leaf.Equal(other.Certificate.Leaf) && slices.EqualFunc(i.CAs, other.CAs, (*x509.Certificate).Equal)
}

// Source is where the certificate comes from.
type Source interface {
	Load(ctx context.Context, now time.Time) (*Identity, error)
}

// Keeper serves the certificate of a Source, once the webhook configuration has its CA.
type Keeper struct {
	Source        Source
	Cluster       *kube.Client
	Configuration string
	Interval      time.Duration
	Log           *slog.Logger

	serving atomic.Pointer[Identity]
	// failure is the error of the last refresh.
	failure atomic.Pointer[error]
	// published is the identity whose CAs the last refresh published, or found published.
	published *Identity
	// isUnregistered says that the last refresh found no configuration.
	isUnregistered bool
}

// GetCertificate returns the serving certificate, for a tls.Config. Without one, the error says why.
func (k *Keeper) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if identity := k.serving.Load(); identity != nil {
		return &identity.Certificate, nil
	}
	if failure := k.failure.Load(); failure != nil && *failure != nil {
		return nil, fmt.Errorf("there is no certificate: %w", *failure)
	}
	return nil, errors.New("there is no certificate yet")
}

// NeedLeaderElection tells the manager that every replica runs the Keeper. If two write at once, the
// second write fails on its resourceVersion.
func (*Keeper) NeedLeaderElection() bool { return false }

// Start keeps the certificate current until ctx ends. While a refresh fails, the last certificate is served.
func (k *Keeper) Start(ctx context.Context) error {
	failures := failureLog{log: k.Log}
	for {
		err := k.refresh(ctx, time.Now())
		if ctx.Err() == nil {
			k.failure.Store(&err)
			failures.record(err, time.Now())
		}

		pause := k.Interval
		// Helm creates the configuration after the Deployment, and nothing is guarded until it has the CA.
		if err != nil || k.serving.Load() == nil || k.isUnregistered {
			pause = min(pause, retryInterval)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
	}
}

// refresh loads the certificate and publishes its CAs. A new certificate is served from the next refresh on,
// when the API servers have seen them.
func (k *Keeper) refresh(ctx context.Context, now time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	loaded, loadErr := k.Source.Load(ctx, now)

	// The certificate that is served must stay trusted, also when its source is gone.
	var inUse []*x509.Certificate
	for _, identity := range []*Identity{loaded, k.serving.Load()} {
		if identity != nil {
			inUse = append(inUse, identity.CAs...)
		}
	}
	if len(inUse) == 0 {
		return loadErr
	}
	if err := errors.Join(loadErr, k.publish(ctx, inUse, now)); err != nil {
		return err
	}
	if loaded.equal(k.published) {
		k.serving.Store(loaded)
	}
	k.published = loaded
	return nil
}

// publish gives every webhook of the configuration the same caBundle, which has the CAs in use.
func (k *Keeper) publish(ctx context.Context, inUse []*x509.Certificate, now time.Time) error {
	ref := kube.ValidatingWebhookConfigurations.Named("", k.Configuration)
	configuration, err := kube.Read(ctx, k.Cluster, ref, apijson.Parse[admissionregistrationv1.ValidatingWebhookConfiguration])
	if err != nil {
		return err
	}
	k.isUnregistered = configuration == nil
	if k.isUnregistered {
		// It may have been removed in an emergency. It gets the CAs when it is created again.
		return nil
	}
	var trusted bundle
	for _, hook := range configuration.Webhooks {
		trusted.read(hook.ClientConfig.CABundle)
	}
	wanted := trusted.updated(inUse, now).encode()
	var operations []apijson.PatchOperation
	for index, hook := range configuration.Webhooks {
		if !bytes.Equal(wanted, hook.ClientConfig.CABundle) {
			operations = append(operations, apijson.AddValue(fmt.Sprintf("/webhooks/%d/clientConfig/caBundle", index), wanted))
		}
	}
	if len(operations) == 0 {
		return nil
	}
	return patchIfUnchanged(ctx, k.Cluster, ref, configuration.ResourceVersion, operations...)
}

func patchIfUnchanged(ctx context.Context, c *kube.Client, ref kube.Ref, resourceVersion string, ops ...apijson.PatchOperation) error {
	patch, err := append(apijson.Patch{apijson.TestResourceVersion(resourceVersion)}, ops...).JSON()
	if err != nil {
		return err
	}
	_, err = c.Patch(ctx, ref, patch)
	return err
}

// failureLog logs an error that repeats once, and once more as a warning if refreshes have failed for warnAfter.
type failureLog struct {
	log *slog.Logger

	since time.Time
	text  string
	level slog.Level
}

func (f *failureLog) record(err error, now time.Time) {
	if err == nil {
		*f = failureLog{log: f.log}
		return
	}
	if f.since.IsZero() {
		f.since = now
	}
	level := slog.LevelInfo
	if now.Sub(f.since) >= warnAfter {
		level = slog.LevelWarn
	}
	if err.Error() != f.text || level != f.level {
		f.text, f.level = err.Error(), level
		f.log.Log(context.Background(), level, "Cannot refresh the certificate, will retry", "error", f.text)
	}
}
