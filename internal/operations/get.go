package operations

import (
	"context"

	"github.com/machinestate/machinestate/pkg/inspect"
)

// GetOptions are the options of Get.
type GetOptions struct {
	Selection
	// From, if set, is the only copy to read.
	From inspect.Source
}

// ShootCopy is a shoot with one of its copies. Copy is nil if it has none.
type ShootCopy struct {
	Shoot *inspect.Snapshot
	Copy  *inspect.Copy
}

// GetResult has the selected shoots, each with the copy to show.
type GetResult struct {
	Outcome
	Shoots []ShootCopy
}

// Get reads the copies of the selected shoots.
func Get(ctx context.Context, env *Env, o GetOptions) (*GetResult, error) {
	shoots, err := env.load(ctx, o.Selection, env.query(o.Selection, copyInputs(o.From)...))
	if err != nil {
		return nil, err
	}
	result := &GetResult{}
	for _, s := range shoots {
		selected := selectCopy(s, o.From)
		result.Shoots = append(result.Shoots, ShootCopy{Shoot: s, Copy: selected})
		result.failOnGaps(s.Gaps)
		for _, c := range s.Copies {
			if o.From == "" || c == selected {
				result.fail(checkDecoded(s, c))
			}
		}
		if selected == nil && o.From != "" && len(shoots) == 1 && !o.Many() {
			result.fail(noCopyError(s, o.From))
		}
	}
	return result, nil
}
