package verify_test

import (
	"bytes"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/internal/kube"
	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/internal/store"
	"github.com/machinestate/machinestate/internal/verify"
	"github.com/machinestate/machinestate/test/fakeapi"
	"github.com/machinestate/machinestate/test/fixture"
)

func TestVerifyGoesOnWithoutNodesOnlyWhileTheAPIServerMoves(t *testing.T) {
	temporary, permanent := apierrors.NewResourceExpired("compacted"), apierrors.NewUnauthorized("expired")
	for name, c := range map[string]struct {
		world *fixture.World
		err   *apierrors.StatusError
		want  verify.Result
	}{
		"temporary, in the restore": {restoring(), temporary, verify.Unfinished},
		"permanent, in the restore": {restoring(), permanent, verify.Unknown},
		"temporary, after it":       {restored(), temporary, verify.Unknown},
	} {
		l := fakeapi.New(t, c.world)
		shoot := fakeapi.New(t).Source
		shoot.Intercept(func(fakeapi.Request) *apierrors.StatusError { return c.err })
		l.SetContext("shoot", shoot)
		exports, err := store.ReadExports(file.Stdin, false, bytes.NewReader(fixture.JSON(fixture.New().Export())))
		if err != nil {
			t.Fatal(err)
		}
		result, err := verify.Run(t.Context(), l.Env(t, kube.AccessOptions{ShootContext: "shoot"}), verify.Options{Against: exports, Nodes: true})
		if err != nil {
			t.Fatal(err)
		}
		if got := result.Reports[0].Result; got != c.want {
			t.Errorf("%s: got %s and %v, want %s", name, got, result.Errors, c.want)
		}
	}
}
