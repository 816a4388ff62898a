package certs

import (
	"bytes"
	"testing"
	"time"
)

func TestRenew(t *testing.T) {
	now := time.Now()
	first, _, err := renew(nil, "a.svc", now)
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		host           string
		after          time.Duration
		newLeaf, newCA bool
	}{
		"fresh":         {"a.svc", 200 * day, false, false},
		"due":           {"a.svc", 280 * day, true, false},
		"another host":  {"b.svc", 0, true, false},
		"the CA is due": {"a.svc", caLifetime - 80*day, true, true},
	} {
		next, renewed, err := renew(first, c.host, now.Add(c.after))
		if err != nil || renewed != c.newLeaf || bytes.Equal(next["tls.crt"], first["tls.crt"]) == c.newLeaf || bytes.Equal(next[keyCA], first[keyCA]) == c.newCA {
			t.Errorf("%s: renewed %v, error %v", name, renewed, err)
		}
	}
}
