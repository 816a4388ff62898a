package kube_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/machinestate/machinestate/internal/kube"
)

func TestOnlyTheAPIServerCanSayThatSomethingIsAbsent(t *testing.T) {
	const (
		object, version, groups = "/namespaces/n/workers/shop", "/v1alpha1", "/apis"

		status       = `{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"NotFound","code":404`
		withWorkers  = `{"kind":"APIResourceList","resources":[{"name":"workers"}]}`
		withGroup    = `{"kind":"APIGroupList","groups":[{"name":"extensions.gardener.cloud"}]}`
		withoutGroup = `{"kind":"APIGroupList","groups":[]}`
	)
	// A path without an answer gets a 404 in plain text.
	for name, c := range map[string]struct {
		answers map[string]string
		want    string
	}{
		"the object is missing":       {map[string]string{object: status + `,"details":{"name":"shop"}}`}, "absent"},
		"the resource is not listed":  {map[string]string{version: `{"kind":"APIResourceList","resources":[]}`}, "not served"},
		"the group is not listed":     {map[string]string{groups: withoutGroup}, "not served"},
		"a gateway without any route": {nil, "failed"},
		"a gateway without this one":  {map[string]string{version: withWorkers}, "failed"},
		"a gateway without the group": {map[string]string{groups: withGroup}, "failed"},
		"a Status about no object":    {map[string]string{object: status + `}`, version: withWorkers}, "failed"},
		"a gateway's own JSON":        {map[string]string{object: `{"code":404}`, version: `{}`, groups: `{}`}, "failed"},
		"a gateway's start page":      {map[string]string{object: `{}`}, "failed"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			for suffix, body := range c.answers {
				if strings.HasSuffix(r.URL.Path, suffix) {
					w.Header().Set("Content-Type", "application/json")
					if strings.Contains(body, "404") {
						w.WriteHeader(http.StatusNotFound)
					}
					_, _ = w.Write([]byte(body))
					return
				}
			}
			http.NotFound(w, r)
		}))
		t.Cleanup(server.Close)
		client, err := kube.New("the seed", &rest.Config{Host: server.URL})
		if err != nil {
			t.Fatal(err)
		}
		got := "failed"
		switch data, err := client.Get(t.Context(), kube.Workers.Named("n", "shop")); {
		case errors.Is(err, kube.ErrNotServed):
			got = "not served"
		case err == nil && data == nil:
			got = "absent"
		case err == nil:
			got = "found"
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
