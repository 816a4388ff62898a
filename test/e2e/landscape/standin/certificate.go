package standin

import (
	"context"
	"crypto/tls"
	"fmt"

	secretsmanager "github.com/gardener/gardener/pkg/utils/secrets/manager"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// issued returns the data of the Secret that gardenlet has generated under that name. No test rotates credentials.
func issued(ctx context.Context, seed client.Reader, namespace, name string) (map[string][]byte, error) {
	secrets := &corev1.SecretList{}
	if err := seed.List(ctx, secrets, client.InNamespace(namespace), client.MatchingLabels{secretsmanager.LabelKeyName: name}); err != nil {
		return nil, err
	}
	if len(secrets.Items) == 0 {
		return nil, fmt.Errorf("gardenlet has not issued %s in %s", name, namespace)
	}
	return secrets.Items[0].Data, nil
}

// Certificate returns a server's certificate that gardenlet has issued in a control plane namespace.
func Certificate(ctx context.Context, seed client.Reader, namespace, name string) (*tls.Certificate, error) {
	data, err := issued(ctx, seed, namespace, name)
	if err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
	return &certificate, err
}
