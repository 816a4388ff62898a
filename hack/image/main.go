// Command image packs the webhook into an image that has no base image and does not run as root.
package main

import (
	"archive/tar"
	"bytes"
	"flag"
	"io"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	registryv1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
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
	layer, err := programLayer(program)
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
	if err := os.MkdirAll(filepath.Dir(out), 0o755); err != nil {
		return err
	}
	return tarball.WriteToFile(out, reference, image)
}

// programLayer holds the program as /webhook. Its time is fixed, so the same program gives the same digest.
func programLayer(program string) (registryv1.Layer, error) {
	data, err := os.ReadFile(program)
	if err != nil {
		return nil, err
	}
	var content bytes.Buffer
	w := tar.NewWriter(&content)
	header := &tar.Header{Name: "webhook", Mode: 0o555, Size: int64(len(data)), ModTime: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)}
	if err := w.WriteHeader(header); err != nil {
		return nil, err
	}
	if _, err := w.Write(data); err != nil {
		return nil, err
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content.Bytes())), nil })
}
