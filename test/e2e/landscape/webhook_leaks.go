package landscape

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/machinestate/machinestate/test/fixture"
)

// CheckWebhooks fails if a replica of an installed chart has a secret in its log or its metrics, or a shoot's name in
// its metrics. It also fails if a replica that no test has ended cannot be scraped.
func (l *Landscape) CheckWebhooks(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var errs []error
	for key, name := range l.replicas.Range {
		replica, _ := key.(*Replica)
		if err := replica.checkLeaks(ctx); err != nil {
			errs = append(errs, fmt.Errorf("webhook %s: %w", name, err))
		}
	}
	return errors.Join(errs...)
}

func (r *Replica) checkLeaks(ctx context.Context) error {
	for line := range strings.Lines(r.Log.String()) {
		if fixture.Leaks(line) {
			return fmt.Errorf("its log has a secret: %s", line)
		}
	}
	if r.wasEnded.Load() {
		return nil
	}
	metrics, err := r.Metrics(ctx)
	if err != nil {
		return fmt.Errorf("it cannot be scraped: %w", err)
	}
	if !strings.Contains(metrics, "machinestate_") {
		return errors.New("the scrape has none of its metrics")
	}
	for line := range strings.Lines(metrics) {
		if fixture.Leaks(line) || strings.Contains(line, "shoot--") {
			return fmt.Errorf("its metrics have a secret or a shoot's name: %s", line)
		}
	}
	return nil
}
