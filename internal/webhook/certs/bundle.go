package certs

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"
	"time"

	certutil "k8s.io/client-go/util/cert"
)

const (
	// overlap is how long a CA stays trusted after a replica has marked it.
	overlap = time.Hour
	// markPrefix begins the line before a marked CA. The API server ignores text between PEM blocks.
	markPrefix = "# Removed unless a replica uses it. Marked at "
)

// bundle is the content of a caBundle. A replica knows only its own CAs, so it marks the others, and removes them
// after the overlap. A replica that still uses one removes the mark before that, however long a rollout is stuck.
type bundle []trustedCA

type trustedCA struct {
	der []byte
	// marked is zero if the CA has no mark.
	marked time.Time
}

// read adds the CAs of a caBundle.
func (b *bundle) read(text []byte) {
	for {
		block, rest := pem.Decode(text)
		if block == nil {
			return
		}
		ca := trustedCA{der: block.Bytes}
		if mark, ok := bytes.CutPrefix(text, []byte(markPrefix)); ok {
			line, _, _ := bytes.Cut(mark, []byte("\n"))
			ca.marked, _ = time.Parse(time.RFC3339, string(line))
		}
		if block.Type == certutil.CertificateBlockType {
			b.add(ca)
		}
		text = rest
	}
}

func (b *bundle) add(ca trustedCA) {
	if !slices.ContainsFunc(*b, func(other trustedCA) bool { return bytes.Equal(other.der, ca.der) }) {
		*b = append(*b, ca)
	}
}

// updated returns the bundle as a replica with those CAs leaves it.
func (b bundle) updated(inUse []*x509.Certificate, now time.Time) bundle {
	var next bundle
	for _, ca := range b {
		isInUse := slices.ContainsFunc(inUse, func(own *x509.Certificate) bool { return bytes.Equal(own.Raw, ca.der) })
		switch age := now.Sub(ca.marked); {
		case isInUse && age > overlap/2:
			// Not sooner, or two replicas would write in turn at each refresh.
			next.add(trustedCA{der: ca.der})
		case !isInUse && ca.marked.IsZero():
			next.add(trustedCA{der: ca.der, marked: now})
		case age <= overlap:
			next.add(ca)
		}
	}
	for _, own := range inUse {
		next.add(trustedCA{der: own.Raw})
	}
	return next
}

func (b bundle) encode() []byte {
	var text []byte
	for _, ca := range b {
		if !ca.marked.IsZero() {
			text = fmt.Appendf(text, "%s%s\n", markPrefix, ca.marked.UTC().Format(time.RFC3339))
		}
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: ca.der})...)
	}
	return text
}
