// Package source is what every verb reads shoots through: the Selection of the user, the Env that loads it, Poll, and
// the Outcome that collects what could not be read or done.
//
// The loaders are in cluster and file. They share the Query, and the table Kinds.
package source
