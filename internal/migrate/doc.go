// Package migrate moves shoots to other seeds. It prints nothing.
//
// Run makes a plan (select.go, plan.go), in which assess.go, timing.go and guard.go say whether a shoot may move now, and
// where to. A SavedPlan fixes the shoots, their seeds and their order. With Apply, schedule.go decides whose turn it is,
// bind.go checks, exports and binds that shoot, and follow.go verifies it to its end (conclusion.go, health.go). With Repair,
// repair.go runs a repair beside the polls.
//
// The Folder has an export and a Record for each shoot that was bound. From these, a later run resumes (resume.go, leftbehind.go).
// Each change goes into the journal (journal.go), from which history.go and timeline.go make the Report.
package migrate
