package redact

import (
	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/machinestate/machinestate/internal/encoding/apijson"
	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// A stand-in means nothing outside its dump. These functions let a copy from a dump be compared with one from elsewhere.

// Comparable returns the copy with only the fields that a dump shows.
func Comparable(c *inspect.Copy) *inspect.Copy {
	if !c.Format.IsMachineState() || c.Source == inspect.SourceNodes {
		return c
	}
	reduced := *c
	reduced.State = inspect.Decode(c.Source, savedState(&redactor{isBlank: true}, c.State.Plain())).State
	return &reduced
}

// Align returns the export with the dump's stand-ins in each set and Machine that the dump has too, so that they differ
// only in what the dump shows. The result is for planning on that dump, and must not be stored.
func Align(export *inspect.Export, dumped *inspect.Snapshot) *inspect.Export {
	c := export.Copy()
	if !c.Format.IsMachineState() {
		return export
	}
	sets, machines := map[string][]byte{}, map[string][]byte{}
	// The saved state comes last, so that it wins: that is what the export would replace.
	for _, other := range append(allCopies(dumped), dumped.Copy(inspect.SourceShootState)) {
		if other == nil {
			continue
		}
		for _, d := range other.State.Deployments {
			for _, set := range d.Sets {
				sets[set.Name] = set.JSON()
			}
		}
		for _, m := range other.State.Machines {
			machines[m.Name] = m.JSON()
		}
	}
	lists := fields{"machineSets": listOf(alignWith(sets, savedSet)), "machines": listOf(alignWith(machines, savedMachine))}
	entry := changing(func(key string) rule { return lists[key] })
	state := changing(func(key string) rule {
		return fields{"machineDeployments": changing(func(string) rule { return entry })}[key]
	})
	aligned := *export
	aligned.State = state(&redactor{isBlank: true}, c.State.Plain())
	return &aligned
}

// alignWith applies to the dump's object of the same name the differences that the rule shows.
func alignWith(inDump map[string][]byte, shown rule) rule {
	return func(blank *redactor, object []byte) []byte {
		own := inDump[apijson.KeyOf(object).Name]
		if own == nil {
			return object
		}
		patch, err := jsonpatch.CreateMergePatch(shown(blank, own), shown(blank, object))
		if err != nil {
			return object
		}
		aligned, err := jsonpatch.MergePatch(own, patch)
		if err != nil {
			return object
		}
		return aligned
	}
}

func unchanged(_ *redactor, value []byte) []byte { return value }

// changing applies to each member of an object the rule for its key, if there is one.
func changing(ruleFor func(key string) rule) rule {
	return either(func(r *redactor, object []byte) []byte {
		var members [][]byte
		for key, value := range jsonscan.Members(object) {
			if rule := ruleFor(key); rule != nil {
				value = rule(r, value)
			}
			members = appendMember(members, key, value)
		}
		return enclose('{', members, '}')
	}, unchanged)
}
