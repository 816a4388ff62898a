package inspect

import (
	"reflect"
	"strings"
)

// hideLastApplied replaces the values of last-applied annotations, at any depth of two objects that are to be
// compared. Such a value is a whole manifest, and can hold secrets. Values that differ stay different, because
// in a template that causes a rollout. Either side may be nil.
func hideLastApplied(left, right any) {
	leftList, _ := left.([]any)
	rightList, _ := right.([]any)
	for i := range max(len(leftList), len(rightList)) {
		hideLastApplied(elementAt(leftList, i), elementAt(rightList, i))
	}

	leftTree, _ := left.(tree)
	rightTree, _ := right.(tree)
	for key, before := range leftTree {
		after, inBoth := rightTree[key]
		switch {
		case !isLastApplied(key):
			hideLastApplied(before, after)
		case !inBoth:
			leftTree[key] = hidden
		case reflect.DeepEqual(before, after):
			leftTree[key], rightTree[key] = hidden, hidden
		default:
			leftTree[key], rightTree[key] = hidden, hiddenOther
		}
	}
	for key, after := range rightTree {
		switch _, inBoth := leftTree[key]; {
		case inBoth:
		case isLastApplied(key):
			rightTree[key] = hidden
		default:
			hideLastApplied(nil, after)
		}
	}
}

const (
	hidden      = "(hidden)"
	hiddenOther = "(hidden, changed)"
)

// isLastApplied matches kubectl's annotation, and those of other tools that are named after it.
func isLastApplied(key string) bool { return strings.Contains(key, "last-applied") }

func elementAt(list []any, i int) any {
	if i < len(list) {
		return list[i]
	}
	return nil
}
