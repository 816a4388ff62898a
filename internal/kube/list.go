package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/jsonscan"
)

// Query selects objects. An empty namespace means all.
type Query struct {
	Namespace, Labels, Fields string
}

// listRestarts is how often a list starts anew because its continue token has expired.
const listRestarts = 2

// List reads a resource page by page. parse returns nil for an object to leave out, and must not keep
// its argument. If the cluster does not serve the resource, the error is a NotFound.
func List[T any](ctx context.Context, c *Client, resource Resource, query Query, parse func([]byte) (*T, error)) ([]*T, error) {
	for restarts := 0; ; restarts++ {
		objects, err := listOnce(ctx, c, resource, query, parse)
		if restarts == listRestarts || (!apierrors.IsResourceExpired(err) && !apierrors.IsGone(err)) {
			return objects, err
		}
	}
}

type page struct {
	items []byte
	next  string
	err   error
}

func listOnce[T any](ctx context.Context, c *Client, resource Resource, query Query, parse func([]byte) (*T, error)) ([]*T, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var objects []*T
	current := c.page(ctx, resource, query, "")
	for current.err == nil {
		// The server prepares the next page while this one is parsed.
		following := make(chan page, 1)
		if token := current.next; token != "" {
			go func() { following <- c.page(ctx, resource, query, token) }()
		}
		for item := range jsonscan.Elements(current.items) {
			object, err := parse(item)
			if err != nil {
				return nil, fmt.Errorf("%s %s of %s: %w", resource, jsonscan.String(jsonscan.Find(item, "metadata", "name")), c.Name, err)
			}
			if object != nil {
				objects = append(objects, object)
			}
		}
		if current.next == "" {
			return objects, nil
		}
		current = <-following
	}
	return nil, current.err
}

func (c *Client) page(ctx context.Context, resource Resource, query Query, token string) (p page) {
	ref := Ref{Resource: resource, Namespace: query.Namespace}
	request := c.request(http.MethodGet, ref).Param("limit", strconv.Itoa(resource.PageSize))
	for name, value := range map[string]string{"labelSelector": query.Labels, "fieldSelector": query.Fields, "continue": token} {
		if value != "" {
			request.Param(name, value)
		}
	}
	data, err := c.repeatable(ctx, verbList, ref, request)
	if err != nil {
		return page{err: err}
	}
	for key, value := range jsonscan.Members(data) {
		switch key {
		case "items":
			p.items = value
		case "metadata":
			p.next = jsonscan.String(jsonscan.Find(value, "continue"))
		}
	}
	if p.items == nil {
		p.err = &Error{Cluster: c.Name, Verb: verbList, Ref: ref, Err: errors.New("the answer is not a list")}
	}
	return p
}
