package kube

import (
	"net/http"
	"sync/atomic"
	"time"
)

// serverClock tells the time by the Date of a server's responses, so that a wrong local clock changes no verdict.
type serverClock struct{ latest atomic.Pointer[serverDate] }

type serverDate struct{ date, receivedAt time.Time }

// wrap returns a transport that sets the clock.
func (c *serverClock) wrap(next http.RoundTripper) http.RoundTripper {
	return &dateReader{next: next, clock: c}
}

func (c *serverClock) now() time.Time {
	if latest := c.latest.Load(); latest != nil {
		return latest.date.Add(time.Since(latest.receivedAt))
	}
	return time.Now()
}

type dateReader struct {
	next  http.RoundTripper
	clock *serverClock
}

func (r *dateReader) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	// A Date has whole seconds, so one that is a little behind the clock confirms it.
	date, err := http.ParseTime(response.Header.Get("Date"))
	if behind := r.clock.now().Sub(date); err == nil && (behind < 0 || behind > 2*time.Second || r.clock.latest.Load() == nil) {
		r.clock.latest.Store(&serverDate{date: date, receivedAt: time.Now()})
	}
	return response, nil
}

// WrappedRoundTripper lets client-go reach the transport below.
func (r *dateReader) WrappedRoundTripper() http.RoundTripper { return r.next }

// Now returns the API server's time. Before its first response, that is the local time.
func (c *Client) Now() time.Time { return c.clock.now() }

// Now returns the time of the current context's API server.
func (a *Access) Now() time.Time { return a.current.Now() }
