package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/machinestate/machinestate/internal/load"
	"github.com/machinestate/machinestate/internal/render"
	"github.com/machinestate/machinestate/internal/repair"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// app is what the verbs share: streams, the flags of every verb, and the exit code so far.
type app struct {
	streams genericiooptions.IOStreams
	kube    *genericclioptions.ConfigFlags
	seeds   load.SeedAccess
	color   string
	nowFlag string

	now  time.Time
	out  *render.Printer
	code int
	told map[string]bool
}

var colorModes = []string{"auto", "always", "never"}

func (a *app) addGlobalFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	a.kube = genericclioptions.NewConfigFlags(false)
	// A seed that hangs must not hold the report on the others for ever.
	a.kube.Timeout, a.kube.CacheDir = new("30s"), nil
	a.kube.AddFlags(flags)
	flags.StringArrayVar(&a.seeds.Contexts, "seed-context", nil, "Context that leads to a seed, as `[SEED=]CONTEXT`; repeatable")
	flags.StringArrayVar(&a.seeds.Kubeconfigs, "seed-kubeconfig", nil, "Kubeconfig that leads to a seed, as `[SEED=]FILE`; repeatable")
	flags.StringVar(&a.color, "color", "auto", "Colour the output: auto, always or never; auto honours NO_COLOR")
	flags.StringVar(&a.nowFlag, "now", "", "Judge ages and timeouts as of this RFC 3339 `TIME`, for an old dump")
	completeFlag(root, "color", cobra.FixedCompletions(colorModes, cobra.ShellCompDirectiveNoFileComp))
	completeFlag(root, "context", a.completeContexts)
	completeFlag(root, "seed-context", a.completeContexts)
	completeFlag(root, "namespace", a.completeNamespaces)
}

func (a *app) start() (err error) {
	if err := oneOf("--color", a.color, colorModes...); err != nil {
		return err
	}
	if a.now = time.Now(); a.nowFlag != "" {
		if a.now, err = time.Parse(time.RFC3339, a.nowFlag); err != nil {
			return fmt.Errorf("--now %q is no RFC 3339 time, such as 2026-03-01T12:00:00Z", a.nowFlag)
		}
	}
	terminal := a.terminal(a.streams.Out)
	// As for other programs, an exported COLUMNS sets the width, also for a pipe.
	if columns, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && columns > 0 {
		terminal.Width = columns
	}
	a.out = render.NewPrinter(a.streams.Out, terminal, a.now)
	return nil
}

func (a *app) terminal(stream io.Writer) (t render.Terminal) {
	if file, ok := stream.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		t.Width, _, _ = term.GetSize(int(file.Fd()))
		t.Width = cmp.Or(t.Width, 80)
	}
	t.Color = a.color == "always" || (a.color == "auto" && t.Width > 0 && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
	return t
}

// tell writes to standard error, after what has been printed so far.
func (a *app) tell(write func(*render.Printer)) {
	if a.out != nil {
		_ = a.out.Flush()
	}
	p := render.NewPrinter(a.streams.ErrOut, a.terminal(a.streams.ErrOut), a.now)
	write(p)
	_ = p.Flush()
}

// problem writes a line once, however many shoots share its cause.
func (a *app) problem(label, text string) {
	if a.told == nil {
		a.told = map[string]bool{}
	}
	if !a.told[text] {
		a.told[text] = true
		a.tell(func(p *render.Printer) { p.Problem(label, text) })
	}
}

func (a *app) warn(format string, args ...any) { a.problem("warning", fmt.Sprintf(format, args...)) }

func (a *app) inform(text string) { a.tell(func(p *render.Printer) { p.Line(text) }) }

// fail reports an error and lets the verb go on.
func (a *app) fail(err error) {
	a.code = exitIncomplete
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	// cobra's suggestions come on several lines.
	a.problem("error", strings.Join(strings.Fields(strings.ReplaceAll(err.Error(), "\n", " ")), " "))
	var refusal *repair.RefusalError
	if errors.As(err, &refusal) {
		a.tell(func(p *render.Printer) { p.Steps(refusal.Steps) })
	}
}

// failOnGaps reports what could not be read.
func (a *app) failOnGaps(snapshots ...*inspect.Snapshot) {
	for _, s := range snapshots {
		for _, gap := range s.Gaps {
			if gap.Failed {
				a.fail(errors.New(gap.Reason))
			}
		}
	}
}

func (a *app) found() { a.code = max(a.code, exitFound) }

func printData[T any](a *app, format string, document T) error {
	data, err := render.Data(format, document)
	a.out.Raw(data)
	return err
}

// interruptible makes Ctrl-C end ctx, where there is something to clean up or to say. Elsewhere it
// just ends the process. A second Ctrl-C always does.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
