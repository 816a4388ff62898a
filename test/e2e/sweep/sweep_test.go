package sweep

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"
)

func parseSeeds(t *testing.T, list string) (numbers []uint64) {
	t.Helper()
	parse := func(text string) uint64 {
		number, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			t.Fatalf("-seeds: %v", err)
		}
		return number
	}
	for part := range strings.SplitSeq(list, ",") {
		ends := strings.SplitN(part, "-", 2)
		for number := parse(ends[0]); number <= parse(ends[len(ends)-1]); number++ {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func describe(result Result) string {
	text := result.String()
	if result.Err != nil {
		text += fmt.Sprintf("The schedule could not be carried out: %v\n", result.Err)
	}
	for _, violation := range result.Violations {
		text += violation.String() + "\n"
	}
	return fmt.Sprintf("%sTo replay it: make sweep SEEDS=%d\n%s", text, result.Seed, result.Steps())
}

func TestSweep(t *testing.T) {
	if *logs != "" {
		if err := os.MkdirAll(*logs, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	var results []Result
	var mutex sync.Mutex
	var group errgroup.Group
	group.SetLimit(*lanes)
	for _, seed := range parseSeeds(t, *seeds) {
		group.Go(func() error {
			result := sweep().Run(t.Context(), Generate(seed))
			if result.Err != nil || len(result.Violations) > 0 {
				t.Error(describe(result))
			}
			mutex.Lock()
			defer mutex.Unlock()
			results = append(results, result)
			if *logs == "" {
				return nil
			}
			return os.WriteFile(filepath.Join(*logs, fmt.Sprintf("%d.txt", seed)), []byte(describe(result)), 0o600)
		})
	}
	if err := group.Wait(); err != nil {
		t.Error(err)
	}
	t.Log("\n" + Summarize(results))
}
