package operations

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/machinestate/machinestate/internal/fakeapi"
	"github.com/machinestate/machinestate/internal/fixture"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/pkg/inspect"
)

func TestReleaseThatTheGateDeniesRemovesTheHoldAndSaysWhy(t *testing.T) {
	const denial = `admission webhook "controllers" denied the request: [controller-running]`
	w := fixture.New()
	w.Controller.Annotations = map[string]string{inspect.KeyRepair: `{"replicas":1}`}
	seed := fakeapi.New(t, w).Source
	denied := false
	seed.Intercept(func(r fakeapi.Request) *apierrors.StatusError {
		if r.Method != http.MethodPatch || denied {
			return nil
		}
		denied = true
		return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: denial}}
	})
	client, err := kube.New("the seed", &rest.Config{Host: seed.URL})
	if err != nil {
		t.Fatal(err)
	}
	hold := newControllerHold(client, w.Namespace())

	err = hold.release(t.Context(), true)

	if !errors.Is(err, errStartDenied) || !strings.Contains(err.Error(), "[controller-running]") {
		t.Errorf("got %v", err)
	}
	if deployment, err := hold.read(t.Context()); err != nil || *deployment.Spec.Replicas != 0 || len(deployment.Annotations) > 0 {
		t.Errorf("got %+v, %v", deployment, err)
	}
}
