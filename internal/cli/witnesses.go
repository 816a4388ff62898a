package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/machinestate/machinestate/internal/dump"
	"github.com/machinestate/machinestate/internal/load"
	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

func (a *app) addNodeFlags(cmd *cobra.Command, s *selection) {
	cmd.Flags().BoolVar(&s.nodes, "nodes", false, "Also read the shoot's Nodes, through a viewerkubeconfig unless one of the next two flags is given")
	cmd.Flags().StringVar(&a.seeds.ShootContext, "shoot-context", "", "Read the Nodes through this `CONTEXT` of the shoot's own cluster")
	cmd.Flags().StringVar(&a.seeds.ShootKubeconfig, "shoot-kubeconfig", "", "Read the Nodes through the kubeconfig in `FILE`")
	completeFlag(cmd, "shoot-context", a.completeContexts)
}

// forecastInputs lists what the forecast needs, with the Nodes if the user has asked for them.
func (a *app) forecastInputs(s *selection) ([]inspect.Input, error) {
	inputs := append([]inspect.Input{inspect.InputController, inspect.InputOtherSeeds}, load.CopyInputs...)
	named := a.seeds.ShootContext != "" || a.seeds.ShootKubeconfig != ""
	switch {
	case named && len(s.files) > 0:
		return nil, errors.New("with -f no kubeconfig is read: save the Nodes with 'kubectl get nodes -o yaml', and pass that file with -f too")
	case named && s.many():
		return nil, errors.New("--shoot-context and --shoot-kubeconfig lead to one shoot: name it, or pass --nodes")
	case named || s.nodes:
		return append(inputs, inspect.InputNodes), nil
	default:
		return inputs, nil
	}
}

// witnesses are exports by the name of their shoot.
type witnesses map[string][]*dump.ExportFile

func (a *app) readWitnesses(path string, recursive bool) (witnesses, error) {
	if path == "" {
		return nil, nil
	}
	files, err := a.readFiles(recursive, path)
	if err != nil {
		return nil, err
	}
	all := witnesses{}
	for _, e := range files.Exports() {
		all[e.Shoot.Name] = append(all[e.Shoot.Name], e)
	}
	return all, nil
}

func (all witnesses) of(s *inspect.Snapshot) []*dump.ExportFile {
	return slices.DeleteFunc(slices.Clone(all[s.Name]), func(e *dump.ExportFile) bool { return !e.Of(s) })
}

func (all witnesses) sourceSeed(s *inspect.Snapshot) string {
	if exports := all.of(s); len(exports) > 0 {
		return exports[0].Shoot.Seed
	}
	return ""
}

// addWitnesses gives each shoot its export. Among several shoots, one without an export is checked without.
func (a *app) addWitnesses(snapshots []*inspect.Snapshot, all witnesses, path string) error {
	var without []string
	for _, s := range snapshots {
		exports := all.of(s)
		if len(exports) == 0 {
			without = append(without, s.ID())
			continue
		}
		if len(exports) > 1 {
			return fmt.Errorf("%s and %s are both exports of %s: pass one of them", exports[0].Path, exports[1].Path, s.ID())
		}
		witness := exports[0].Copy()
		if !witness.Format.IsMachineState() {
			return fmt.Errorf("%s holds %s, so there are no machines to look for", exports[0].Path, witness.Describe())
		}
		s.Witnesses = []*inspect.Copy{witness}
	}
	switch {
	case len(without) == 0:
	case len(without) == len(snapshots):
		return fmt.Errorf("%s holds no export of %s", path, words.List(without, 3))
	default:
		a.warn("%s holds no export of %s", path, words.List(without, 3))
	}
	return nil
}
