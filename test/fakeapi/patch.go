package fakeapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"

	jsonpatch "github.com/evanphx/json-patch/v5"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

func (s *Server) patch(key string, request Request, body io.Reader) *apierrors.StatusError {
	patch, err := io.ReadAll(body)
	if err != nil || !json.Valid(patch) {
		return apierrors.NewBadRequest("the patch is not JSON")
	}
	object, err := ApplyPatch(s.objects[key], patch)
	if err != nil {
		// An API server does not say which operation has failed, or why.
		return apierrors.NewGenericServerResponse(http.StatusUnprocessableEntity, "", schema.GroupResource{}, "", err.Error(), 0, false)
	}
	if request.Resource == "deployments" {
		if object, err = s.nextVersion(s.objects[key], object); err != nil {
			return apierrors.NewConflict(schema.GroupResource{Resource: request.Resource}, request.Name, err)
		}
	}
	s.objects[key] = object
	return nil
}

// nextVersion fails if a patch has named another resourceVersion than the stored one, and else counts that up.
func (s *Server) nextVersion(stored, patched []byte) ([]byte, error) {
	versionOf := func(object []byte) string {
		return jsonscan.String(jsonscan.Find(jsonscan.Find(object, "metadata"), "resourceVersion"))
	}
	if versionOf(stored) != versionOf(patched) {
		return nil, errors.New("the object has been modified")
	}
	return jsonpatch.MergePatch(patched, fmt.Appendf(nil, `{"metadata":{"resourceVersion":"%d"}}`, len(s.requests)))
}

// ApplyPatch applies a JSON patch or a merge patch. It records the plugin as the author of a changed machine state.
func ApplyPatch(object, patch []byte) ([]byte, error) {
	patched, err := applyPatch(object, patch)
	if err != nil || jsonscan.String(jsonscan.Find(object, "kind")) != "ShootState" {
		return patched, err
	}
	before, errBefore := inspect.ParseShootState(object)
	after, errAfter := inspect.ParseShootState(patched)
	if err := errors.Join(errBefore, errAfter); err != nil || reflect.DeepEqual(before.MachineState, after.MachineState) {
		return patched, err
	}
	state, err := apijson.Parse[gardencorev1beta1.ShootState](patched)
	fixture.RecordStateWrite(state, kube.Agent, before.Time())
	return fixture.JSON(state), err
}

func applyPatch(object, patch []byte) ([]byte, error) {
	if patch[0] == '{' {
		return jsonpatch.MergePatch(object, patch)
	}
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil {
		return nil, err
	}
	return operations.Apply(object)
}
