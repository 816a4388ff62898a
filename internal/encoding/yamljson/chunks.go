package yamljson

import (
	"crypto/rand"
	"strconv"
	"sync"
)

// defaultChunkSize is how many bytes of items or documents the library gets at a time, unless one is larger.
const defaultChunkSize = 64 << 10

// placeholderPrefix is random, so that no input has it.
var placeholderPrefix = sync.OnceValue(func() string { return "x" + rand.Text() })

// placeholder is the sequence item that stands for the i-th chunk of items.
func placeholder(i int) string { return placeholderPrefix() + strconv.Itoa(i) }
