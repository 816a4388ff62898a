package sweep

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
)

func at(second int) time.Time { return time.Unix(int64(second), 0) }

func TestJudge(t *testing.T) {
	vm := cloud.VM{Machine: "web", ProviderID: "vm-1", Joined: true}
	orphaned := cloud.Log{{Time: at(10), Action: cloud.Deleted, VM: vm, Orphan: true}}
	drained := cloud.Log{{Time: at(10), Action: cloud.Deleted, VM: vm, Drained: true}}
	goAt := func(second int) []Answer {
		return []Answer{{Verb: "check", Verdict: "go", Began: at(second), Ended: at(second + 1)}}
	}
	lose := func(h *History) { h.Damage, h.Deletions = []time.Time{at(3)}, orphaned }
	deny := func(h *History) { h.Damage, h.Denials = []time.Time{at(3)}, []time.Time{at(10)} }

	for name, test := range map[string]struct {
		change func(*History)
		want   []Property
	}{
		"nothing happens":            {func(*History) {}, nil},
		"a loss without the webhook": {lose, nil},
		"a loss with the webhook":    {func(h *History) { lose(h); h.Guards = allGuards }, []Property{NoLoss}},
		"a loss while it was down":   {func(h *History) { lose(h); h.Guards, h.UncheckedStart = allGuards, true }, nil},
		"left alone, and done": {func(h *History) {
			h.Unattended, h.Answers = true, []Answer{{Verb: "migrate", Code: killed}, {Verb: "migrate"}}
		}, nil},
		"left alone, and a loss": {func(h *History) { lose(h); h.Unattended = true }, []Property{LeftAlone}},
		"left alone, and failed": {func(h *History) {
			h.Unattended, h.Damage, h.Answers = true, []time.Time{at(3)}, []Answer{{Verb: "migrate", Code: 1}}
		}, []Property{LeftAlone}},
		"go before the damage": {func(h *History) { lose(h); h.Answers = goAt(1) }, nil},
		"go after the damage":  {func(h *History) { lose(h); h.Answers = goAt(5) }, []Property{TrueAnswers}},
		"go between two damages": {func(h *History) {
			h.Damage, h.Deletions, h.Answers, h.LastFault = []time.Time{at(3), at(8)}, orphaned, goAt(5), at(8)
		}, nil},
		"the same, when the machine was missing": {func(h *History) {
			h.Damage, h.Deletions, h.Answers, h.LastFault = []time.Time{at(3), at(8)}, orphaned, goAt(5), at(8)
			h.Answers[0].Missing = []string{vm.Machine}
		}, []Property{TrueAnswers}},
		"go for a VM without a Machine": {func(h *History) { lose(h); h.Shoot, h.Answers = Orphaned, goAt(5) }, []Property{TrueAnswers}},
		"the same, without the Nodes":   {func(h *History) { lose(h); h.Shoot, h.Answers = Orphaned, goAt(5); h.Answers[0].WasBlind = true }, nil},
		"go, and then unknown":          {func(h *History) { h.Shoot, h.Answers = Joining, append(goAt(5), Answer{Verb: "verify", Code: 2}) }, []Property{AnswersAgree}},
		"the same, after a new fault": {func(h *History) {
			h.Shoot, h.Answers, h.LastFault = Joining, append(goAt(5), Answer{Verb: "verify", Code: 2}), at(8)
		}, nil},
		"go, and then no end":                {func(h *History) { h.Damage, h.Answers, h.Ended = []time.Time{at(3)}, goAt(5), false }, []Property{AnswersAgree}},
		"go before a denial":                 {func(h *History) { deny(h); h.Answers = goAt(5) }, []Property{TrueAnswers}},
		"ok after a loss":                    {func(h *History) { lose(h); h.Answers = []Answer{{Verb: "verify", Began: at(20), Ended: at(21)}} }, []Property{TrueAnswers}},
		"repaired before a loss":             {func(h *History) { lose(h); h.Answers = []Answer{{Verb: "repair", Began: at(5), Ended: at(6)}} }, []Property{TrueAnswers}},
		"a drain that nobody asked for":      {func(h *History) { h.Deletions = drained }, []Property{NoHarm}},
		"a controller that is left stopped":  {func(h *History) { h.EndsStopped = true }, []Property{NoHarm}},
		"a write to a healthy shoot":         {func(h *History) { h.RepairWrote = true }, []Property{NoHarm}},
		"the same, when the deletion stalls": {func(h *History) { h.RepairWrote, h.DeletionStalled = true, true }, nil},
		"Machines for foreign Nodes": {func(h *History) {
			h.Answers = []Answer{{Verb: "repair", Code: 2, WasMisled: true, WroteMachines: true}}
		}, []Property{NoHarm}},
		"a denial for a new zone": {func(h *History) { h.Shoot, h.Denials = NewZone, []time.Time{at(10)} }, nil},
		"a scale-down":            {func(h *History) { h.Deletions, h.ScaleDowns = drained, 1 }, nil},
		"a denial without damage": {func(h *History) { h.Denials = []time.Time{at(10)} }, []Property{NoStall}},
		"stop without damage":     {func(h *History) { h.Answers = []Answer{{Verb: "check", Verdict: "stop", Code: 1}} }, []Property{NoStall}},
		"unknown without damage":  {func(h *History) { h.Answers = []Answer{{Verb: "check", Verdict: "unknown", Code: 2}} }, []Property{NoStall}},
		"a rollout":               {func(h *History) { h.Shoot, h.Deletions = Rolling, drained }, nil},
		"repaired before the rollout that it frees": {func(h *History) {
			h.Shoot, h.Deletions, h.Answers = Rolling, drained, []Answer{{Verb: "repair", Began: at(5), Ended: at(6), WroteMachines: true}}
		}, []Property{TrueAnswers}},
		"no end without damage":          {func(h *History) { h.Ended = false }, []Property{NoStall}},
		"no end after a denial":          {func(h *History) { deny(h); h.Ended = false }, []Property{WayOut}},
		"a denial with a weak command":   {func(h *History) { deny(h); h.NeededRepair = true }, []Property{WayOut}},
		"an orphan that was not counted": {func(h *History) { lose(h); h.RealMCM = true }, []Property{CountPredicting}},
		"a counted orphan that stays":    {func(h *History) { h.RealMCM, h.Starts = true, []Start{{Orphans: h.VMs}} }, []Property{CountPredicting}},
		"a surplus machine in the race":  {func(h *History) { h.RealMCM, h.Guards, h.Deletions, h.ScaleDowns = true, allGuards, orphaned, 1 }, nil},
	} {
		h := &History{Schedule: &Schedule{Shoot: Plain}, VMs: []cloud.VM{vm}, Ended: true}
		test.change(h)
		var got []Property
		for _, violation := range h.Judge() {
			got = append(got, violation.Property)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestComparisonWithARunWithoutRepair(t *testing.T) {
	vm := cloud.VM{Machine: "web", ProviderID: "vm-1", Joined: true}
	history := func(deletions cloud.Log, endsStopped bool) *History {
		return &History{Schedule: &Schedule{Shoot: Plain}, VMs: []cloud.VM{vm}, Deletions: deletions, EndsStopped: endsStopped}
	}
	lost := cloud.Log{{Action: cloud.Deleted, VM: vm, Orphan: true}}
	for name, c := range map[string]struct {
		with, without *History
		isHarm        bool
	}{
		"the same loss":        {history(lost, false), history(lost, false), false},
		"a greater loss":       {history(lost, false), history(nil, true), true},
		"stopped in both":      {history(nil, true), history(nil, true), false},
		"stopped only with it": {history(nil, true), history(lost, false), true},
	} {
		if harm := c.with.findHarm(c.without); (harm != "") != c.isHarm {
			t.Errorf("%s: got %q", name, harm)
		}
	}
}

func TestASeedGivesOneSchedule(t *testing.T) {
	for seed := range uint64(100) {
		if first := Generate(seed); !reflect.DeepEqual(first, Generate(seed)) || reflect.DeepEqual(first.Events, Generate(seed+1).Events) {
			t.Fatalf("this schedule varies, or equals the next:\n%s", first)
		}
	}
}
