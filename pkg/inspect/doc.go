// Package inspect models the machine state of a Gardener shoot. It does not access any cluster.
//
// A shoot's machines can be recorded in four places, each a [Source]. [Decode] turns the value stored in
// one of them into a [Copy], and [Objects.Copy] computes the copy that gardenlet would save now. A
// [Snapshot] holds everything that is known about one shoot, including the [Stage] of its migration.
// [Snapshot.Forecast] predicts what happens to each machine in a migration, and its [Evidence] says
// whether a machine can have escaped it. [Diff] compares two states,
// and an [Export] stores one.
//
// No type in this package can hold a ShootState's secrets: [ParseShootState] drops them.
package inspect
