// Package archive packs files so that the same input gives the same bytes.
package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
)

// File is a file of an archive.
type File struct {
	Name string
	Mode fs.FileMode
	Data []byte
}

// epoch is the earliest time that a zip file can hold.
var epoch = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)

// Tar returns a tar file whose files belong to root.
func Tar(files ...File) ([]byte, error) {
	var buffer bytes.Buffer
	w := tar.NewWriter(&buffer)
	for _, file := range files {
		if err := w.WriteHeader(&tar.Header{Name: file.Name, Mode: int64(file.Mode), Size: int64(len(file.Data)), ModTime: epoch}); err != nil {
			return nil, err
		}
		if _, err := w.Write(file.Data); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return buffer.Bytes(), err
}

// TarGz returns a compressed tar file. The compressor is the module's own, so no Go release changes it.
func TarGz(files ...File) ([]byte, error) {
	plain, err := Tar(files...)
	if err != nil {
		return nil, err
	}
	var buffer bytes.Buffer
	w, _ := gzip.NewWriterLevel(&buffer, gzip.BestCompression)
	_, err = w.Write(plain)
	err = cmp.Or(err, w.Close())
	return buffer.Bytes(), err
}

// Zip returns a zip file.
func Zip(files ...File) ([]byte, error) {
	var buffer bytes.Buffer
	w := zip.NewWriter(&buffer)
	for _, file := range files {
		header := &zip.FileHeader{Name: file.Name, Method: zip.Deflate, Modified: epoch}
		header.SetMode(file.Mode)
		content, err := w.CreateHeader(header)
		if err == nil {
			_, err = content.Write(file.Data)
		}
		if err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return buffer.Bytes(), err
}

// ChartName is the name of the Helm chart.
const ChartName = "machinestate-webhook"

var chartVersions = regexp.MustCompile(`(?m)^version: .*\nappVersion: .*$`)

// Chart packs a Helm chart. A release, such as v1.2.3, replaces its versions.
func Chart(dir, release string) ([]byte, error) {
	var files []File
	tree := os.DirFS(dir)
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(tree, name)
		if name == "Chart.yaml" && release != "" {
			data = chartVersions.ReplaceAll(data, fmt.Appendf(nil, "version: %s\nappVersion: %s", strings.TrimPrefix(release, "v"), release))
		}
		files = append(files, File{Name: ChartName + "/" + name, Mode: 0o644, Data: data})
		return err
	})
	if err != nil {
		return nil, err
	}
	return TarGz(files...)
}
