// Package fakeapi is a garden and seeds in memory, for unit tests. It serves get, list, create, patch and delete.
package fakeapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/test/fixture"
)

// GatewayNotFound stands for a 404 in plain text, which a gateway sends for a route that it lacks, and an API
// server for an API that it lacks.
var GatewayNotFound = &apierrors.StatusError{}

// served are the resources that discovery lists in each group of a Server.
var served = []metav1.APIResource{
	{Name: "shoots"}, {Name: "shootstates"}, {Name: "seeds"}, {Name: "cloudprofiles"}, {Name: "managedseeds"}, {Name: "bastions"},
	{Name: "clusters"}, {Name: "workers"}, {Name: "machinedeployments"}, {Name: "machinesets"}, {Name: "machines"},
	{Name: "deployments"}, {Name: "configmaps"}, {Name: "secrets"}, {Name: "nodes"}, {Name: "events"},
}

// Request is a request for a resource. Name is empty for a list.
type Request struct {
	Method, Resource, Subresource, Namespace, Name string
	DryRun                                         bool
}

// Server is one API server.
type Server struct {
	URL string
	// DeniesReviews makes it say of every permission that the user lacks it.
	DeniesReviews bool

	groups    []string
	date      atomic.Pointer[time.Time]
	mutex     sync.Mutex
	objects   map[string]json.RawMessage
	requests  []Request
	intercept func(Request) *apierrors.StatusError
}

func newServer(t *testing.T, groups ...string) *Server {
	groups = slices.Concat(groups, []string{"admissionregistration.k8s.io", "authorization.k8s.io"})
	s := &Server{groups: groups, objects: map[string]json.RawMessage{}}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Put stores an object, given as JSON.
func (s *Server) Put(object []byte) {
	var meta metav1.TypeMeta
	if err := json.Unmarshal(object, &meta); err != nil {
		panic(err)
	}
	key := apijson.KeyOf(object)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.objects[path.Join(kube.ForKind(meta.APIVersion, meta.Kind).Plural, key.Namespace, key.Name)] = object
}

// SetIdentity stores the cluster identity.
func (s *Server) SetIdentity(identity string) {
	s.Put(fixture.JSON(fixture.ClusterIdentity(identity)))
}

// Clear deletes every object.
func (s *Server) Clear() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	clear(s.objects)
}

// Intercept calls a function before each request. If it returns an error, that is the response.
func (s *Server) Intercept(intercept func(Request) *apierrors.StatusError) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.intercept = intercept
}

// Forbid denies every request for the resources.
func (s *Server) Forbid(resources ...string) {
	s.Intercept(func(r Request) *apierrors.StatusError {
		if slices.Contains(resources, r.Resource) {
			return apierrors.NewForbidden(schema.GroupResource{Resource: r.Resource}, r.Name, errors.New("no role"))
		}
		return nil
	})
}

// SetTime sets the Date of every response from now on.
func (s *Server) SetTime(now time.Time) { s.date.Store(&now) }

// Requests returns the requests so far, in order.
func (s *Server) Requests() []Request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := s.serve(r)
	if date := s.date.Load(); date != nil {
		w.Header().Set("Date", date.UTC().Format(http.TimeFormat))
	}
	if err == GatewayNotFound {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		status := err.Status()
		status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		w.WriteHeader(int(status.Code))
		body = fixture.JSON(status)
	}
	_, _ = w.Write(body)
}

func (s *Server) serve(r *http.Request) ([]byte, *apierrors.StatusError) {
	if r.URL.Path == "/apis" {
		list := metav1.APIGroupList{TypeMeta: metav1.TypeMeta{Kind: "APIGroupList"}}
		for _, name := range s.groups {
			list.Groups = append(list.Groups, metav1.APIGroup{Name: name})
		}
		return fixture.JSON(list), nil
	}
	// The path is /apis/GROUP/VERSION[/namespaces/NAMESPACE]/RESOURCE[/NAME], and the core group has no name.
	parts := strings.Split(strings.Replace(r.URL.Path, "/api/", "/apis//", 1), "/")
	group, parts := parts[2], parts[4:]
	if !slices.Contains(s.groups, group) {
		return nil, GatewayNotFound
	}
	if len(parts) == 0 {
		return fixture.JSON(metav1.APIResourceList{TypeMeta: metav1.TypeMeta{Kind: "APIResourceList"}, APIResources: served}), nil
	}
	request := Request{Method: r.Method, DryRun: r.URL.Query().Has("dryRun")}
	if parts[0] == "namespaces" {
		request.Namespace = parts[1]
		parts = parts[2:]
	}
	request.Resource = parts[0]
	if len(parts) > 1 {
		request.Name, request.Subresource = parts[1], path.Join(parts[2:]...)
	}

	s.mutex.Lock()
	s.requests = append(s.requests, request)
	intercept := s.intercept
	s.mutex.Unlock()
	if intercept != nil {
		if err := intercept(request); err != nil {
			return nil, err
		}
	}

	s.mutex.Lock()
	defer s.mutex.Unlock()
	key := path.Join(request.Resource, request.Namespace, request.Name)
	switch {
	case request.Resource == "selfsubjectaccessreviews":
		return fmt.Appendf(nil, `{"status":{"allowed":%t}}`, !s.DeniesReviews), nil
	case r.Method == http.MethodPost && request.Name == "":
		return s.create(key, r.Body)
	case request.Name == "":
		return s.list(request, r.URL.Query())
	case s.objects[key] == nil:
		return nil, apierrors.NewNotFound(schema.GroupResource{Group: group, Resource: request.Resource}, request.Name)
	case request.DryRun:
	case r.Method == http.MethodDelete:
		defer delete(s.objects, key)
	case r.Method == http.MethodPatch:
		if err := s.patch(key, request, r.Body); err != nil {
			return nil, err
		}
	}
	return s.objects[key], nil
}

func (s *Server) create(collection string, body io.Reader) ([]byte, *apierrors.StatusError) {
	var object unstructured.Unstructured
	if err := json.NewDecoder(body).Decode(&object); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	key := path.Join(collection, object.GetName())
	if s.objects[key] != nil {
		return nil, apierrors.NewAlreadyExists(schema.GroupResource{Resource: collection}, object.GetName())
	}
	object.SetUID(types.UID(key))
	s.objects[key] = fixture.JSON(&object)
	return s.objects[key], nil
}
