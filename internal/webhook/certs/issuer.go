package certs

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
)

// Issuer issues and renews a certificate in a Secret that all replicas share.
//
// cert-controller creates and validates the certificates. Its controller is not used: it watches every Secret
// of the namespace, which in namespace garden includes Gardener's own, and it swaps the CA in one step,
// which fails requests until each replica has the new certificate.
type Issuer struct {
	Cluster *kube.Client
	Secret  kube.Ref
	Host    string
	Log     *slog.Logger
}

// Load renews what is due, and returns what the Secret then has.
func (i Issuer) Load(ctx context.Context, now time.Time) (*Identity, error) {
	secret, err := kube.Read(ctx, i.Cluster, i.Secret, apijson.Parse[corev1.Secret])
	if err != nil {
		return nil, err
	}
	if secret == nil {
		return nil, fmt.Errorf("the Secret %s/%s does not exist", i.Secret.Namespace, i.Secret.Name)
	}
	data, renewed, err := renew(secret.Data, i.Host, now)
	if err != nil {
		return nil, err
	}
	if renewed {
		if err := patchIfUnchanged(ctx, i.Cluster, i.Secret, secret.ResourceVersion, apijson.AddValue("/data", data)); err != nil {
			return nil, err
		}
		i.Log.Info("Issued a certificate", "host", i.Host)
	}
	certificate, err := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return nil, err
	}
	cas, err := certutil.ParseCertsPEM(data[keyCA])
	if err != nil {
		return nil, err
	}
	return &Identity{Certificate: certificate, CAs: cas}, nil
}
