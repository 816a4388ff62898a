package validate

import "strings"

var destinationRefused = Rule{
	Name: DestinationRefused, Scope: ScopeDestination, Severity: "error",
	Summary: "The API server refuses a dry run of shoots/binding.",
	Cause: "Gardener's admission checks taints, access restrictions, capacity, the CloudProfile's seed selector, backups, " +
		"domains, zones and networks. The rule is skipped if the user is not allowed to bind shoots.",
	Consequence: "The real binding would be refused too. Nothing is lost.",
	Remedy:      "Fix the problem that the message describes, or choose another seed.",

	check:     checkDestinationRefused,
	foldsInto: []string{LiveMigration, NotMigratable, DuplicateState, LegacyStateOnly},
}

func checkDestinationRefused(r *run) {
	d := r.Destination
	r.skip(d.BindingUnknown)
	if d.Refusal == "" {
		return
	}
	about := aboutDestination
	if strings.Contains(d.Refusal, "["+DuplicateState+"]") {
		about = aboutRestore // The machinestate webhook refused it.
	}
	r.report(hit{
		severity: Error, about: about, objects: []string{"Seed/" + d.Name},
		problem: "The API server refuses the binding", detail: strings.TrimSuffix(d.Refusal, "."),
		effect: "The migration would not start.", remedy: "Fix this problem, or choose another seed.",
	})
}
