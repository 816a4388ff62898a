// Package admission holds the webhook's verdicts as pure functions.
//
// A verdict denies only what package validate reports as an error, and names that rule. Any write that
// drops machines from the saved state counts as incomplete-state. A start of machine-controller-manager counts as
// controller-running, and is also denied if a whole deployment is missing, for which validate needs the Nodes.
//
// A verdict reads nothing itself: if it needs another object, it calls a function of the request. An error
// from such a function, or state past the limits, is returned as an error, and the webhook then allows the request.
package admission
