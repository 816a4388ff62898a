package landscape

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/rest"
)

// Request is a request to an API server.
type Request struct {
	// Cluster is the name of the garden or of a seed.
	Cluster string
	// Verb, Resource and Subresource are named as in RBAC.
	Verb, Resource, Subresource string
	Name                        string
	DryRun                      bool
	// IsContinued is true for the later pages of a list.
	IsContinued bool
}

// IsWrite reports whether the request would change an object. Asking for a kubeconfig or about the user changes none,
// and neither does an Event.
func (r Request) IsWrite() bool {
	return slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, r.Verb) && !r.DryRun &&
		r.Subresource != "viewerkubeconfig" && r.Subresource != "adminkubeconfig" &&
		!slices.Contains([]string{"selfsubjectaccessreviews", "selfsubjectreviews", "events"}, r.Resource)
}

// RequestHook runs before a request is forwarded, and may block. ctx ends when the client has gone. If it returns
// an error, the API server never sees the request: the client gets an API error as the response, and for any other
// a closed connection. Hooks run concurrently.
type RequestHook func(ctx context.Context, request Request) error

// Proxy stands between a client and the API servers, on loopback.
type Proxy struct {
	stopper

	// Kubeconfig has a context for each cluster behind the proxy. The current context is the garden.
	Kubeconfig string

	hook     RequestHook
	mutex    sync.Mutex
	requests []Request
}

// StartProxy starts a proxy that forwards with the user's credentials. It runs until Stop.
func (l *Landscape) StartProxy(user User, hook RequestHook) (*Proxy, error) {
	p := &Proxy{hook: hook}
	contexts := map[string]*rest.Config{}
	for cluster, config := range user {
		handler, err := p.handler(cluster, config)
		if err != nil {
			return nil, errors.Join(err, p.Stop())
		}
		server := httptest.NewServer(handler)
		p.onStop(func() error {
			server.CloseClientConnections()
			server.Close()
			return nil
		})
		contexts[cluster] = &rest.Config{Host: server.URL}
	}
	var err error
	if p.Kubeconfig, err = l.WriteKubeconfig(l.Garden.Name, contexts); err != nil {
		return nil, errors.Join(err, p.Stop())
	}
	return p, nil
}

// Writes returns the writes that were forwarded, oldest first. The API server may have refused them.
func (p *Proxy) Writes() []Request {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(p.requests), func(r Request) bool { return !r.IsWrite() })
}

func (p *Proxy) handler(cluster string, config *rest.Config) (http.HandlerFunc, error) {
	target, err := url.Parse(config.Host)
	if err != nil {
		return nil, err
	}
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	if forward.Transport, err = rest.TransportFor(config); err != nil {
		return nil, err
	}
	return func(w http.ResponseWriter, r *http.Request) {
		var refusal *apierrors.StatusError
		switch err := p.admit(cluster, r); {
		case errors.As(err, &refusal):
			status := responsewriters.ErrorToAPIStatus(refusal)
			responsewriters.WriteRawJSON(int(status.Code), status, w)
		case err != nil:
			panic(http.ErrAbortHandler)
		default:
			forward.ServeHTTP(w, r)
		}
	}, nil
}

var requestParser = apirequest.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

func parseRequest(cluster string, r *http.Request) (Request, error) {
	info, err := requestParser.NewRequestInfo(r)
	return Request{
		Cluster: cluster, Verb: info.Verb, Resource: info.Resource, Subresource: info.Subresource, Name: info.Name,
		DryRun: r.URL.Query().Has("dryRun"), IsContinued: r.URL.Query().Has("continue"),
	}, err
}

// admit runs the hook, and records the request if it passes.
func (p *Proxy) admit(cluster string, r *http.Request) error {
	// The server notices that a client is gone only after the whole body was read.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	request, err := parseRequest(cluster, r)
	if err != nil {
		return err
	}
	if err := p.hook(r.Context(), request); err != nil {
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.requests = append(p.requests, request)
	return nil
}
