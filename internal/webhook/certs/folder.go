package certs

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"
)

// Folder is a mounted Secret with a certificate that somebody else has issued.
type Folder struct {
	Path string
	// CAs is empty if the folder has them, in ca.crt.
	CAs []*x509.Certificate
	// Host is the name that the API server expects. It is empty if a proxy may answer with another certificate.
	Host string
}

// Load returns the folder's certificate. It fails if the API server would reject it.
func (f Folder) Load(_ context.Context, now time.Time) (*Identity, error) {
	certificate, err := tls.LoadX509KeyPair(filepath.Join(f.Path, corev1.TLSCertKey), filepath.Join(f.Path, corev1.TLSPrivateKeyKey))
	if err != nil {
		return nil, fmt.Errorf("loading the certificate in %s: %w", f.Path, err)
	}
	identity := &Identity{Certificate: certificate, CAs: f.CAs}
	if len(f.CAs) == 0 {
		if identity.CAs, err = certutil.CertsFromFile(filepath.Join(f.Path, keyCA)); err != nil {
			return nil, fmt.Errorf("no CA bundle is given, and the folder has none: %w", err)
		}
	}
	if f.Host != "" {
		if err := identity.Verify(f.Host, now); err != nil {
			return nil, fmt.Errorf("the API server would reject the certificate in %s: %w", f.Path, err)
		}
	}
	return identity, nil
}

// Verify checks the certificate as an API server does that trusts those CAs, and expects that host.
func (i *Identity) Verify(host string, now time.Time) error {
	options := x509.VerifyOptions{DNSName: host, CurrentTime: now, Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
	for _, ca := range i.CAs {
		options.Roots.AddCert(ca)
	}
	for _, der := range i.Certificate.Certificate[1:] {
		intermediate, err := x509.ParseCertificate(der)
		if err != nil {
			return err
		}
		options.Intermediates.AddCert(intermediate)
	}
	_, err := i.Certificate.Leaf.Verify(options)
	// This error quotes the current time, so it would be logged anew at each try.
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return fmt.Errorf("it has expired, or is not valid yet: %q is valid from %s to %s", invalid.Cert.Subject.CommonName,
			invalid.Cert.NotBefore.Format(time.RFC3339), invalid.Cert.NotAfter.Format(time.RFC3339))
	}
	return err
}
