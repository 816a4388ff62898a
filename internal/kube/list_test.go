package kube_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/test/fakeapi"
)

// gardenOfFive has the shoots a to e. Of those, a, c and e are on seed "odd", and have the label half=odd.
func gardenOfFive(t *testing.T) (*fakeapi.Server, *kube.Client) {
	t.Helper()
	l := fakeapi.New(t)
	for i, name := range strings.Fields("a b c d e") {
		l.Garden.Put(fmt.Appendf(nil,
			`{"apiVersion":%q,"kind":"Shoot","metadata":{"namespace":"n","name":%q,"labels":{"half":%[3]q}},"status":{"seedName":%[3]q}}`,
			kube.Shoots.GroupVersion, name, []string{"odd", "even"}[i%2]))
	}
	return l.Garden, l.Connect(t, kube.AccessOptions{}).Garden
}

func listInPagesOfTwo(t *testing.T, client *kube.Client, query kube.Query) (names string, err error) {
	t.Helper()
	shoots := kube.Shoots
	shoots.PageSize = 2
	listed, err := kube.List(t.Context(), client, shoots, query, func(data []byte) (*string, error) { return new(apijson.KeyOf(data).Name), nil })
	for _, name := range listed {
		names += *name
	}
	return names, err
}

func TestListReadsEveryPage(t *testing.T) {
	for _, c := range []struct {
		query kube.Query
		want  string
		pages int
	}{
		{kube.Query{}, "abcde", 3},
		{kube.Query{Labels: "half=odd"}, "ace", 2},
		{kube.Query{Fields: "status.seedName=odd"}, "ace", 2},
		{kube.Query{Fields: "status.seedName=odd,metadata.name=e"}, "e", 1},
		{kube.Query{Limit: 3}, "abc", 1},
	} {
		garden, client := gardenOfFive(t)
		got, err := listInPagesOfTwo(t, client, c.query)
		if pages := len(garden.Requests()); err != nil || got != c.want || pages != c.pages {
			t.Errorf("%+v: want %s in %d pages, got %s in %d, %v", c.query, c.want, c.pages, got, pages, err)
		}
	}
}

// failSecondPage fails once.
func failSecondPage(garden *fakeapi.Server, err *apierrors.StatusError) {
	var pages atomic.Int32
	garden.Intercept(func(fakeapi.Request) *apierrors.StatusError {
		if pages.Add(1) == 2 {
			return err
		}
		return nil
	})
}

func TestListStartsAgainIfItsTokenExpires(t *testing.T) {
	garden, client := gardenOfFive(t)
	failSecondPage(garden, apierrors.NewResourceExpired("too old"))
	got, err := listInPagesOfTwo(t, client, kube.Query{})
	if pages := len(garden.Requests()); err != nil || got != "abcde" || pages != 2+3 {
		t.Errorf("got %s in %d pages, %v", got, pages, err)
	}
}

func TestListWithAFailedPageHasNoObjects(t *testing.T) {
	garden, client := gardenOfFive(t)
	failSecondPage(garden, apierrors.NewUnauthorized("expired"))
	if got, err := listInPagesOfTwo(t, client, kube.Query{}); !apierrors.IsUnauthorized(err) || got != "" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestListByAnUnsupportedFieldFails(t *testing.T) {
	_, client := gardenOfFive(t)
	if got, err := listInPagesOfTwo(t, client, kube.Query{Fields: "spec.region=eu"}); !apierrors.IsBadRequest(err) {
		t.Errorf("got %q, %v", got, err)
	}
}
