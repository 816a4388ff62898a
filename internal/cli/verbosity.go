package cli

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/render"
)

// requestLevel is the level at which kubectl logs requests.
const requestLevel = 6

var number = regexp.MustCompile(`^\d+$`)

// withVerbosityLevel gives a -v without a number the level that logs requests. As the only argument, -v asks for the version.
func withVerbosityLevel(args []string) []string {
	if len(args) < 2 {
		return args
	}
	args = slices.Clone(args)
	isCompletion := strings.HasPrefix(args[0], cobra.ShellCompRequestCmd)
	for i, arg := range args {
		// The word after it, or -v itself, may be the one to complete.
		if isCompletion && i >= len(args)-2 {
			break
		}
		if (arg == "-v" || arg == "--v") && (i == len(args)-1 || !number.MatchString(args[i+1])) {
			args[i] = fmt.Sprintf("-v=%d", requestLevel)
		}
	}
	return args
}

// requestLogger logs one line per request. client-go's own logger would show a password in the URL and, at
// higher levels, headers and bodies.
type requestLogger struct {
	next    http.RoundTripper
	console *console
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
	l.console.status.log(fmt.Sprintf("%s %s %s %s in %d milliseconds",
		start.Format("15:04:05.000"), request.Method, render.Escape(url.String()), status, time.Since(start).Milliseconds()))
	return response, err
}
