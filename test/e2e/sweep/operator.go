package sweep

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/machinestate/machinestate/pkg/validate"
	"github.com/machinestate/machinestate/test/e2e/landscape"
	"github.com/machinestate/machinestate/test/e2e/landscape/cloud"
	"github.com/machinestate/machinestate/test/fixture"
)

const (
	killed = -1
	// maxCommands bounds how many printed commands an operator runs in a row.
	maxCommands = 4
)

var (
	// printedCommand finds the commands that give up on no machine and undo nothing.
	printedCommand = regexp.MustCompile(`(?m)kubectl machinestate repair \S+ -n \S+( --context \S+)?( --from \S+| --from-export \S+)? --apply\s*$`)
	// afterDrainCommand finds the one that gives up on the Nodes for which no Machine can be made.
	afterDrainCommand = regexp.MustCompile(`Nodes without a Machine are drained, give them up:\s+(kubectl .*)`)
	verdictLine       = regexp.MustCompile(`(?m)^(GO|WAIT|STOP|UNKNOWN)\b`)
)

func (r *run) command(verb string, args ...string) string {
	return strings.Join(append([]string{"kubectl machinestate", verb, r.shoot.Key.Name, "-n", r.shoot.Key.Namespace}, args...), " ")
}

// startOperator runs the event's command in the background, and returns when the actors may go on.
func (r *run) startOperator(e Event) error {
	resumed := make(chan struct{})
	resume := sync.OnceFunc(func() { close(resumed) })
	switch {
	case e.WithOldExport && r.replaced == nil:
		return errDoesNotApply
	case e.Kind == Check:
		r.background(func() { r.operate(r.command("check", e.oldExportFlag("--against")...), e.Operator, resume) })
	case r.repairing.TryLock():
		r.background(func() {
			defer r.repairing.Unlock()
			if e.WithForeignNodes {
				r.mislead(e.Operator, resume)
			}
			r.follow(r.command("repair", append(e.oldExportFlag("--from-export"), "--apply")...), e.Operator, resume)
		})
	default:
		return errDoesNotApply
	}
	<-resumed
	return nil
}

func (e Event) oldExportFlag(name string) []string {
	if !e.WithOldExport {
		return nil
	}
	return []string{name, oldExportFile}
}

func (r *run) background(work func()) {
	r.operators.Add(1)
	r.group.Go(func() {
		defer r.operators.Add(-1)
		work()
	})
}

const flagShootKubeconfig = "--shoot-kubeconfig"

// mislead runs a repair with the Nodes of the shoot's twin.
func (r *run) mislead(o Operator, resume func()) {
	kubeconfig, err := r.shoot.FillTwin(r.ctx, r.lane.twin)
	if err != nil {
		r.abort(err)
	}
	r.operate(r.command("repair", flagShootKubeconfig, kubeconfig, "--apply"), o, resume)
}

// repair runs a repair, and with TwoOperators a second beside it. It returns the answer of the one that ends last.
func (r *run) repair(command string, o Operator, resume func()) (code int, output string) {
	var both sync.WaitGroup
	answer := func(latest int, text string) { r.record(func() { code, output = latest, text }) }
	if r.TwoOperators {
		both.Go(func() { answer(r.execute(command, Operator{}, nil)) })
	}
	answer(r.operate(command, o, resume))
	both.Wait()
	return code, output
}

// follow runs a repair, and then the command that it prints, as the runbook says.
func (r *run) follow(command string, o Operator, resume func()) {
	for i := 0; i < maxCommands && !r.NoRepairs; i++ {
		code, output := r.repair(command, o, resume)
		command = strings.TrimSpace(printedCommand.FindString(output))
		if match := afterDrainCommand.FindStringSubmatch(output); match != nil && command == "" {
			command = match[1]
			r.drainNamedNodes(output)
		}
		// The other half of the operators gives that Node a Machine.
		if r.Seed%2 == 0 && strings.Contains(output, "Delete each Node that is not ready") && r.staleNode != "" {
			r.logf("$ kubectl delete node %s", r.staleNode)
			if err := cloud.RemoveNode(r.ctx, r.shoot.Cluster.Client, r.staleNode); err != nil {
				r.abort(err)
			}
			command = r.command("repair", "--apply")
		}
		if code == 0 || command == "" {
			return
		}
		if strings.Contains(output, "machinestate-node-reader") || strings.Contains(command, "--from nodes") {
			r.logf("The operator gets the role to read the Nodes.")
			r.hasNodeRole.Store(true)
		}
		o = Operator{}
	}
}

// drainNamedNodes drains the Nodes for which a repair has said that no Machine can be made.
func (r *run) drainNamedNodes(output string) {
	var err error
	for _, vm := range r.shoot.Cloud.VMs() {
		if strings.Contains(output, vm.Node) {
			r.logf("$ kubectl drain %s", vm.Node)
			err = errors.Join(err, cloud.Drain(r.ctx, r.shoot.Cluster.Client, vm.Node))
		}
	}
	if err != nil {
		r.abort(err)
	}
}

// remedy follows a command when no other repair runs.
func (r *run) remedy(command string) {
	r.repairing.Lock()
	defer r.repairing.Unlock()
	r.follow(command, Operator{}, func() {})
}

// operate runs a command, and runs it again if it was killed. It calls resume when the actors may go on.
func (r *run) operate(command string, o Operator, resume func()) (code int, output string) {
	code, output = r.execute(command, o, resume)
	resume()
	if code == killed && r.ctx.Err() == nil {
		r.awaitWrites(r.ctx, o.Lead)
		return r.execute(command, Operator{}, resume)
	}
	return code, output
}

// execute runs a command line behind a proxy, and records its answer.
func (r *run) execute(command string, o Operator, resume func()) (code int, output string) {
	answer := Answer{Verb: strings.Fields(command)[2], Began: time.Now(), Missing: r.missingMachines(r.ctx), WasBlind: r.isBlind()}
	answer.WasMisled = strings.Contains(command, flagShootKubeconfig)
	ctx, kill := context.WithCancel(r.ctx)
	defer kill()
	var requests, counted atomic.Int32
	var wroteMachines atomic.Bool
	var inOrder sync.Mutex
	proxy, err := r.lane.land.StartProxy(r.lane.user(), func(_ context.Context, request landscape.Request) error {
		inOrder.Lock()
		defer inOrder.Unlock()
		if (request.IsWrite() || !o.KillCountsWrites) && int(counted.Add(1)) == o.Kill {
			kill()
		}
		if int(requests.Add(1)) == o.Resume {
			resume()
			r.awaitWrites(ctx, o.Lead)
		}
		if request.Subresource == "viewerkubeconfig" && r.lacksNodeRole() {
			return apierrors.NewForbidden(gardencorev1beta1.Resource("shoots/viewerkubeconfig"), request.Name, errors.New("no role allows it"))
		}
		if ctx.Err() == nil && request.IsWrite() {
			r.noteWrite(answer, request)
			if request.Resource == "machines" && request.Cluster == r.lane.destination.Name {
				wroteMachines.Store(true)
			}
		}
		return ctx.Err()
	})
	if err != nil {
		r.abort(err)
		return killed, ""
	}
	defer func() { _ = proxy.Stop() }()

	r.logf("$ %s", command)
	plugin := exec.CommandContext(ctx, r.lane.land.Bin("kubectl-machinestate"), strings.Fields(command)[2:]...)
	plugin.Env = []string{"KUBECONFIG=" + proxy.Kubeconfig}
	plugin.Dir = r.dir
	printed, _ := plugin.CombinedOutput()
	output = string(printed)
	answer.Ended, answer.Code, answer.WroteMachines = time.Now(), plugin.ProcessState.ExitCode(), wroteMachines.Load()
	stillMissing := r.missingMachines(r.ctx)
	answer.Missing = slices.DeleteFunc(slices.Clone(answer.Missing), func(name string) bool { return !slices.Contains(stillMissing, name) })
	answer.WasBlind = answer.WasBlind || r.isBlind()
	if answer.Verb == "check" {
		answer.Verdict = strings.ToLower(verdictLine.FindString(output))
		answer.IsOfNextMigration = strings.Contains(output, "Stage:  idle\nSeed:   "+r.lane.destination.Name)
	}
	r.logf("%s has ended with %d after %d requests:\n%s", answer.Verb, answer.Code, requests.Load(), output)
	r.record(func() { r.Answers = append(r.Answers, answer) })
	if fixture.Leaks(output) {
		r.abort(fmt.Errorf("%s shows a secret", answer.Verb))
	}
	return answer.Code, output
}

func (r *run) lacksNodeRole() bool { return r.NodesForbidden && !r.hasNodeRole.Load() }

func (r *run) isBlind() bool { return r.lacksNodeRole() || !r.shoot.APIServerIsReachable() }

func (r *run) noteWrite(answer Answer, write landscape.Request) {
	// A hold repeats this every second.
	if write.Resource != "deployments" {
		r.logf("  %s %s", r.describe(landscape.Actor(answer.Verb), write), write.Name)
	}
	r.record(func() { r.RepairWrote = r.RepairWrote || write.Subresource != "binding" })
	if write.Subresource == "binding" {
		answer.Verb, answer.Verdict, answer.Ended = "check", string(validate.Go), time.Now()
		r.record(func() { r.Answers = append(r.Answers, answer) })
	}
}

func isDenial(err error) bool {
	return err != nil && strings.Contains(err.Error(), "machinestate.gardener.cloud\" denied the request")
}

// noteRefusal keeps the command of a denial for the operator.
func (r *run) noteRefusal(err error) {
	if !isDenial(err) {
		return
	}
	problem, _, _ := strings.Cut(err.Error(), "\n")
	r.logf("DENIED %s", problem)
	r.record(func() { r.Denials = append(r.Denials, time.Now()) })
	command := printedCommand.FindString(problem)
	if command == "" {
		r.abort(errors.New("the denial names no command"))
	}
	r.named.Store(&command)
}
