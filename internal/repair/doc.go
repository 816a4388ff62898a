// Package repair fixes a shoot's machine state, so that a migration keeps every VM. docs/repair.md says what a user sees.
//
// A run goes in rounds (run.go). Each round reads the shoot (read.go), asks package planner for a plan (plan.go), and
// writes it (write.go, apply.go). The run ends with a plan that is empty. A plan is safe to stop after any write, and
// what it has begun is marked in the clusters, so the next run finishes it. planner.Memory has what a run keeps between
// its rounds. Package hold keeps machine-controller-manager stopped, and run_hold.go and early_hold.go use it.
//
// # Words
//
//   - controller: machine-controller-manager. It deletes every VM that has no Machine.
//   - copy: the machine state as one place has it. See inspect.Source.
//   - saved state: the copy in the ShootState's machine-state entry, which the restore should read.
//   - duplicate: a copy in the Worker, or in the ShootState's entry for the Worker. The restore may read it instead.
//   - hand-over: the saved state in the Worker of a restore, where the extension reads it.
//   - witness: a copy that no restore reads, such as an export or the safety copy. It shows which VMs existed.
//   - record: anything that lists machines: a copy, a witness or the Nodes. A complete one lists every VM, and is proof.
//   - target: the state that a plan wants the restore to read. It is taken from a record, and extended by others.
//   - confirmation: an annotation on the ShootState, which says that the saved state is complete.
//   - rescue: creating Machines in the seed, when a change of the copies would come too late.
//   - casualty: a machine that a rescue has created again, has found gone, or leaves to be drained.
//   - orphan: a Node whose VM has no Machine. It is unprotected if none can be made for it.
//   - hold: keeping the controller stopped, until the release. An early hold comes before there is a plan, and is a
//     precaution until a plan calls for it.
//   - mark: inspect.KeyRepair on an object. It tells the next run, check and the webhook of an unfinished repair.
//   - journal: the value of the ShootState's mark. It names the backup of a state that gardenlet may overwrite.
//   - gate: the webhook's check of a start of the controller. A clearance on the Worker opens it.
//   - override: an annotation that lets one write past a rule of the webhook.
//   - discard: to give up a VM, or the proof, because of --discard-missing.
//
// # The steps of a plan
//
// planner.New takes these steps. Each sees the shoot as it was read, and a simulation of the shoot as the steps before
// it leave it (simulation.go). The files are those of package planner.
//
//  1. Refuse if an input that decides was not read (inputs.go).
//  2. Take the target from a record (record.go, record_chosen.go, journal.go).
//  3. Extend it by what the source seed and the Nodes know (extend.go, nodes.go).
//  4. Hold and rescue, if it is too late for the copies (rescue.go, rescue_create.go, hold.go, replicas.go, surplus.go).
//  5. Refuse to guess a providerID (provider_id.go).
//  6. Replace the classes that the seed does not have (classes.go).
//  7. Remove the template annotations that would roll every VM (templates.go).
//  8. Save the target, or after a rescue what the seed has (save.go).
//  9. Remove the duplicates, and hand the saved state over (duplicates.go).
//  10. Finish gardenlet's deletion in the source seed (deletion.go).
//  11. Refuse if the last record of a machine would go (safety.go, discard.go).
//  12. List the machines from before the rescue, for verify (rescue_export.go).
//  13. Open the gate (clearance.go).
//  14. Decide on the wait, the mark, the confirmation and the release (wait.go, marks.go, confirm.go, hold.go).
//  15. Check the simulated result, and say what remains or is not known (result.go, remedy.go, unknown.go).
//
// With --undo, undo.go takes the place of the steps 2 to 10, and 12 and 13 are left out. The writes are made in another
// order, that of the fields of planner.Plan.
package repair
