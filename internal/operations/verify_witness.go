package operations

import (
	"context"
	"fmt"

	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// selectShoots returns a verification against its safety copy or its Nodes for each selected shoot.
func (r *VerifyResult) selectShoots(ctx context.Context, env *Env, o *VerifyOptions) ([]*verification, error) {
	query := env.query(o.Selection)
	if o.Witness != inspect.SourceNodes {
		query.Inputs = []inspect.Input{inspect.InputSafetyCopy}
	}
	shoots, err := r.load(ctx, env, o.Selection, query)
	if err != nil {
		return nil, err
	}
	if len(shoots) == 0 {
		return nil, fmt.Errorf("there is no shoot on %s: to verify shoots that have moved, name their new seed", o.Seed)
	}
	var verifications []*verification
	for _, s := range shoots {
		v := &verification{Input: verify.AgainstNodes(s, env.now()), env: env, query: verifyQuery(true, false)}
		v.query.SafetyCopy = nil
		kept := s.SafetyCopy()
		switch gap := s.Gap(inspect.InputSafetyCopy); {
		case kept == nil && o.Witness == inspect.SourceSafetyCopy:
			r.fail(noCopyError(s, inspect.SourceSafetyCopy))
			continue
		case gap != nil && gap.Failed:
			r.warn("using the Nodes, because the safety copy was not read: %s", gap.Reason)
		// A save that has lost every machine proves nothing.
		case kept != nil && (o.Witness != "" || len(kept.State.Machines) > 0 || len(s.PoolMinimums()) == 0):
			export, err := inspect.NewExport(s, kept, env.now())
			if err != nil {
				return nil, err
			}
			v.Input = verify.Input{Export: export, Before: export.Copy(), IsSafetyCopy: true, Now: env.now()}
			v.query = verifyQuery(o.Nodes, len(shoots) > 1)
			v.query.SafetyCopy = nil
		}
		verifications = append(verifications, v)
	}
	if o.Wait != nil {
		// Polls go shoot by shoot, and Nodes may be disappearing already.
		updateAll(ctx, verifications)
	}
	return verifications, nil
}
