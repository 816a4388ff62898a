package webhook

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/machinestate/machinestate/test/fixture"
)

func TestReviewThatCannotBeReadIsAllowed(t *testing.T) {
	whole := overwrite(older, false)
	for name, c := range map[string]struct {
		body   []byte
		reason string
	}{
		"oversized":    {review([]byte("{}"), []byte(`"`+fixture.Canary+strings.Repeat("x", maxBody)+`"`), false), reasonLimit},
		"truncated":    {whole[:len(whole)/2], reasonRequest},
		"a wrong type": {bytes.Replace(whole, []byte(`"UPDATE"`), []byte(`["`+fixture.Canary+`"]`), 1), reasonRequest},
	} {
		h := newHarness(t, saved(), Guard{})
		r := h.post(t, PathShootState, c.body)
		if !r.Allowed || r.UID != "1" || len(r.Warnings) != 1 || fixture.Leaks(h.log.String()+r.Warnings[0]) ||
			!strings.Contains(h.metricsText(), `errors_total{path="/validate-shootstate",reason="`+c.reason+`"} 1`) {
			t.Errorf("%s: got %+v\n%s", name, r, &h.log)
		}
	}
}

// expired is a context in which a read fails if it has to wait.
func expired(t *testing.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	return ctx
}

func TestStalledClientsDoNotDelayOthers(t *testing.T) {
	l := newBodyLimiter()
	var stalled sync.WaitGroup
	defer stalled.Wait()
	// Together they announce twenty times the budget.
	for range 100 {
		body, sender := io.Pipe()
		defer func() { _ = sender.Close() }()
		stalled.Go(func() {
			_, release, _ := l.read(t.Context(), body, maxBody)
			release()
		})
		_, err := sender.Write(make([]byte, bodyChunk+1))
		must(t, err)
	}
	for _, size := range []int{1, maxBody} {
		chunks, release, err := l.read(expired(t), bytes.NewReader(make([]byte, size)), int64(size))
		if read, _ := io.Copy(io.Discard, &chunks); err != nil || read != int64(size) {
			t.Errorf("got %d of %d bytes, and %v", read, size, err)
		}
		release()
	}
}

func TestLargeBodiesPastTheBudgetTakeTurns(t *testing.T) {
	l := newBodyLimiter()
	l.budget.TryAcquire(bodyBudget)
	read := func(ctx context.Context, size int) (func(), error) {
		_, release, err := l.read(ctx, bytes.NewReader(make([]byte, size)), -1)
		return release, err
	}
	release, err := read(t.Context(), 3*bodyChunk)
	must(t, err)
	if _, err := read(expired(t), 3*bodyChunk); !errors.Is(err, errOverloaded) {
		t.Errorf("a second large body: got %v", err)
	}
	if _, err := read(expired(t), bodyChunk-1); err != nil {
		t.Errorf("a small body: got %v", err)
	}
	release()
	_, err = read(t.Context(), 3*bodyChunk)
	must(t, err)
}
