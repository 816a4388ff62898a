package admission_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/pkg/validate/admission"
	"github.com/machinestate/machinestate/test/fixture"
)

func worker(operation string, state []byte) *inspect.Worker {
	return &inspect.Worker{Meta: inspect.Meta{Namespace: "shoot--dev--shop", Name: "shop", Operation: operation}, State: state}
}

// workerRequest has no Cluster if w is nil.
func workerRequest(w *fixture.World, old, current *inspect.Worker) admission.WorkerRequest {
	return admission.WorkerRequest{Old: old, New: current, Cluster: func() (*inspect.Cluster, error) {
		if w == nil {
			return nil, nil
		}
		return inspect.ParseCluster(fixture.JSON(w.Cluster()))
	}}
}

func gardenOf(w *fixture.World) func(string, string) (*inspect.ShootState, error) {
	return func(string, string) (*inspect.ShootState, error) { return shootStateOf(w), nil }
}

const waiting = "wait-for-state"

func TestWorker(t *testing.T) {
	retried := worker("migrate", plain)
	retried.Timestamp = "later"
	for name, c := range map[string]struct {
		world    *fixture.World
		old, new *inspect.Worker
		want     string
	}{
		"created":                         {restoring(), nil, worker(waiting, nil), allowed},
		"removed":                         {migrating(), worker("migrate", plain), worker("migrate", nil), allowed},
		"unchanged":                       {migrating(), worker("migrate", plain), worker("migrate", plain), allowed},
		"only reformatted":                {migrating(), worker("", []byte(`{"a":1,"b":2}`)), worker("", []byte(`{"b":2, "a":1}`)), allowed},
		"reconciled with a duplicate":     {migrating(), worker("", plain), worker("reconcile", plain), allowed},
		"migrate":                         {migrating(), worker("", nil), worker("migrate", nil), allowed},
		"migrate with a duplicate":        {migrating(), worker("", compressed), worker("migrate", compressed), denied},
		"migrate again with a duplicate":  {migrating(), worker("migrate", plain), retried, denied},
		"migrate with a stale Cluster":    {idle(), worker("", empty), worker("migrate", empty), denied},
		"migrate without a Cluster":       {nil, worker("", empty), worker("migrate", empty), denied},
		"written in the source":           {migrating(), worker("", nil), worker("", fixture.Foreign), denied},
		"written while pending":           {pending(), worker("", nil), worker("", compressed), denied},
		"written while idle":              {idle(), worker("", nil), worker("", plain), warned},
		"written during a live migration": {liveMigrating(), worker("migrate", nil), worker("migrate", plain), warned},

		"hand-over":                     {restoring(), worker(waiting, nil), worker(waiting, compressed), allowed},
		"hand-over without a Cluster":   {nil, worker(waiting, nil), worker(waiting, compressed), allowed},
		"hand-over, Cluster stale":      {idle(), worker(waiting, nil), worker(waiting, compressed), allowed},
		"restore on the hand-over":      {restoring(), worker(waiting, compressed), worker("restore", compressed), allowed},
		"a retry waits again":           {restoring(), worker("restore", compressed), worker(waiting, compressed), allowed},
		"a retry waits on a duplicate":  {restoring(), worker("restore", plain), worker(waiting, plain), allowed},
		"restore on a duplicate":        {restoring(), worker(waiting, plain), worker("restore", plain), denied},
		"hand-over in another format":   {restoring(), worker(waiting, nil), worker(waiting, plain), denied},
		"hand-over of an empty object":  {restoring(), worker(waiting, nil), worker(waiting, empty), denied},
		"hand-over replaced":            {restoring(), worker(waiting, compressed), worker(waiting, older), denied},
		"written by the extension":      {restoring(), worker("restore", nil), worker("restore", compressed), denied},
		"hand-over in the source":       {migrating(), worker(waiting, nil), worker(waiting, compressed), denied},
		"an override on the Shoot":      {withOverride(migrating(), override(validate.DuplicateState)), worker("", nil), worker("", plain), overridden},
		"past the limits":               {migrating(), worker("", nil), worker("", tooDeep), unchecked},
		"1.81 keeps its state there":    {migrating().SetVersion("v1.81.0"), worker("", nil), worker("migrate", plain), allowed},
		"1.85 hands plain state over":   {restoring().SetVersion("v1.85.0"), worker(waiting, nil), worker(waiting, plain), allowed},
		"1.85 with an older extension":  {migrating().SetVersion("v1.85.0"), worker("migrate", nil), worker("migrate", plain), warned},
		"1.133 ignores machine state":   {migrating().SetVersion("v1.133.0"), worker("migrate", nil), worker("migrate", plain), warned},
		"1.133 with a provider's state": {migrating().SetVersion("v1.133.0"), worker("migrate", nil), worker("migrate", fixture.Foreign), allowed},
	} {
		if got := outcome(admission.Worker(workerRequest(c.world, c.old, c.new), options)); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestStrict(t *testing.T) {
	for version, want := range map[string]string{"v1.91.0": warned, "v1.92.0": denied} {
		request := workerRequest(migrating().SetVersion(version), worker("", nil), worker("", plain))
		if got := outcome(admission.Worker(request, admission.Options{Strict: true})); got != want {
			t.Errorf("%s: %s, want %s", version, got, want)
		}
	}
}

func TestHandOverIsComparedWithTheGarden(t *testing.T) {
	selfHosted := restoring()
	selfHosted.Shoot.Spec.Provider.Workers[0].ControlPlane = &gardencorev1beta1.WorkerControlPlane{}
	moved := []byte(strings.ReplaceAll(string(plain), `"namespace":"shoot--dev--shop"`, `"namespace":"elsewhere"`))
	unreachable := func(string, string) (*inspect.ShootState, error) { return nil, errors.New("unreachable") }
	for name, c := range map[string]struct {
		world  *fixture.World
		garden func(string, string) (*inspect.ShootState, error)
		state  []byte
		want   string
	}{
		"the same":             {restoring(), gardenOf(restoring()), compressed, allowed},
		"in another namespace": {restoring(), gardenOf(restoring()), fixture.Compress(moved), allowed},
		"older":                {restoring(), gardenOf(restoring()), older, denied},
		"on another node":      {restoring(), gardenOf(restoring()), fixture.Compress(bytes.Replace(plain, []byte("node-0"), []byte("node-x"), 1)), denied},
		"nothing saved":        {restoring(), gardenOf(restoring().DropSaved()), compressed, denied},
		"self-hosted":          {selfHosted, unreachable, older, allowed},
		"garden unreachable":   {restoring(), unreachable, older, unchecked},
	} {
		for _, request := range []admission.WorkerRequest{
			workerRequest(c.world, worker(waiting, nil), worker(waiting, c.state)),
			workerRequest(c.world, worker(waiting, c.state), worker("restore", c.state)),
		} {
			request.ShootState = c.garden
			if got := outcome(admission.Worker(request, options)); got != c.want {
				t.Errorf("%s, operation %s: %s, want %s", name, request.New.Operation, got, c.want)
			}
		}
	}
}

func TestIrrelevantWritesReadNothing(t *testing.T) {
	request := admission.WorkerRequest{Old: worker("restore", tooDeep), New: worker("restore", tooDeep)}
	if got := outcome(admission.Worker(request, options)); got != allowed {
		t.Fatal(got)
	}
}
