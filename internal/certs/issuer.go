// Package certs issues and rotates the webhook's serving certificate.
//
// cert-controller makes and judges the certificates. Its controller is not used: it watches every Secret
// of the namespace, which in namespace garden includes Gardener's own, and it swaps the CA in one step,
// which fails requests until each replica has the new certificate.
package certs

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/machinestate/machinestate/internal/apijson"
	"github.com/machinestate/machinestate/internal/kube"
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
	// announced is the certificate whose CA was found published in the last round.
	announced []byte
}

// GetCertificate is for tls.Config.
func (i *Issuer) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if certificate := i.serving.Load(); certificate != nil {
		return certificate, nil
	}
	return nil, errors.New("there is no certificate yet")
}

// Start keeps the certificate current until ctx ends. While the API is out of reach, it serves the last one.
func (i *Issuer) Start(ctx context.Context) error {
	for failing := ""; ; {
		delay := i.Interval
		switch err := i.round(ctx, time.Now()); {
		case err == nil:
			failing = ""
		case ctx.Err() == nil && err.Error() != failing:
			failing = err.Error()
			i.Log.Warn("Cannot refresh the certificate, will retry", "error", failing)
			fallthrough
		default:
			delay = min(delay, time.Second)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(delay):
		}
	}
}

const roundTimeout = 20 * time.Second

// round renews what is due, publishes the CA, and serves a new certificate one round after that, when
// the API servers have seen its CA. Replicas need no leader: a write fails if another came first.
func (i *Issuer) round(ctx context.Context, now time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	secret, err := kube.Read(ctx, i.Cluster, i.Secret, apijson.Parse[corev1.Secret])
	if secret == nil {
		return cmp.Or(err, fmt.Errorf("the Secret %s/%s does not exist", i.Secret.Namespace, i.Secret.Name))
	}
	data, renewed, err := renew(secret.Data, i.Host, now)
	if err != nil {
		return err
	}
	if renewed {
		if err := replace(ctx, i.Cluster, i.Secret, secret.ResourceVersion, map[string]map[string][]byte{"/data": data}); err != nil {
			return err
		}
		i.Log.Info("Issued a certificate", "host", i.Host)
	}
	if err := i.publish(ctx, data[keyCA], now); err != nil {
		return err
	}

	if i.serving.Load() == nil || bytes.Equal(i.announced, data[corev1.TLSCertKey]) {
		certificate, err := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
		if err != nil {
			return err
		}
		i.serving.Store(&certificate)
	}
	i.announced = data[corev1.TLSCertKey]
	return nil
}

func (i *Issuer) publish(ctx context.Context, ca []byte, now time.Time) error {
	ref := kube.ValidatingWebhookConfigurations.Named("", i.Configuration)
	configuration, err := kube.Read(ctx, i.Cluster, ref, apijson.Parse[admissionregistrationv1.ValidatingWebhookConfiguration])
	if configuration == nil {
		// It may have been removed in an emergency, and gets its CA when it is back.
		return err
	}
	bundles := map[string][]byte{}
	for index, hook := range configuration.Webhooks {
		if wanted := bundle(ca, hook.ClientConfig.CABundle, now); !bytes.Equal(wanted, hook.ClientConfig.CABundle) {
			bundles[fmt.Sprintf("/webhooks/%d/clientConfig/caBundle", index)] = wanted
		}
	}
	if len(bundles) == 0 {
		return nil
	}
	return replace(ctx, i.Cluster, ref, configuration.ResourceVersion, bundles)
}

// replace sets values by path, unless the object has changed since it was read.
func replace[T any](ctx context.Context, cluster *kube.Client, ref kube.Ref, resourceVersion string, values map[string]T) error {
	patch := fmt.Appendf(nil, `[{"op":"test","path":"/metadata/resourceVersion","value":%q}`, resourceVersion)
	for path, value := range values {
		encoded, err := json.Marshal(value)
		if err != nil {
			return err
		}
		patch = fmt.Appendf(patch, `,{"op":"add","path":%q,"value":%s}`, path, encoded)
	}
	_, err := cluster.Patch(ctx, ref, append(patch, ']'))
	return err
}
