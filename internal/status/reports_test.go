package status

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/machinestate/machinestate/internal/probe"
)

func TestReportsAreJudgedByTheWorstCurrentOne(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	yes, no := probe.Check{Answer: probe.Yes}, probe.Check{Answer: probe.No, Cause: "the cause"}
	good := probe.Report{Mode: "enforce", Time: now.Add(-probe.Interval), Revision: "2", Called: yes, ReadsCluster: yes, ReadsGarden: yes}
	with := func(change func(*probe.Report)) probe.Report {
		r := good
		change(&r)
		return r
	}
	expired := now.Add(-probe.MaxAge - time.Second)
	for name, c := range map[string]struct {
		reports []probe.Report
		want    probe.Answer
		text    string
	}{
		"good":               {[]probe.Report{good, good}, probe.Yes, ""},
		"none":               {nil, probe.Unknown, "has reported yet"},
		"killed":             {[]probe.Report{with(func(r *probe.Report) { r.Time = expired })}, probe.Unknown, "for 46s"},
		"from the future":    {[]probe.Report{with(func(r *probe.Report) { r.Time = now.Add(time.Hour) })}, probe.Unknown, "probably down"},
		"stopped":            {[]probe.Report{with(func(r *probe.Report) { r.Stopped = true })}, probe.No, "stopped 15s ago"},
		"not a report":       {[]probe.Report{probe.ParseReport(`{"time":3}`)}, probe.Unknown, "has reported yet"},
		"one is not called":  {[]probe.Report{good, with(func(r *probe.Report) { r.Called = no })}, probe.No, "does not reach the webhook: the cause"},
		"one is cut off":     {[]probe.Report{with(func(r *probe.Report) { r.Peers = no })}, probe.No, "cannot read its cluster"},
		"one audits":         {[]probe.Report{with(func(r *probe.Report) { r.Mode = "audit" }), good}, probe.No, "mode audit"},
		"one that warned":    {[]probe.Report{with(func(r *probe.Report) { r.Mode, r.Time = "warn", expired }), good}, probe.Yes, ""},
		"an old one warns":   {[]probe.Report{with(func(r *probe.Report) { r.Mode, r.Revision = "warn", "1" }), good}, probe.No, "mode warn"},
		"before a change":    {[]probe.Report{with(func(r *probe.Report) { r.Revision = "1" })}, probe.Unknown, "has changed"},
		"before a mending":   {[]probe.Report{with(func(r *probe.Report) { r.Revision, r.Called = "1", no }), good}, probe.Yes, ""},
		"a later answer":     {[]probe.Report{with(func(r *probe.Report) { r.Called.Answer = "partly" })}, probe.Unknown, "does not understand"},
		"may not read":       {[]probe.Report{with(func(r *probe.Report) { r.ReadsCluster = no })}, probe.No, "cannot check"},
		"without the garden": {[]probe.Report{with(func(r *probe.Report) { r.ReadsGarden = no })}, probe.Yes, "cannot read the garden"},
	} {
		in := &installation{role: probe.Seed}
		in.judge(c.reports, "2", now)
		hasText := slices.ContainsFunc(in.gaps, func(g Gap) bool { return strings.Contains(g.Message, c.text) })
		if guardedWith(in.gaps) != c.want || hasText != (c.text != "") {
			t.Errorf("%s: want %s with %q, got %+v", name, c.want, c.text, in.gaps)
		}
	}
}

func TestACredentialPluginThatHangsHoldsNothingUp(t *testing.T) {
	t.Parallel()
	a := &asker{Options: Options{Timeout: time.Millisecond}}
	row := a.inTime(t.Context(), "seed-a", probe.Seed, func(context.Context, *Row) error {
		<-t.Context().Done()
		return nil
	})
	if guardedWith(row.Gaps) != probe.Unknown || row.Reachable {
		t.Errorf("got %+v", row)
	}
}
