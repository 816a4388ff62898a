// Command image packs the webhook into an image that holds nothing else and does not run as root.
package main

import (
	"bytes"
	"cmp"
	"flag"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/name"
	registryv1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/machinestate/machinestate/internal/archive"
)

func main() {
	tag := flag.String("name", "", "the image's name and tag")
	arch := flag.String("arch", "amd64", "the program's architecture")
	program := flag.String("program", "", "the webhook, built for Linux")
	out := flag.String("out", "", "the file to write, for docker load or crane push")
	flag.Parse()
	log.SetFlags(0)
	if err := write(*tag, *arch, *program, *out); err != nil {
		log.Fatal(err)
	}
	log.Print(*out)
}

func write(tag, arch, program, out string) error {
	reference, err := name.NewTag(tag)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(program)
	if err != nil {
		return err
	}
	content, err := archive.Tar(archive.File{Name: "webhook", Mode: 0o555, Data: data})
	if err != nil {
		return err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil })
	if err != nil {
		return err
	}
	image, err := mutate.ConfigFile(empty.Image, &registryv1.ConfigFile{
		OS: "linux", Architecture: arch, RootFS: registryv1.RootFS{Type: "layers"},
		Config: registryv1.Config{User: "65532:65532", Entrypoint: []string{"/webhook"}},
	})
	if err != nil {
		return err
	}
	if image, err = mutate.AppendLayers(image, layer); err != nil {
		return err
	}
	return cmp.Or(os.MkdirAll(filepath.Dir(out), 0o755), tarball.WriteToFile(out, reference, image))
}
