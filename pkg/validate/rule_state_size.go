package validate

import "github.com/machinestate/machinestate/internal/text/words"

var stateSize = Rule{
	Name: StateSize, Scope: ScopeState, Severity: "warning from 80% of 1.5 MiB; error above 1.5 MiB",
	Summary: "The ShootState or the Worker that the migration will write is near or above etcd's size limit.",
	Cause: "The ShootState holds the machines, every persisted secret, the state of every extension and the resources that the " +
		"extensions refer to. gardenlet 1.82 to 1.128 also stores machines several times, so the size grows with the number of " +
		"deployments times the number of machines.",
	Consequence: "By default etcd refuses objects above 1.5 MiB. Migrate then fails on every retry, while " +
		"machine-controller-manager is already stopped.",
	Remedy: "Shrink the largest entries, update gardenlet to 1.129 or later, or raise etcd's --max-request-bytes.",

	check: checkStateSize,
}

const (
	etcdLimit = 3 << 19
	nearLimit = etcdLimit * 8 / 10
)

func checkStateSize(r *run) {
	r.hasCopy()
	f := r.size()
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
		problem: "The " + kind + " is close to etcd's default limit of 1.5 MiB",
		effect:  "Above the limit the write fails on every retry, while machine-controller-manager is already stopped.",
		remedy:  "Shrink the largest entries, or raise etcd's --max-request-bytes.",
	}
	if size > etcdLimit {
		h.problem = "The " + kind + " exceeds etcd's default limit of 1.5 MiB"
		// A ShootState that has already been saved is known to fit.
		if r.forecast.Copy != nil && (kind == "Worker" || !r.forecast.Saved) {
			h.severity = Error
		}
	}
	if r.Gardenlet().RepeatsMachines() {
		h.remedy = "Update gardenlet to 1.129 or later, which stores each machine once."
	}
	if lowerBound != "" {
		h.effect += " The real size may be larger: " + lowerBound + "."
	}
	r.report(h)
}
