package yamljson

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// convertAll converts the items on all cores. Its error is that of the first item, by position, that fails.
func convertAll[In, Out any](items []In, convert func(In) (Out, error)) ([]Out, error) {
	outputs := make([]Out, len(items))
	errs := make([]error, len(items))
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(items) && failed.Err() == nil; i++ {
		group.Go(func() error {
			outputs[i], errs[i] = convert(items[i])
			return errs[i]
		})
	}
	_ = group.Wait()
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return outputs, nil
}
