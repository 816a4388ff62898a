// Package inspect is the model of a Gardener shoot's machine state. It touches no cluster.
//
// A shoot's machines can be recorded in four places, each a [Source]. [Decode] turns what is stored in
// one of them into a [Copy], and [Objects.Copy] derives the copy that gardenlet would save now. A
// [Snapshot] holds all that is known about one shoot, and answers which [Stage] of a migration it is
// in. [Snapshot.Forecast] says what a migration makes of each machine. [Diff] compares two states, and an
// [Export] keeps one.
//
// No type here can hold a ShootState's secrets: [ParseShootState] drops them.
package inspect
