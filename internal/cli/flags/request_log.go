package flags

import (
	"fmt"
	"net/http"
	"time"

	"github.com/machinestate/machinestate/internal/cli/output"
)

// requestLogger logs one line per request. client-go's own logger would show a password in the URL and, at
// higher levels, headers and bodies.
type requestLogger struct {
	next    http.RoundTripper
	console *output.Console
}

func (l requestLogger) RoundTrip(request *http.Request) (*http.Response, error) {
	start := time.Now()
	response, err := l.next.RoundTrip(request)
	status := "no response"
	if err == nil {
		status = fmt.Sprintf("%d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	url := *request.URL
	url.User = nil
	l.console.Status.Log(fmt.Sprintf("%s %s %s %s in %d milliseconds",
		start.Format("15:04:05.000"), request.Method, output.Escape(url.String()), status, time.Since(start).Milliseconds()))
	return response, err
}

// RequestLevel is the level at which kubectl logs requests.
const RequestLevel = 6
