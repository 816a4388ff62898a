package validate_test

import (
	"regexp"
	"strings"
	"testing"

	udiff "github.com/aymanbagabas/go-udiff"

	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/fixture"
)

// A rule that reads a field which internal/redact does not keep fails here.
func TestEveryRuleAnswersTheSameOnADump(t *testing.T) {
	for rule, situations := range fixtures {
		for _, situation := range situations {
			s := &scenario{World: fixture.New()}
			situation.change(s)
			live := s.Snapshot()
			live.Witnesses, live.ManagedSeed, s.options.Now = s.witnesses, s.managed, s.Now
			s.applyIPVS(live)
			want := validate.Check(live, s.options)
			dumped, to := fixture.Replayed(live, s.options.Destination, s.Now)
			s.options.Destination = to
			got := validate.Check(dumped, s.options)
			// A message that quotes free text has a stand-in for it.
			for i := range min(len(want.Findings), len(got.Findings)) {
				pattern := standIn.ReplaceAllString(regexp.QuoteMeta(got.Findings[i].Message), ".*")
				if regexp.MustCompile("^" + pattern + "$").MatchString(want.Findings[i].Message) {
					got.Findings[i].Message = want.Findings[i].Message
				}
			}
			if diff := udiff.Unified("live", "dump", indented(want), indented(got)); diff != "" {
				t.Errorf("%s, %s:\n%s", rule, situation.name, diff)
			}
		}
	}
}

var standIn = regexp.MustCompile(`\\\(redacted\\\)|redacted-\d+`)

func indented(report *validate.Report) string {
	return strings.ReplaceAll(string(fixture.JSON(report)), `,"`, ",\n\"") + "\n"
}
