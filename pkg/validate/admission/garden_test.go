package admission_test

import (
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/pkg/validate/admission"
	"github.com/machinestate/machinestate/test/fixture"
)

func bindingRequest(w *fixture.World, seed string) admission.BindingRequest {
	bound := w.Shoot.DeepCopy()
	bound.Spec.SeedName = &seed
	return admission.BindingRequest{Old: w.Shoot, New: bound, Seed: seedOf(w), ShootState: func() (*inspect.ShootState, error) { return shootStateOf(w), nil }}
}

func TestBinding(t *testing.T) {
	unscheduled := idle().SetWorkerEntry(plain)
	unscheduled.Shoot.Spec.SeedName = nil
	unscheduled.Shoot.Status.SeedName = nil
	resourcesOnly := idle().SetWorkerEntry(nil)
	resourcesOnly.ShootState.Spec.Extensions[1].State = nil
	for name, c := range map[string]struct {
		world      *fixture.World
		seed, want string
	}{
		"first scheduling":          {unscheduled, "seed-a", allowed},
		"healthy":                   {idle(), "seed-b", allowed},
		"no ShootState":             {fixture.New(), "seed-b", allowed},
		"an entry without state":    {resourcesOnly, "seed-b", allowed},
		"elsewhere while pending":   {pending(), "seed-c", allowed},
		"back while pending":        {pending().SetWorkerEntry(plain), "seed-a", allowed},
		"back while migrating":      {migrating(), "seed-a", denied},
		"while handed over":         {handedOver(), "seed-a", denied},
		"while restoring":           {restoring(), "seed-c", denied},
		"during a live migration":   {liveMigrating(), "seed-c", denied},
		"back in a live migration":  {liveMigrating(), "seed-a", allowed},
		"to start a live migration": {markedLive(), "seed-b", denied},
		"live, without workers":     {markedLive().RemoveWorkers(), "seed-b", allowed},
		"live, with an override":    {withOverride(markedLive(), override(validate.LiveMigration)), "seed-b", overridden},
		"a duplicate":               {idle().SetWorkerEntry(empty), "seed-b", denied},
		"a harmless duplicate":      {idle().SetVersion("v1.120.0").SetWorkerEntry(plain), "seed-b", warned},
		"the only copy, in 1.81":    {idle().SetVersion("v1.81.0").SetWorkerEntry(plain), "seed-b", allowed},
		"an override":               {withOverride(restoring(), override(validate.NotMigratable)), "seed-c", overridden},
		"another rule's override":   {withOverride(restoring(), override(validate.DuplicateState)), "seed-c", denied},
		"a duplicate past a limit":  {idle().SetWorkerEntry(tooDeep), "seed-b", unchecked},
	} {
		if got := outcome(admission.Binding(bindingRequest(c.world, c.seed), options)); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func shootStateRequest(w *fixture.World, write func(*fixture.World)) admission.ShootStateRequest {
	request := admission.ShootStateRequest{Old: shootStateOf(w), Seed: seedOf(w), Shoot: func() (*gardencorev1beta1.Shoot, error) { return w.Shoot, nil }}
	write(w)
	request.New = shootStateOf(w)
	return request
}

func TestShootState(t *testing.T) {
	save := func(raw []byte) func(*fixture.World) { return func(w *fixture.World) { w.SetSaved(raw) } }
	duplicate := func(raw []byte) func(*fixture.World) { return func(w *fixture.World) { w.SetWorkerEntry(raw) } }
	withoutConstraint := func(cycle *metav1.Time) *fixture.World {
		w := saved()
		w.Shoot.Status.Constraints = nil
		w.Shoot.Status.RetryCycleStartTime = cycle
		return w
	}
	flapped := saved()
	flapped.RecordBinding(flapped.Now).Shoot.Status.Constraints[0] = fixture.ReadyForMigration(flapped.Now.Add(time.Minute))
	withoutSets := fixture.New().State()
	withoutSets.Entry(0).MachineSets = nil
	for name, c := range map[string]struct {
		world *fixture.World
		write func(*fixture.World)
		want  string
	}{
		"a smaller backup":                 {idle(), save(older), allowed},
		"a smaller one, pending":           {pending(), save(nil), allowed},
		"a smaller first save":             {migrating(), save(older), allowed},
		"the first save creates":           {fixture.New().Migrate(), save(compressed), allowed},
		"saved again":                      {saved(), save(fixture.New().State().Repeated().Compressed()), allowed},
		"more machines":                    {saved().SetSaved(older), save(compressed), allowed},
		"saved again, smaller":             {saved(), save(older), denied},
		"set to null":                      {handedOver(), save(nil), denied},
		"removed":                          {restoring(), func(w *fixture.World) { w.DropSaved() }, denied},
		"type changed":                     {restoring(), func(w *fixture.World) { w.ShootState.Spec.Gardener[1].Type = "x" }, denied},
		"made plain":                       {restoring(), save(plain), denied},
		"a set removed":                    {restoring(), save(withoutSets.Compressed()), denied},
		"after the constraint has flapped": {flapped, save(older), denied},
		"start taken from the retry cycle": {withoutConstraint(new(metav1.NewTime(fixture.Now))), save(older), denied},
		"start of the migration unknown":   {withoutConstraint(nil), save(older), warned},
		"during a live migration":          {liveMigrating(), save(older), allowed},
		"past the limits":                  {saved(), save(tooDeep), unchecked},

		"a duplicate, idle":       {idle(), duplicate(plain), warned},
		"a duplicate, pending":    {pending(), duplicate(plain), warned},
		"a duplicate, migrating":  {migrating(), duplicate(empty), denied},
		"a duplicate on creation": {fixture.New().Migrate(), duplicate(empty), denied},
		"a duplicate changed":     {restoring().SetWorkerEntry(plain), duplicate(empty), denied},
		"a duplicate kept":        {restoring().SetWorkerEntry(plain), save(compressed), allowed},
		"a duplicate removed":     {restoring().SetWorkerEntry(plain), func(w *fixture.World) { w.ShootState.Spec.Extensions = nil }, allowed},
		"a harmless duplicate":    {migrating().SetVersion("v1.120.0"), duplicate(plain), warned},
		"an override":             {withOverride(saved(), override(validate.IncompleteState)), save(older), overridden},
		"an override for one of two": {
			withOverride(saved(), override(validate.IncompleteState)), func(w *fixture.World) { w.SetSaved(older).SetWorkerEntry(plain) }, denied,
		},
	} {
		if got := outcome(admission.ShootState(shootStateRequest(c.world, c.write), options)); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestAnUnknownOperationLeavesARequestUnchecked(t *testing.T) {
	w := restoring().SetOperation("Teleport", gardencorev1beta1.LastOperationStateProcessing)
	if got := outcome(admission.Binding(bindingRequest(w, "seed-c"), options)); got != unchecked {
		t.Errorf("a binding: %s", got)
	}
	request := shootStateRequest(w, func(w *fixture.World) { w.SetSaved(fixture.New().State().Older().Compressed()) })
	if got := outcome(admission.ShootState(request, options)); got != unchecked {
		t.Errorf("a write that drops machines: %s", got)
	}
}
