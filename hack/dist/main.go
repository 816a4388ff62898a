// Command dist builds a release of the plugin and the chart.
package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/Masterminds/semver/v3"

	"github.com/machinestate/machinestate/internal/archive"
)

const plugin = "kubectl-machinestate"

type release struct {
	Version, BaseURL string
	Archives         []built

	dir, ldflags string
	checksums    []byte
}

type built struct{ OS, Arch, Name, SHA256, Program string }

func main() {
	r := &release{}
	flag.StringVar(&r.Version, "version", "", "the release, such as v1.2.3")
	flag.StringVar(&r.BaseURL, "base-url", "", "where the archives will be; by default the output folder")
	flag.StringVar(&r.ldflags, "ldflags", "", "for go build")
	flag.StringVar(&r.dir, "out", "dist", "the output folder")
	flag.Parse()
	log.SetFlags(0)
	if err := r.build(context.Background(), flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func (r *release) build(ctx context.Context, platforms []string) error {
	// krew and Helm both insist on it.
	if _, err := semver.StrictNewVersion(strings.TrimPrefix(r.Version, "v")); err != nil || !strings.HasPrefix(r.Version, "v") {
		return fmt.Errorf("version %q is not like v1.2.3", r.Version)
	}
	dir, err := filepath.Abs(r.dir)
	if err = cmp.Or(err, os.MkdirAll(r.dir, 0o755)); err != nil {
		return err
	}
	r.BaseURL = cmp.Or(strings.TrimSuffix(r.BaseURL, "/"), "file://"+filepath.ToSlash(dir))
	for _, platform := range platforms {
		if err := r.buildPlugin(ctx, platform); err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
	}

	chart, err := archive.Chart("deploy/chart", r.Version)
	if err != nil {
		return err
	}
	manifest, err := template.ParseFiles("deploy/krew/machinestate.yaml.tmpl")
	if err != nil {
		return err
	}
	var krew bytes.Buffer
	return errors.Join(
		r.write(archive.ChartName+"-"+strings.TrimPrefix(r.Version, "v")+".tgz", chart),
		manifest.Execute(&krew, r), r.write("machinestate.yaml", krew.Bytes()),
		r.write("checksums.txt", r.checksums),
	)
}

func (r *release) write(name string, data []byte) error {
	r.checksums = fmt.Appendf(r.checksums, "%x  %s\n", sha256.Sum256(data), name)
	log.Print(filepath.Join(r.dir, name))
	return os.WriteFile(filepath.Join(r.dir, name), data, 0o644)
}

func (r *release) buildPlugin(ctx context.Context, platform string) error {
	goos, goarch, ok := strings.Cut(platform, "/")
	if !ok {
		return errors.New("a platform is like linux/amd64")
	}
	program, extension, pack := plugin, ".tar.gz", archive.TarGz
	if goos == "windows" {
		program, extension, pack = plugin+".exe", ".zip", archive.Zip
	}
	path := filepath.Join("bin", goos+"-"+goarch, program)
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags", r.ldflags, "-o", path, "./cmd/"+plugin)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch), os.Stderr
	if err := cmd.Run(); err != nil {
		return err
	}

	contents := []archive.File{{Name: path, Mode: 0o755}, {Name: "deploy/krew/kubectl_complete-machinestate", Mode: 0o755}, {Name: "LICENSE", Mode: 0o644}}
	for i, file := range contents {
		data, err := os.ReadFile(file.Name)
		if err != nil {
			return err
		}
		contents[i].Name, contents[i].Data = filepath.Base(file.Name), data
	}
	data, err := pack(contents...)
	if err != nil {
		return err
	}
	name := strings.Join([]string{plugin, r.Version, goos, goarch}, "_") + extension
	r.Archives = append(r.Archives, built{goos, goarch, name, fmt.Sprintf("%x", sha256.Sum256(data)), program})
	return r.write(name, data)
}
