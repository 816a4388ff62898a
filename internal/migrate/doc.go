// Package migrate moves shoots to other seeds. It prints nothing.
//
// Run makes a plan (plan.go), in which assess.go and timing.go say whether a shoot may move now, and where to. With Apply,
// schedule.go decides whose turn it is, bind.go checks, exports and binds that shoot, and follow.go verifies it to its end.
//
// The Folder has an export and a Record for each shoot that was bound. From these, a later run resumes (resume.go).
package migrate
