package kube_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/pkg/inspect"
)

func TestWithoutRetriesSendsOneRequest(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		requests.Add(1)
		panic(http.ErrAbortHandler)
	}))
	defer server.Close()
	client, err := kube.New("the shoot's cluster", &rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := kube.List(t.Context(), client.WithoutRetries(), kube.Nodes, kube.Query{}, inspect.ParseNode); err == nil || requests.Load() != 1 {
		t.Errorf("got %v after %d requests", err, requests.Load())
	}
}
