package dump

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"

	"github.com/machinestate/machinestate/internal/apijson"
	"github.com/machinestate/machinestate/internal/jsonscan"
	"github.com/machinestate/machinestate/internal/yamljson"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// MaxFileBytes bounds one input file.
const MaxFileBytes = 256 << 20

var errTooLarge = &inspect.LimitError{Limit: fmt.Sprintf("%d MiB for one file", MaxFileBytes>>20)}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path) //nolint:gosec // The user names the input.
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > MaxFileBytes {
		return nil, errTooLarge
	}
	return readAll(file, int(info.Size()))
}

// readAll reads in pieces, so that an endless stream costs no more memory than the limit.
func readAll(reader io.Reader, expected int) ([]byte, error) {
	var pieces [][]byte
	for total, size := 0, max(expected+1, 64<<10); ; size = min(2*size, 4<<20) {
		piece := make([]byte, size)
		n, err := io.ReadFull(reader, piece)
		pieces = append(pieces, piece[:n])
		switch total += n; {
		case total > MaxFileBytes:
			return nil, errTooLarge
		case err == nil:
		case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
			return nil, err
		case len(pieces) == 1:
			return pieces[0], nil
		default:
			return slices.Concat(pieces...), nil
		}
	}
}

const byteOrderMark = "\ufeff"

// toUTF8 undoes what editors and shells do to text: UTF-16, byte order marks and end-of-file marks.
func toUTF8(data []byte) ([]byte, error) {
	var err error
	switch {
	case len(data) < 2:
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		data, err = textunicode.UTF16(textunicode.LittleEndian, textunicode.UseBOM).NewDecoder().Bytes(data)
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		data, err = textunicode.UTF16(textunicode.BigEndian, textunicode.UseBOM).NewDecoder().Bytes(data)
	}
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("it is not text")
	}
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	if !utf8.Valid(data) {
		return nil, errors.New("it is neither UTF-8 nor UTF-16: save it as UTF-8")
	}
	// Files that were joined keep their marks.
	if marked := []byte("\n" + byteOrderMark); bytes.Contains(data, marked) {
		data = bytes.ReplaceAll(data, marked, []byte("\n"))
	}
	return bytes.TrimSuffix(data, []byte("\x1a")), nil
}

// unwrap blanks what comes with text from a ticket or a chat: a Markdown fence, and leading // comments.
// Line numbers stay as they are.
func unwrap(data []byte) []byte {
	fence := []byte("```")
	blank := func(line []byte) { copy(line, bytes.Repeat([]byte(" "), len(bytes.TrimRight(line, "\r\n")))) }
	fenced := false
	for line := range bytes.Lines(data) {
		text := bytes.TrimSpace(line)
		if len(text) > 0 && !bytes.HasPrefix(text, fence) && !bytes.HasPrefix(text, []byte("//")) {
			break
		}
		fenced = fenced || bytes.HasPrefix(text, fence)
		if len(text) > 0 {
			blank(line)
		}
	}
	if text := bytes.TrimRight(data, " \r\n"); fenced && bytes.HasSuffix(text, fence) {
		return text[:len(text)-len(fence)]
	}
	return data
}

// documents returns a file's documents as valid JSON.
func documents(data []byte) ([][]byte, error) {
	data, err := toUTF8(data)
	if err != nil {
		return nil, err
	}
	data = unwrap(data)
	// YAML's aliases may not blow a file up by more than a little.
	budget := min(4*len(data)+16<<20, MaxFileBytes)
	if first := (&jsonscan.Scanner{Data: data}).Peek(); first != '{' && first != '[' {
		values, err := yamljson.Documents(data, budget)
		if err != nil && bytes.Contains(data, []byte("\u00a0")) {
			err = fmt.Errorf("%w; the file has no-break spaces, as text copied from a web page does", err)
		}
		return values, err
	}
	values, jsonErr := apijson.Split(data)
	// It may be YAML's flow style, or JSON with --- between the documents. That is not worth a second
	// parse of a large file.
	if jsonErr != nil && len(data) < 8<<20 {
		if values, err := yamljson.Documents(data, budget); err == nil {
			return values, nil
		}
	}
	return values, jsonErr
}
