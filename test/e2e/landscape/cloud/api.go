package cloud

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
)

var errNotFound = errors.New("no such VM")

// The calls of the API. Each is a POST with JSON in both directions.
const (
	pathCreate     = "/create"
	pathInitialize = "/initialize"
	pathGet        = "/get"
	pathList       = "/list"
	pathDelete     = "/delete"
)

type reference struct{ Machine, ProviderID string }

type createRequest struct{ Machine, Pool, Zone string }

type deleteRequest struct {
	VM     reference
	Orphan bool
}

func (c *Cloud) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle(pathCreate, serve(c.create))
	mux.Handle(pathInitialize, serve(c.initialize))
	mux.Handle(pathGet, serve(c.status))
	mux.Handle(pathDelete, serve(c.delete))
	mux.Handle(pathList, serve(func(context.Context, struct{}) ([]VM, error) { return c.VMs(), nil }))
	return mux
}

func serve[Request, Response any](call func(context.Context, Request) (Response, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// The server notices that a client is gone only after the whole body was read.
		body, err := io.ReadAll(r.Body)
		var request Request
		if err == nil {
			err = json.Unmarshal(body, &request)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		response, err := call(r.Context(), request)
		switch {
		case errors.Is(err, errNotFound):
			http.Error(w, err.Error(), http.StatusNotFound)
		case errors.Is(err, errors.ErrUnsupported):
			http.Error(w, err.Error(), http.StatusNotImplemented)
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		default:
			_ = json.NewEncoder(w).Encode(response)
		}
	}
}
