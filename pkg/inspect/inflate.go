package inspect

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
)

const (
	// maxUncheckedSize is the most that is allocated from the size in the gzip trailer, which is not trusted.
	// Larger streams are measured first, so that one that exceeds the limit uses no memory.
	maxUncheckedSize = 64 << 20
	// maxRatio is the highest compression ratio of deflate. A trailer with a larger size is corrupt.
	maxRatio      = 1032
	maxPooledSize = 16 << 20
)

var (
	gzipMagic = []byte{0x1f, 0x8b}

	readers = sync.Pool{New: func() any { return new(gzip.Reader) }}
	buffers sync.Pool
)

func borrowBuffer() []byte {
	if buffer, ok := buffers.Get().(*[]byte); ok {
		return *buffer
	}
	return nil
}

func returnBuffer(buffer []byte) {
	if cap(buffer) <= maxPooledSize {
		buffers.Put(&buffer)
	}
}

// inflate decompresses stream, into buffer if that is large enough.
func inflate(stream, buffer []byte, limit int) ([]byte, error) {
	trailerSize := 0
	if len(stream) >= 4 {
		trailerSize = int(binary.LittleEndian.Uint32(stream[len(stream)-4:]))
	}
	if trailerSize > min(limit, maxUncheckedSize, len(stream)*maxRatio) || trailerSize < 0 {
		trailerSize = 0
	}
	plain, size, err := inflateUpTo(stream, buffer, trailerSize, limit)
	if err == nil && size > trailerSize {
		plain, _, err = inflateUpTo(stream, buffer, size, limit)
	}
	return plain, err
}

// inflateUpTo returns the first keep bytes of the content, and the size of the whole content.
func inflateUpTo(stream, buffer []byte, keep, limit int) (kept []byte, size int, err error) {
	reader, _ := readers.Get().(*gzip.Reader)
	defer readers.Put(reader)
	if err := reader.Reset(bytes.NewReader(stream)); err != nil {
		return nil, 0, gzipError(err)
	}
	if cap(buffer) < keep {
		buffer = make([]byte, keep)
	}
	for size < keep && err == nil {
		var n int
		n, err = reader.Read(buffer[size:keep])
		size += n
	}
	kept = buffer[:size]
	if err == nil {
		var rest int64
		rest, err = io.Copy(io.Discard, io.LimitReader(reader, int64(limit-size+1)))
		size += int(rest)
	}
	switch {
	case size > limit:
		return nil, 0, limitf("%d MiB inflated", limit>>20)
	case err != nil && !errors.Is(err, io.EOF):
		return nil, 0, gzipError(err)
	}
	return kept, size, nil
}

func gzipError(err error) error {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return errors.New("the gzip stream is truncated")
	case errors.Is(err, gzip.ErrHeader):
		return errors.New("not a gzip stream")
	default:
		return fmt.Errorf("the gzip stream is damaged: %w", err)
	}
}
