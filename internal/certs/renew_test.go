package certs

import (
	"bytes"
	"errors"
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

func TestBundleKeepsTheOldCAForAWhile(t *testing.T) {
	now := time.Now()
	old, _, err := renew(nil, "a.svc", now.Add(-day))
	current, _, otherErr := renew(nil, "a.svc", now)
	if err := errors.Join(err, otherErr); err != nil {
		t.Fatal(err)
	}
	both := bundle(current[keyCA], old[keyCA], now)
	if !bytes.Contains(both, old[keyCA]) || !bytes.Contains(both, current[keyCA]) || !bytes.Equal(bundle(current[keyCA], both, now), both) {
		t.Fatal("both CAs must be trusted, and stay so")
	}
	if !bytes.Equal(bundle(current[keyCA], both, now.Add(2*overlap)), current[keyCA]) || !bytes.Equal(bundle(current[keyCA], []byte("junk"), now), current[keyCA]) {
		t.Fatal("the old CA must go in the end, and junk at once")
	}
}
