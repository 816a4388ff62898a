// Package certs issues and rotates the webhook's serving certificate.
//
// cert-controller creates and validates the certificates. Its controller is not used: it watches every Secret
// of the namespace, which in namespace garden includes Gardener's own, and it swaps the CA in one step,
// which fails requests until each replica has the new certificate.
package certs

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
)

const (
	refreshTimeout = 20 * time.Second
	retryInterval  = time.Second
)

// Issuer keeps a certificate in a Secret that all replicas share, and its CA in the webhook configuration.
type Issuer struct {
	Cluster       *kube.Client
	Secret        kube.Ref
	Configuration string
	Host          string
	Interval      time.Duration
	Log           *slog.Logger

	serving atomic.Pointer[tls.Certificate]
	// published is the certificate whose CA the last refresh published, or found published.
	published []byte
}

// GetCertificate returns the serving certificate, for a tls.Config.
func (i *Issuer) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if certificate := i.serving.Load(); certificate != nil {
		return certificate, nil
	}
	return nil, errors.New("there is no certificate yet")
}

// NeedLeaderElection tells the manager that every replica runs the Issuer. If two write at once, the
// second write fails on its resourceVersion.
func (*Issuer) NeedLeaderElection() bool { return false }

// Start keeps the certificate current until ctx ends. While the API server is unreachable, the last
// certificate is served.
func (i *Issuer) Start(ctx context.Context) error {
	wait.UntilWithContext(ctx, i.refreshWithRetries, i.Interval)
	return nil
}

// refreshWithRetries returns after one successful refresh, or when ctx ends. An error that repeats is logged once.
func (i *Issuer) refreshWithRetries(ctx context.Context) {
	var logged string
	_ = wait.PollUntilContextCancel(ctx, min(i.Interval, retryInterval), true, func(ctx context.Context) (bool, error) {
		err := i.refresh(ctx, time.Now())
		if err != nil && ctx.Err() == nil && err.Error() != logged {
			logged = err.Error()
			i.Log.Warn("Cannot refresh the certificate, will retry", "error", logged)
		}
		return err == nil, nil
	})
}

// refresh renews what is due and publishes the CA. A new certificate is served from the next refresh on,
// when the API servers have seen its CA.
func (i *Issuer) refresh(ctx context.Context, now time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	secret, err := kube.Read(ctx, i.Cluster, i.Secret, apijson.Parse[corev1.Secret])
	if err != nil {
		return err
	}
	if secret == nil {
		return fmt.Errorf("the Secret %s/%s does not exist", i.Secret.Namespace, i.Secret.Name)
	}
	data, renewed, err := renew(secret.Data, i.Host, now)
	if err != nil {
		return err
	}
	if renewed {
		if err := i.patchIfUnchanged(ctx, i.Secret, secret.ResourceVersion, apijson.AddValue("/data", data)); err != nil {
			return err
		}
		i.Log.Info("Issued a certificate", "host", i.Host)
	}
	if err := i.publishCA(ctx, data[keyCA], now); err != nil {
		return err
	}

	if i.serving.Load() == nil || bytes.Equal(i.published, data[corev1.TLSCertKey]) {
		certificate, err := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
		if err != nil {
			return err
		}
		i.serving.Store(&certificate)
	}
	i.published = data[corev1.TLSCertKey]
	return nil
}

func (i *Issuer) publishCA(ctx context.Context, ca []byte, now time.Time) error {
	ref := kube.ValidatingWebhookConfigurations.Named("", i.Configuration)
	configuration, err := kube.Read(ctx, i.Cluster, ref, apijson.Parse[admissionregistrationv1.ValidatingWebhookConfiguration])
	if err != nil {
		return err
	}
	if configuration == nil {
		// It may have been removed in an emergency. It gets the CA when it is created again.
		return nil
	}
	var operations []apijson.PatchOperation
	for index, hook := range configuration.Webhooks {
		if wanted := caBundle(ca, hook.ClientConfig.CABundle, now); !bytes.Equal(wanted, hook.ClientConfig.CABundle) {
			operations = append(operations, apijson.AddValue(fmt.Sprintf("/webhooks/%d/clientConfig/caBundle", index), wanted))
		}
	}
	if len(operations) == 0 {
		return nil
	}
	return i.patchIfUnchanged(ctx, ref, configuration.ResourceVersion, operations...)
}

func (i *Issuer) patchIfUnchanged(ctx context.Context, ref kube.Ref, resourceVersion string, operations ...apijson.PatchOperation) error {
	patch, err := append(apijson.Patch{apijson.TestResourceVersion(resourceVersion)}, operations...).JSON()
	if err != nil {
		return err
	}
	_, err = i.Cluster.Patch(ctx, ref, patch)
	return err
}
