package webhook

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// drain keeps the webhook serving for a while after SIGTERM, because a Service takes time to drop a pod.
type drain struct {
	// terminating is done from SIGTERM on.
	terminating context.Context
	delay       time.Duration
	log         *slog.Logger
}

// run starts the manager, and stops it at the end of the drain. The manager stops its other Runnables
// first, and then waits for the reviews in flight.
func (d drain) run(mgr manager.Manager) error {
	serving, stopServing := context.WithCancel(context.WithoutCancel(d.terminating))
	defer stopServing()
	context.AfterFunc(d.terminating, func() {
		d.log.Info("Draining", "delay", d.delay.String())
		time.AfterFunc(d.delay, stopServing)
	})
	return mgr.Start(serving)
}

func (d drain) checkReady(*http.Request) error {
	if d.terminating.Err() != nil {
		return errors.New("draining")
	}
	return nil
}

// wrap lets a review outlast the drain.
func (d drain) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if d.terminating.Err() != nil {
			// Clients then reconnect during the drain, and lose no connection at its end.
			w.Header().Set("Connection", "close")
		}
		// The webhook server cancels every request's context when it stops, which would fail the review's
		// reads and allow the write. So a review also outlasts its client, until bodyTimeout or Guard.Deadline.
		next.ServeHTTP(w, r.WithContext(context.WithoutCancel(r.Context())))
	})
}
