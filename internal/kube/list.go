package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/machinestate/machinestate/internal/apijson"
	"github.com/machinestate/machinestate/internal/jsonscan"
)

// Query selects objects. An empty namespace means all.
type Query struct {
	Namespace, Labels, Fields string
	// Limit, if set, is the most objects to read.
	Limit int
	// MetadataOnly asks for each object's metadata alone.
	MetadataOnly bool
}

// List reads a resource page by page, and starts again if the continue token expires. parse returns nil for
// an object to leave out, and must not keep its argument.
// If the cluster does not serve the resource, the error is a NotFound.
func List[T any](ctx context.Context, c *Client, resource Resource, query Query, parse func([]byte) (*T, error)) (objects []*T, err error) {
	isExpired := func(err error) bool { return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) }
	err = retry.OnError(wait.Backoff{Steps: 3}, isExpired, func() (err error) {
		objects, err = listOnce(ctx, c, resource, query, parse)
		return err
	})
	return objects, err
}

type page struct {
	// items is a JSON array. It is scanned, not decoded, because most items of a seed's list are skipped.
	items []byte
	token string
	err   error
}

func listOnce[T any](ctx context.Context, c *Client, resource Resource, query Query, parse func([]byte) (*T, error)) ([]*T, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var objects []*T
	current := c.getPage(ctx, resource, query, "")
	for current.err == nil {
		token := current.token
		isLast := token == "" || query.Limit > 0
		// The server prepares the next page while this one is parsed.
		next := make(chan page, 1)
		if !isLast {
			go func() { next <- c.getPage(ctx, resource, query, token) }()
		}
		for item := range jsonscan.Elements(current.items) {
			object, err := parse(item)
			if err != nil {
				return nil, fmt.Errorf("%s %s of %s: %w", resource, apijson.KeyOf(item).Name, c.Name, err)
			}
			if object != nil {
				objects = append(objects, object)
			}
		}
		if isLast {
			return objects, nil
		}
		current = <-next
	}
	return nil, current.err
}

func (c *Client) getPage(ctx context.Context, resource Resource, query Query, token string) (p page) {
	ref := Ref{Resource: resource, Namespace: query.Namespace}
	request := c.request(http.MethodGet, ref).Param("limit", strconv.Itoa(cmp.Or(query.Limit, resource.PageSize)))
	for name, value := range map[string]string{"labelSelector": query.Labels, "fieldSelector": query.Fields, "continue": token} {
		if value != "" {
			request.Param(name, value)
		}
	}
	if query.MetadataOnly {
		request.SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1")
	}
	data, err := c.sendWithRetry(ctx, verbList, ref, request)
	if err != nil {
		return page{err: err}
	}
	for key, value := range jsonscan.Members(data) {
		switch key {
		case "items":
			p.items = value
		case "metadata":
			p.token = jsonscan.String(jsonscan.Find(value, "continue"))
		}
	}
	if p.items == nil {
		p.err = &Error{Cluster: c.Name, Verb: verbList, Ref: ref, Err: errors.New("the response is not a list")}
	}
	return p
}

// GetOrList gets the object with that name, or lists all that the query selects if the name is empty.
func GetOrList[T any](ctx context.Context, c *Client, resource Resource, query Query, name string, parse func([]byte) (*T, error)) ([]*T, error) {
	if name == "" {
		return List(ctx, c, resource, query, parse)
	}
	object, err := Read(ctx, c, resource.Named(query.Namespace, name), parse)
	if object == nil {
		return nil, err
	}
	return []*T{object}, nil
}
