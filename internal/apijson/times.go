package apijson

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/internal/jsonscan"
)

func isAboutTime(err error) bool {
	var semantic *json.SemanticError
	return errors.As(err, &semantic) &&
		slices.Contains([]reflect.Type{reflect.TypeFor[metav1.Time](), reflect.TypeFor[*metav1.Time](), reflect.TypeFor[time.Time]()}, semantic.GoType)
}

// respeltTimes reads times as other tools write them back: with a space for the T, or an offset without
// its colon. It is slower, and so only tried second.
var respeltTimes = json.WithUnmarshalers(json.JoinUnmarshalers(
	json.UnmarshalFunc(parseTime),
	json.UnmarshalFunc(func(value []byte, t *metav1.Time) error { return parseTime(value, &t.Time) }),
))

func parseTime(value []byte, t *time.Time) (err error) {
	if jsonscan.IsNull(value) {
		return nil
	}
	text := strings.Replace(jsonscan.String(value), " ", "T", 1)
	if *t, err = time.Parse(time.RFC3339, text); err != nil {
		*t, err = time.Parse("2006-01-02T15:04:05Z0700", text)
	}
	*t = t.UTC()
	return err
}
