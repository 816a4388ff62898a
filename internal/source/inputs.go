package source

import "github.com/machinestate/machinestate/pkg/inspect"

// CopyInputs returns the inputs that hold the copy from that source, or all copies if the source is empty.
func CopyInputs(from inspect.Source) []inspect.Input {
	if from != "" {
		return []inspect.Input{from.Input()}
	}
	return []inspect.Input{inspect.InputShootState, inspect.InputWorker, inspect.InputObjects}
}

// ForecastInputs returns the inputs that a forecast requires.
func ForecastInputs(withNodes bool) []inspect.Input {
	inputs := append(CopyInputs(""), inspect.InputController, inspect.InputOtherSeeds, inspect.InputFiles)
	if withNodes {
		inputs = append(inputs, inspect.InputNodes)
	}
	return inputs
}

// CheckQuery reads what the rules need: every input of Kinds, and the witnesses. It tries the Nodes of every shoot,
// because only they show a VM without a Machine, or the start-up taint.
func CheckQuery(query Query, requiresNodes, hasDestination bool) Query {
	query.Inputs = append(ForecastInputs(requiresNodes), inspect.InputPersisted, inspect.InputManagedSeed)
	for _, kind := range Kinds {
		if !query.Wants(kind.Input) && (hasDestination || !kind.ForDestination) {
			query.Inputs = append(query.Inputs, kind.Input)
		}
	}
	query.Nodes, query.SafetyCopy = Always, UnderWay
	return query
}
