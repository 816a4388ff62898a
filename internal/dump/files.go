// Package dump reads files into the model.
package dump

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/snapshot"
	"github.com/machinestate/machinestate/internal/words"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// Files is the content of files, as kubectl or the export verb wrote them.
type Files struct {
	// Notes are worth telling the user, though the files could be read.
	Notes []string

	shoots       map[snapshot.Key]*gardencorev1beta1.Shoot
	shootStates  map[snapshot.Key]*inspect.ShootState
	seeds        map[string]*gardencorev1beta1.Seed
	clusters     map[string]*inspect.Cluster
	bastions     []*snapshot.Bastion
	managedSeeds map[string]bool
	// nodes are by file, which ties a Node that names no Machine to the shoot of its neighbours.
	nodes map[string][]inspect.Node
	// selfHosted are the Clusters named kube-system, of which each self-hosted shoot has its own.
	selfHosted []*inspect.Cluster
	// The following are by control plane namespace.
	workers     map[snapshot.Key]*inspect.Worker
	objects     map[string]*inspect.Objects
	controllers map[string]*inspect.Controller

	exports []*ExportFile
	bare    []bareState

	seen  map[objectKey]sighting
	found int
}

// ExportFile is an export with the file that it came from.
type ExportFile struct {
	*inspect.Export
	Path string
}

type bareState struct {
	copy *inspect.Copy
	path string
}

// Stdin is the path that stands for standard input.
const Stdin = "-"

// ReadFiles reads files and folders. Input with nothing relevant in it is an error.
func ReadFiles(paths []string, recursive bool, stdin io.Reader) (*Files, error) {
	f := &Files{
		shoots: map[snapshot.Key]*gardencorev1beta1.Shoot{}, shootStates: map[snapshot.Key]*inspect.ShootState{},
		seeds: map[string]*gardencorev1beta1.Seed{}, clusters: map[string]*inspect.Cluster{},
		workers: map[snapshot.Key]*inspect.Worker{}, objects: map[string]*inspect.Objects{},
		controllers: map[string]*inspect.Controller{}, seen: map[objectKey]sighting{},
		managedSeeds: map[string]bool{}, nodes: map[string][]inspect.Node{},
	}
	for _, path := range paths {
		before := f.found
		if err := f.addPath(path, recursive, stdin); err != nil {
			return nil, err
		}
		if f.found == before {
			f.Notes = append(f.Notes, displayName(path)+" holds nothing about a shoot")
		}
	}
	if len(f.shoots)+len(f.shootStates)+len(f.clusters)+len(f.selfHosted)+len(f.workers)+len(f.objects)+len(f.exports)+len(f.bare) == 0 {
		return nil, fmt.Errorf("%s: found no Shoot, ShootState, Cluster, Worker, machine object, export or machine state",
			words.List(words.Map(paths, displayName), 3))
	}
	return f, nil
}

// Exports returns the exports among the files.
func (f *Files) Exports() []*ExportFile { return f.exports }

func displayName(path string) string {
	if path == Stdin {
		return "standard input"
	}
	return path
}

func (f *Files) addPath(path string, recursive bool, stdin io.Reader) error {
	if path == Stdin {
		data, err := readAll(stdin, 0)
		return f.addFile(displayName(path), data, err)
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		data, err := readFile(path)
		return f.addFile(path, data, err)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		child := filepath.Join(path, entry.Name())
		wanted := slices.Contains([]string{"", ".yaml", ".yml", ".json", ".jsonl", ".ndjson", ".txt"}, strings.ToLower(filepath.Ext(child)))
		if info, err := os.Stat(child); err == nil && info.IsDir() {
			wanted = recursive && entry.IsDir()
		}
		if !wanted || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if err := f.addPath(child, recursive, stdin); err != nil {
			return err
		}
	}
	return nil
}

func (f *Files) addFile(path string, data []byte, err error) error {
	var values [][]byte
	if err == nil {
		values, err = documents(data)
	}
	if len(values) > inspect.MaxObjects {
		err = errTooMany
	}
	for i := 0; err == nil && i < len(values); i++ {
		err = f.addValue(path, values[i], typeMeta{}, 0)
	}
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// SeedNames lists the Seeds among the files.
func (f *Files) SeedNames(context.Context) []string { return slices.Collect(maps.Keys(f.seeds)) }
