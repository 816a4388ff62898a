package apijson_test

import (
	"fmt"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
)

func TestErrorsNameTheFieldAndNotTheValue(t *testing.T) {
	for data, want := range map[string]string{
		`{"spec":{"region":["SECRET"]}}`:                                                    "/spec/region has the wrong type or form: want string",
		`{"metadata":{"name":"a","generation":1234.5}}`:                                     "/metadata/generation has the wrong type or form: want int64",
		`{"spec":{"seedSelector":{"matchLabels":"SECRET"}}}`:                                "/spec/seedSelector/matchLabels has the wrong type or form: want map[string]string",
		`{"spec":"SECRET"}`:                                                                 "/spec must be an object",
		`["SECRET"]`:                                                                        "the value must be an object",
		`{"status":{"conditions":[{},{"lastUpdateTime":"SECRET"}]}}`:                        "/status/conditions/1/lastUpdateTime is not an RFC 3339 time, such as 2026-03-01T12:00:00Z",
		`{"spec":{"kubernetes":{"kubelet":{"kubeReserved":{"cpu":"SECRET"}}}}}`:             "/spec/kubernetes/kubelet/kubeReserved/cpu has an invalid value",
		`{"spec":{"kubernetes":{"kubelet":{"evictionPressureTransitionPeriod":"SECRET"}}}}`: "/spec/kubernetes/kubelet/evictionPressureTransitionPeriod has an invalid value",
		"{\n\"spec\": SECRET}":                                                              "invalid JSON in line 2",
		`{"spec":"SECRET`:                                                                   "unexpected end of JSON: the file is truncated",
		`{} "SECRET"`:                                                                       "it is not one JSON value",
		``:                                                                                  "it is not one JSON value",
	} {
		if _, err := apijson.Parse[gardencorev1beta1.Shoot]([]byte(data)); fmt.Sprint(err) != want {
			t.Errorf("%s: got %q, want %q", data, err, want)
		}
	}
}

func TestKeysAreCaseSensitive(t *testing.T) {
	shoot, err := apijson.Parse[gardencorev1beta1.Shoot]([]byte(`{"spec":{"region":"north","Region":"south"}}`))
	if err != nil || shoot.Spec.Region != "north" {
		t.Errorf("got %q, %v", shoot.Spec.Region, err)
	}
}
