package certs

import (
	"bytes"
	"crypto/x509"
	"slices"
	"testing"
	"time"

	certutil "k8s.io/client-go/util/cert"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// issue returns the data of a Secret for a.svc, and its CA.
func issue(t *testing.T) (map[string][]byte, []*x509.Certificate) {
	t.Helper()
	data, _, err := renew(nil, "a.svc", time.Now())
	must(t, err)
	cas, err := certutil.ParseCertsPEM(data[keyCA])
	must(t, err)
	return data, cas
}

func refreshed(published []byte, inUse []*x509.Certificate, now time.Time) []byte {
	var b bundle
	b.read(published)
	return b.updated(inUse, now).encode()
}

// trusts reads the caBundle as the API server does.
func trusts(published []byte, ca *x509.Certificate) bool {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(published)
	_, err := ca.Verify(x509.VerifyOptions{Roots: roots})
	return err == nil
}

func TestCAsStayWhileARolloutIsStuckAndGoAfterIt(t *testing.T) {
	data, next := issue(t)
	_, old := issue(t)
	for name, replicas := range map[string][2][]*x509.Certificate{
		"another CA":     {old, next},
		"one of two CAs": {slices.Concat(old, next), next},
	} {
		now := time.Now()
		published := refreshed(nil, replicas[0], now)
		writes := 0
		const hours = 5
		for range hours * 360 {
			now = now.Add(10 * time.Second)
			// The clocks of two nodes differ.
			for i, skew := range []time.Duration{0, 5 * time.Minute} {
				before := published
				if published = refreshed(before, replicas[i], now.Add(skew)); !bytes.Equal(before, published) {
					writes++
				}
				if !trusts(published, old[0]) || (i == 1 && !trusts(published, next[0])) {
					t.Fatalf("%s: a CA that is in use was removed:\n%s", name, published)
				}
			}
		}
		if writes > hours*12 {
			t.Errorf("%s: %d writes in %d hours", name, writes, hours)
		}
		for range 3 {
			now = now.Add(overlap * 2 / 3)
			published = refreshed(published, next, now)
		}
		if !bytes.Equal(published, data[keyCA]) {
			t.Errorf("%s: want only the new CA, got:\n%s", name, published)
		}
	}
}

func TestBundleDropsWhatIsNoCertificate(t *testing.T) {
	data, ca := issue(t)
	published := slices.Concat([]byte(markPrefix+"junk\n"), data[keyCA], data[keyCAKey], data[keyCA], []byte("junk"))
	if got := refreshed(published, ca, time.Now()); !bytes.Equal(got, data[keyCA]) {
		t.Errorf("got %d bytes, want only the CA", len(got))
	}
}
