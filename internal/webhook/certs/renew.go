package certs

import (
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"time"

	"github.com/open-policy-agent/cert-controller/pkg/rotator"
	corev1 "k8s.io/api/core/v1"
)

const (
	keyCA    = "ca.crt"
	keyCAKey = "ca.key"
	caName   = "machinestate-webhook-ca"

	day          = 24 * time.Hour
	caLifetime   = 10 * 365 * day
	certLifetime = 365 * day
	renewAhead   = 90 * day
	// clockSkew is how far certificates are backdated.
	clockSkew = time.Hour
)

var serverAuth = &[]x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}

// renew returns the Secret's data with a CA and a certificate that stay valid for at least renewAhead.
func renew(data map[string][]byte, host string, now time.Time) (_ map[string][]byte, renewed bool, err error) {
	generator := &rotator.CertRotator{CAName: caName, CAOrganization: "machinestate", DNSName: host, ExtKeyUsages: serverAuth}
	due := now.Add(renewAhead)
	ca := parseCA(data)
	caValid, _ := rotator.ValidCert(data[keyCA], data[keyCA], data[keyCAKey], caName, nil, due)
	certValid, _ := rotator.ValidCert(data[keyCA], data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey], host, serverAuth, due)
	switch {
	case ca == nil || !caValid:
		if ca, err = generator.CreateCACert(now.Add(-clockSkew), now.Add(caLifetime)); err != nil {
			return nil, false, err
		}
	case certValid:
		return data, false, nil
	}
	certificate, key, err := generator.CreateCertPEM(ca, now.Add(-clockSkew), now.Add(certLifetime))
	return map[string][]byte{
		keyCA: ca.CertPEM, keyCAKey: ca.KeyPEM, corev1.TLSCertKey: certificate, corev1.TLSPrivateKeyKey: key,
	}, true, err
}

func parseCA(data map[string][]byte) *rotator.KeyPairArtifacts {
	pair, err := tls.X509KeyPair(data[keyCA], data[keyCAKey])
	if err != nil {
		return nil
	}
	key, ok := pair.PrivateKey.(*rsa.PrivateKey)
	if !ok {
		return nil
	}
	return &rotator.KeyPairArtifacts{Cert: pair.Leaf, Key: key, CertPEM: data[keyCA], KeyPEM: data[keyCAKey]}
}
