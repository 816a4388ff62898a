package validate

import "github.com/machinestate/machinestate/internal/words"

var stateSize = Rule{
	Name: StateSize, Scope: ScopeState, Severity: "warning from 80% of 1.5 MiB, error above it",
	Summary: "The ShootState or the Worker that the migration will write is near or past etcd's limit.",
	Cause: "The ShootState holds the machines, every persisted secret, the state of every extension and the resources that " +
		"they refer to. Gardenlets 1.82 to 1.128 also repeat machines, so that the state grows with deployments times machines.",
	Consequence: "etcd refuses more than 1.5 MiB by default. Migrate then fails on every retry, with machine-controller-manager already stopped.",
	Remedy:      "Shrink the largest entries, update gardenlet to 1.129 or later, or raise etcd's --max-request-bytes.",

	check: checkStateSize,
}

const (
	etcdLimit = 3 << 19
	nearLimit = etcdLimit * 8 / 10
)

func checkStateSize(r *run) {
	r.hasCopy()
	f := r.size
	if f == nil {
		return
	}
	atLeast := ""
	if f.LowerBound != "" {
		atLeast = "at least "
	}
	entries := words.Map(f.Entries, func(e EntrySize) string { return e.Kind + " " + words.Bytes(e.Bytes) })
	r.reportSize("ShootState", f.ShootState, atLeast+words.Bytes(f.ShootState)+" ("+words.List(entries, 4)+")", f.LowerBound)
	r.reportSize("Worker", f.Worker, words.Bytes(f.Worker), "")
}

func (r *run) reportSize(kind string, size int, detail, lowerBound string) {
	if size < nearLimit {
		return
	}
	h := hit{
		severity: Warning, objects: []string{kind + "/" + r.Name}, detail: detail,
		what:   "The " + kind + " nears etcd's default limit of 1.5 MiB",
		effect: "Past the limit its write fails on every retry, with machine-controller-manager already stopped.",
		remedy: "Shrink the largest entries, or raise etcd's --max-request-bytes.",
	}
	// A ShootState that is stored already has shown that it fits.
	if size > etcdLimit {
		h.what = "The " + kind + " passes etcd's default limit of 1.5 MiB"
		if r.forecast.Copy != nil && (kind == "Worker" || !r.forecast.Saved) {
			h.severity = Error
		}
	}
	if r.Gardenlet().RepeatsMachines() {
		h.remedy = "Update gardenlet to 1.129 or later, which stores each machine once."
	}
	if lowerBound != "" {
		h.effect += " The figure is a lower bound: " + lowerBound + "."
	}
	r.report(h)
}
