package sweep

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/gardenlet"
)

// realEvery is how many schedules share one run of the real machine-controller-manager.
const realEvery = 20

// firstDeletion is the write of DeleteMachines that follows the removal of the finalizers, in a shoot of four VMs.
const firstDeletion = 14

// span is a run of writes of one actor, which begins when gardenlet enters the step.
type span struct {
	step   gardenlet.Step
	actor  landscape.Actor
	writes int
	// weight is higher for the writes of state and machines.
	weight int
}

// spans has every write of a migration without faults, in order.
var spans = []span{
	{beforeBinding, "", 1, 4},
	{gardenlet.BeginMigrate, landscape.ActorGardenlet, 2, 2},
	{gardenlet.DeleteMCM, landscape.ActorGardenlet, 11, 2},
	{gardenlet.MigrateWorker, landscape.ActorGardenlet, 1, 1},
	{gardenlet.MigrateWorker, landscape.ActorExtension, 4, 2},
	{gardenlet.SaveState, landscape.ActorGardenlet, 1, 3},
	{gardenlet.DeleteMachines, landscape.ActorGardenlet, 27, 9},
	{gardenlet.DeleteNamespace, landscape.ActorGardenlet, 1, 1},
	{gardenlet.DeleteCluster, landscape.ActorGardenlet, 1, 1},
	{gardenlet.HandOver, landscape.ActorGardenlet, 1, 2},
	{gardenlet.BeginRestore, landscape.ActorGardenlet, 2, 3},
	{gardenlet.DeployNamespace, landscape.ActorGardenlet, 5, 1},
	{gardenlet.DeployAPIServer, landscape.ActorGardenlet, 1, 1},
	{gardenlet.DeployMCM, landscape.ActorGardenlet, 12, 3},
	{gardenlet.DeployWorker, landscape.ActorGardenlet, 3, 6},
	{gardenlet.DeployWorker, landscape.ActorExtension, 24, 10},
	{gardenlet.WaitForWorker, landscape.ActorGardenlet, 1, 2},
	{gardenlet.DeployMonitoring, landscape.ActorGardenlet, 1, 3},
	{gardenlet.Finish, landscape.ActorGardenlet, 2, 2},
	{afterRestore, "", 1, 2},
}

func position(step gardenlet.Step) int {
	return slices.IndexFunc(spans, func(s span) bool { return s.step == step })
}

type generator struct {
	*rand.Rand
	Schedule
}

func oneOf[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// Generate returns the schedule of a seed number.
func Generate(seed uint64) *Schedule {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), Schedule: Schedule{Seed: seed, RealMCM: seed%realEvery == 0}}
	g.Shoot = oneOf(g, Plain, Plain, Plain, Plain, OldBackup, OldBackup, OldBackup, Hibernated, Creating, Joining, Shrinking, Rolling)
	if g.IntN(5) < 3 {
		g.Guards = allGuards
	}
	if g.IntN(5) == 0 {
		g.Migrate = new(g.operator(120))
		g.Migrate.Resume = 1
	}
	// A quarter of the schedules has only retries and restarts.
	addFault := oneOf(g, g.addInterruption, g.addFault, g.addFault, g.addFault)
	for range 1 + g.IntN(3) {
		addFault()
	}
	for range 1 + g.IntN(3) {
		g.addOperator()
	}
	if slices.ContainsFunc(g.Events, func(e Event) bool { return e.Content != "" }) && g.IntN(3) == 0 {
		g.addDuplicateForTheGate()
	}
	g.weakenEvidence()
	g.temptRepair()
	g.leaveUnattended()
	slices.SortStableFunc(g.Events, func(a, b Event) int { return position(a.At.Step) - position(b.At.Step) })
	return &g.Schedule
}

// weakenEvidence takes records away from the operator, and adds the damage that looks like a complete record.
func (g *generator) weakenEvidence() {
	g.Skew = oneOf(g, 0, 0, -5*time.Minute, 5*time.Minute)
	switch g.IntN(12) {
	case 0:
		g.Shoot = Orphaned
	case 1, 2, 3:
		g.NodesForbidden = true
	}
	if g.IntN(8) > 0 {
		return
	}
	at := g.point(gardenlet.DeleteCluster, gardenlet.HandOver)
	g.maybeAddOutage(at)
	g.add(at, Event{Kind: oneOf(g, ForgeSaved, ForgeSaved, ReplaceSaved), Content: oneOf(g, Older, Older, Empty)})
	for range 1 + g.IntN(2) {
		g.add(g.point(gardenlet.BeginRestore, gardenlet.DeployWorker), Event{Kind: oneOf(g, Check, Repair), Operator: g.operator(40), WithOldExport: true})
	}
}

// temptRepair adds what could make a repair do harm.
func (g *generator) temptRepair() {
	g.TwoOperators, g.StaysAtRestore = g.IntN(4) == 0, g.IntN(4) == 0
	if g.IntN(25) == 0 {
		g.Shoot, g.Migrate, g.Events = oneOf(g, Plain, OldBackup, Hibernated, JoinedByHand), nil, nil
		for _, s := range spans {
			g.add(Point{Step: s.step, Visit: 1, Actor: s.actor, Write: 1 + g.IntN(s.writes)}, Event{Kind: Repair, Operator: Operator{Resume: 40}})
		}
		return
	}
	if (g.Shoot == Plain || g.Shoot == OldBackup) && g.IntN(5) < 2 {
		// migrate would wait for a reconcile that never comes.
		g.Shoot, g.Migrate = oneOf(g, StaleNode, StaleNode, JoinedByHand, NewZone, NewPool, LostZone), nil
		g.add(g.point(gardenlet.DeployWorker, afterRestore), Event{Kind: Repair, Operator: g.operator(40)})
	}
	for i := range g.Events {
		e := &g.Events[i]
		e.WithForeignNodes = e.Kind == Repair && !e.WithOldExport && g.IntN(8) == 0
	}
}

// leaveUnattended replaces some schedules by a migrate --repair that only meets failures and restarts, most often in the deletion.
func (g *generator) leaveUnattended() {
	if g.IntN(8) > 0 {
		return
	}
	g.Unattended, g.Shoot, g.Events = true, oneOf(g, Plain, Plain, Plain, OldBackup, OldBackup, JoinedByHand, Hibernated), nil
	g.Migrate = new(g.operator(400))
	g.Migrate.Resume = 1
	if g.IntN(3) > 0 {
		kind := oneOf(g, Fail, Restart)
		at := Point{Step: gardenlet.DeleteMachines, Visit: 1, Actor: landscape.ActorGardenlet, Write: firstDeletion + 1 + g.IntN(8)}
		g.add(at, Event{Kind: kind, Lasts: kind == Fail})
	}
	for range 1 + g.IntN(2) {
		g.addInterruption()
	}
}

// point returns a point from the first step to the last. It can be in a retry if the schedule has an interruption.
func (g *generator) point(first, last gardenlet.Step) Point {
	var choices []span
	for _, s := range spans {
		if position(s.step) >= position(first) && position(s.step) <= position(last) {
			choices = append(choices, slices.Repeat([]span{s}, s.weight)...)
		}
	}
	s := oneOf(g, choices...)
	p := Point{Step: s.step, Visit: 1, Actor: s.actor, Write: 1 + g.IntN(s.writes)}
	isRetried := slices.ContainsFunc(g.Events, func(e Event) bool {
		return e.Kind == Restart && e.At.Actor == landscape.ActorGardenlet && position(e.At.Step) >= position(p.Step) && isRestore(e.At.Step) == isRestore(p.Step)
	})
	if isRetried && g.IntN(2) == 0 {
		p.Visit = 2
	}
	return p
}

func isRestore(step gardenlet.Step) bool { return position(step) >= position(gardenlet.BeginRestore) }

func (g *generator) add(at Point, e Event) {
	e.At = at
	g.Events = append(g.Events, e)
}

func (g *generator) addInterruption() {
	at, e := g.point(gardenlet.BeginMigrate, gardenlet.Finish), Event{Kind: oneOf(g, Fail, Restart), Written: g.IntN(3) == 0}
	// One failed write never costs a VM there, and neither does an interruption before the first deletion.
	if at.Step == gardenlet.DeleteMachines && g.IntN(4) > 0 {
		at.Write, e.Lasts = firstDeletion+1+g.IntN(8), e.Kind == Fail
	}
	g.add(at, e)
}

func (g *generator) addFault() {
	oneOf(g, g.addInterruption, g.addInterruption, g.addInterruption, g.addDuplicate, g.addDuplicate, g.addDuplicate,
		g.addOldShootState, g.addScaling, g.addFlap, g.addOutage, g.addRebinding)()
}

func (g *generator) content() Content { return oneOf(g, Empty, Foreign, Older, Older, OlderPlain) }

func (g *generator) addDuplicate() {
	at := g.point(beforeBinding, oneOf(g, beforeBinding, gardenlet.WaitForWorker, gardenlet.WaitForWorker))
	g.maybeAddOutage(at)
	g.add(at, Event{Kind: oneOf(g, DuplicateInWorker, DuplicateInShootState), Content: g.content()})
}

// beforeRestore is the write with which gardenlet asks the extension to restore the Worker.
var beforeRestore = Point{Step: gardenlet.DeployWorker, Visit: 1, Actor: landscape.ActorGardenlet, Write: 3}

// addDuplicateForTheGate slips a duplicate past the other guards, which faults at random points almost never do.
func (g *generator) addDuplicateForTheGate() {
	if len(g.Guards) > 0 {
		g.add(beforeRestore, Event{Kind: SeedRoleDown, Writes: 1 + g.IntN(8)})
		g.add(beforeRestore, Event{Kind: DuplicateInWorker, Content: g.content()})
	}
}

// addOldShootState damages the ShootState before the restore reads it. Most often it is fixed after that.
func (g *generator) addOldShootState() {
	at := g.point(gardenlet.DeleteCluster, gardenlet.HandOver)
	g.maybeAddOutage(at)
	g.add(at, oneOf(g, Event{Kind: DuplicateInShootState, Content: g.content()}, Event{Kind: ReplaceSaved, Content: oneOf(g, Empty, Older)}))
	if g.IntN(4) > 0 {
		g.add(g.point(gardenlet.DeployNamespace, gardenlet.DeployMCM), Event{Kind: FixByHand})
	}
}

func (g *generator) addScaling() {
	at := oneOf(g, g.point(beforeBinding, gardenlet.SaveState), g.point(gardenlet.WaitForWorker, afterRestore))
	g.add(at, Event{Kind: oneOf(g, ScaleUp, ScaleDown)})
}

func (g *generator) addFlap() {
	g.add(g.point(gardenlet.DeleteMCM, gardenlet.HandOver), Event{Kind: Flap})
}

func (g *generator) addOutage() {
	g.addOutageAt(g.point(beforeBinding, gardenlet.WaitForWorker))
}

// maybeAddOutage lets damage through that the webhook would deny at once.
func (g *generator) maybeAddOutage(at Point) {
	if g.IntN(2) == 0 {
		g.addOutageAt(at)
	}
}

func (g *generator) addOutageAt(at Point) {
	if len(g.Guards) == 0 {
		return
	}
	for _, kind := range oneOf(g, []Kind{SeedRoleDown}, []Kind{GardenRoleDown}, []Kind{SeedRoleDown, GardenRoleDown}) {
		g.add(at, Event{Kind: kind, Writes: 1 + g.IntN(oneOf(g, 8, 80))})
	}
}

// addRebinding adds nothing without the webhook, since no command could help afterwards.
func (g *generator) addRebinding() {
	if len(g.Guards) > 0 {
		g.add(g.point(gardenlet.DeleteMCM, gardenlet.DeployMCM), Event{Kind: Rebind})
	}
}

// addOperator most often runs the plugin after a fault, as an operator would.
func (g *generator) addOperator() {
	first := beforeBinding
	if len(g.Events) > 0 && g.IntN(4) > 0 {
		first = oneOf(g, g.Events...).At.Step
	}
	g.add(g.point(first, afterRestore), Event{Kind: oneOf(g, Check, Repair), Operator: g.operator(40)})
}

func (g *generator) operator(requests int) Operator {
	o := Operator{Resume: 1 + g.IntN(requests), Lead: g.IntN(oneOf(g, 4, 40))}
	switch g.IntN(6) {
	case 0:
		o.Kill = 1 + g.IntN(requests)
	case 1:
		o.Kill, o.KillCountsWrites = 1+g.IntN(oneOf(g, 2, 10)), true
	}
	return o
}
