// Package admission holds the webhook's verdicts as pure functions.
//
// Each verdict denies only what package validate calls an error, and under the name of that rule. It
// reads nothing itself: where it needs another object, it calls a function of the request, and only then.
// An error from such a function, or state past the limits, is returned as an error, upon which the
// webhook allows the request.
package admission
