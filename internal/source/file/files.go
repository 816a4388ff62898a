// Package file reads files into the model.
package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/machinestate/machinestate/internal/source"
	"github.com/machinestate/machinestate/internal/text/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Files is the content of files that kubectl, dump or export wrote. Its methods are safe for concurrent use.
type Files struct {
	// Notes are warnings for the user. They are complete once a call of Snapshots has returned.
	Notes []string
	// Skipped has a warning for each file in a folder that is not YAML or JSON.
	Skipped []string

	input        *input
	skippedPaths []string

	// mutex guards the shoots, which are joined and decoded on first use.
	mutex   sync.Mutex
	shoots  *shootIndex
	joinErr error
}

// ExportFile is an export with the file that it came from.
type ExportFile struct {
	*inspect.Export
	Path string
}

// ReadFiles reads files and folders. Input with nothing relevant in it is an error.
func ReadFiles(paths []string, recursive bool, stdin io.Reader) (*Files, error) {
	f := &Files{input: newInput()}
	r := &reader{input: f.input, recursive: recursive, stdin: stdin, seen: map[objectKey]seenObject{}}
	for _, path := range paths {
		before := r.objectCount
		if err := r.readPath(path); err != nil {
			return nil, err
		}
		if r.objectCount == before {
			f.Notes = append(f.Notes, displayName(path)+" has no objects of a shoot")
		}
	}
	f.Skipped, f.skippedPaths = r.skipped, r.skippedPaths
	if !f.input.hasShoot() {
		problem := words.List(words.Map(paths, displayName), 3) +
			": found no Shoot, ShootState, Cluster, Worker, machine object, dump, export or machine state"
		return nil, errors.New(words.Join(append([]string{problem}, f.Skipped...), "; ", 3))
	}
	return f, nil
}

// Exports returns the exports in the files.
func (f *Files) Exports() []*ExportFile { return f.input.exports }

// SeedNames lists the Seeds in the files.
func (f *Files) SeedNames(context.Context) []string {
	seeds := maps.Clone(f.input.seeds)
	for _, dumped := range f.input.dumped {
		maps.Copy(seeds, dumped.Seeds)
	}
	return slices.Collect(maps.Keys(seeds))
}

// SeedShoots returns the names of the ManagedSeeds in the files by their shoots.
func (f *Files) SeedShoots(context.Context) (map[source.Key]string, error) {
	seeds := source.SeedShoots(slices.Collect(maps.Values(f.input.managedSeeds)))
	for _, dumped := range f.input.dumped {
		if seed := dumped.Stored.RunsSeed; seed != "" {
			seeds[source.KeyOf(dumped.Snapshot)] = seed
		}
	}
	return seeds, f.input.undecodedError("ManagedSeed", "")
}

// Surroundings returns the Seeds, the CloudProfiles and the ManagedSeeds that kubectl has printed.
func (f *Files) Surroundings(ctx context.Context, shoots []*inspect.Snapshot) *source.Surroundings {
	around := source.NewSurroundings(shoots)
	around.Seeds = slices.Collect(maps.Values(f.input.seeds))
	seedShoots, _ := f.SeedShoots(ctx)
	for s, own := range around.Shoots {
		own.ManagedSeed = seedShoots[source.KeyOf(s)]
		if profile := f.input.profiles[source.CloudProfileOf(s)]; profile != nil {
			own.SeedProviders = profile.SeedProviders(s)
		}
	}
	return around
}

// Snapshots returns the shoots that match the query. Calls share the objects and copies, but not the Snapshots.
func (f *Files) Snapshots(_ context.Context, query source.Query) ([]*inspect.Snapshot, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.shoots == nil {
		f.shoots = newShootIndex(f.input)
		f.joinErr = f.shoots.join()
		f.Notes = append(f.Notes, slices.Compact(f.shoots.warnings)...)
	}
	if f.joinErr != nil {
		return nil, f.joinErr
	}
	matching, err := f.shoots.match(query)
	if err != nil {
		return nil, err
	}
	if err := f.shoots.decode(matching); err != nil {
		return nil, err
	}
	snapshots := make([]*inspect.Snapshot, len(matching))
	for i, s := range matching {
		snapshots[i] = s.snapshotFor(query)
		if query.Wants(inspect.InputFiles) && len(f.skippedPaths) > 0 {
			err := fmt.Errorf("%s cannot be read, and may hold objects of the shoot: fix that, or name the files to read",
				words.List(f.skippedPaths, 3))
			source.Fail(snapshots[i], err, inspect.InputFiles)
		}
	}
	return snapshots, nil
}

// Destinations describes the seed as a destination for each shoot, from the Seeds and Shoots in the files.
func (f *Files) Destinations(_ context.Context, shoots []*inspect.Snapshot, seed string) []*inspect.Destination {
	shared := inspect.Destination{
		Name: seed, Seed: f.input.seeds[seed],
		BindingUnknown:   "a dry run needs the garden, not files",
		LeftoversUnknown: "files do not show leftovers in " + seed,
	}
	if err := f.input.undecodedError("Seed", seed); err != nil {
		shared.SeedUnknown, shared.Failures = err.Error(), []string{err.Error()}
	} else if shared.Seed == nil {
		shared.SeedUnknown = "the input has no Seed " + seed
	}
	shared.Hosted, shared.Incoming = source.CountRoom(seed, slices.Collect(maps.Values(f.input.shoots)), shoots)
	destinations := make([]*inspect.Destination, len(shoots))
	for i, s := range shoots {
		if dumped := f.dumpOf(s); dumped != nil {
			destinations[i] = dumped.Destination(seed, shared.Incoming)
			continue
		}
		d := shared
		if profile := f.input.profiles[source.CloudProfileOf(s)]; profile != nil {
			d.Providers = profile.SeedProviders(s)
		}
		destinations[i] = &d
	}
	return destinations
}

// LiveExportPath returns the path of the shoot's export of live, or "" if the files have none.
func (f *Files) LiveExportPath(s *inspect.Snapshot) string {
	for _, export := range f.Exports() {
		if export.Source == inspect.SourceLive && export.Of(s) {
			return export.Path
		}
	}
	return ""
}

// Witness returns the machines of an export.
func (e *ExportFile) Witness() (*inspect.Copy, error) {
	c := e.Copy()
	if !c.Format.IsMachineState() {
		return nil, fmt.Errorf("%s holds %s, so there are no machines to look for", e.Path, c.Describe())
	}
	return c, nil
}
