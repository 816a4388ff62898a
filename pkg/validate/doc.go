// Package validate checks whether a control plane migration will keep every machine of a shoot.
//
// Each [Rule] is a pure function of an [inspect.Snapshot]. [Check] runs them all and returns a [Report].
// A rule whose input is missing is reported as skipped, never as passed. The verdict is [Go] only if the
// shoot's [inspect.Forecast] is clean, which needs [inspect.Evidence] that no machine has escaped it.
package validate
