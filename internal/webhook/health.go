package webhook

import (
	"log/slog"
	"net/http"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// addHealthServer serves /healthz and /readyz. The manager's own server withholds why a check fails, also from the log.
func addHealthServer(mgr manager.Manager, address string, log *slog.Logger, ready ...healthz.Checker) error {
	if address == "" || address == "0" {
		return nil
	}
	mux := http.NewServeMux()
	mux.Handle("/healthz", healthz.CheckHandler{Checker: healthz.Ping})
	mux.Handle("/readyz", healthz.CheckHandler{Checker: (&readiness{checks: ready, log: log}).check})
	return mgr.Add(&manager.Server{Name: "health", Server: &http.Server{Addr: address, Handler: mux, ReadHeaderTimeout: 30 * time.Second}})
}

// readiness runs its checks in order, and logs a cause that repeats once.
type readiness struct {
	checks []healthz.Checker
	log    *slog.Logger

	mutex  sync.Mutex
	logged string
}

func (r *readiness) check(request *http.Request) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, check := range r.checks {
		if err := check(request); err != nil {
			if err.Error() != r.logged {
				r.logged = err.Error()
				r.log.Info("Not ready", "cause", r.logged)
			}
			return err
		}
	}
	r.logged = ""
	return nil
}

func hasCertificate(certificates certificateSource) healthz.Checker {
	return func(*http.Request) error {
		_, err := certificates.GetCertificate(nil)
		return err
	}
}
