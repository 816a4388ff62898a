package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"regexp"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/machinestate/machinestate/pkg/inspect"
)

const (
	// maxBody is the most that controller-runtime reads: two objects of 3 MiB, and the rest of the review.
	maxBody = 7<<20 - 1
	// bodyChunk is the unit in which a body is read. The first chunk is free, so a small review never waits.
	bodyChunk  = 128 << 10
	bodyBudget = 32 << 20
	// bodyTimeout is when the API server has given up, and applied its failure policy.
	bodyTimeout = 10 * time.Second
)

var (
	errBodyTooLarge = &inspect.LimitError{Limit: "7 MiB for a review"}
	errOverloaded   = &inspect.LimitError{Limit: "concurrent large reviews in the webhook"}
	errNoReview     = errors.New("the request is not an admission review in JSON")
)

var chunkPool = sync.Pool{New: func() any { return new([bodyChunk]byte) }}

// bodyLimiter bounds the request bodies in memory. It charges for bytes as they arrive, so a client that stalls
// holds only what it has sent.
type bodyLimiter struct {
	// overflow lets one request at a time go past the budget. Otherwise half-read bodies could wait for one another.
	budget, overflow *semaphore.Weighted
}

func newBodyLimiter() bodyLimiter {
	return bodyLimiter{budget: semaphore.NewWeighted(bodyBudget), overflow: semaphore.NewWeighted(1)}
}

// read returns the body's chunks, also after an error. The caller must call release when it is done with them.
func (l bodyLimiter) read(ctx context.Context, body io.Reader, length int64) (chunks net.Buffers, release func(), err error) {
	var size, charged int64
	overflows := false
	var taken []*[bodyChunk]byte
	release = func() {
		for _, chunk := range taken {
			chunkPool.Put(chunk)
		}
		l.budget.Release(charged)
		if overflows {
			l.overflow.Release(1)
		}
	}
	for {
		chunk, _ := chunkPool.Get().(*[bodyChunk]byte)
		taken = append(taken, chunk)
		n, err := io.ReadFull(body, chunk[:])
		chunks = append(chunks, chunk[:n])
		size += int64(n)
		switch {
		case max(size, length) > maxBody:
			return chunks, release, errBodyTooLarge
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return chunks, release, nil
		case err != nil:
			return chunks, release, errNoReview
		case overflows:
		case l.budget.TryAcquire(bodyChunk):
			charged += bodyChunk
		case l.overflow.Acquire(ctx, 1) != nil:
			return chunks, release, errOverloaded
		default:
			overflows = true
		}
	}
}

// heldResponse keeps what a handler writes.
type heldResponse struct {
	http.ResponseWriter
	body bytes.Buffer
}

func (h *heldResponse) Write(data []byte) (int, error) { return h.body.Write(data) }

type decodedKey struct{}

// markDecoded tells serveReviews that controller-runtime has decoded the review.
func markDecoded(ctx context.Context) {
	if decoded, ok := ctx.Value(decodedKey{}).(*bool); ok {
		*decoded = true
	}
}

// uidPattern finds the review's UID, which the API server writes before the objects.
var uidPattern = regexp.MustCompile(`"uid"\s*:\s*"([^"\\]{1,128})"`)

// serveReviews passes requests to next. It answers those that are too large or cannot be decoded with unchecked,
// because controller-runtime would deny them.
func serveReviews(l bodyLimiter, next http.Handler, unchecked func(error) admissionv1.AdmissionResponse) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		waiting, cancel := context.WithTimeout(r.Context(), bodyTimeout)
		defer cancel()
		controller := http.NewResponseController(w)
		_ = controller.SetReadDeadline(time.Now().Add(bodyTimeout))
		chunks, release, err := l.read(waiting, r.Body, r.ContentLength)
		defer release()
		head := chunks[0]

		if err == nil {
			// The deadline would otherwise cancel the request's context.
			_ = controller.SetReadDeadline(time.Time{})
			var decoded bool
			held := &heldResponse{ResponseWriter: w}
			buffered := r.WithContext(context.WithValue(r.Context(), decodedKey{}, &decoded))
			buffered.Body = io.NopCloser(&chunks)
			next.ServeHTTP(held, buffered)
			if decoded {
				_, _ = held.body.WriteTo(w)
				return
			}
			err = errNoReview
		}
		// A client that is still sending would see a broken connection instead of the answer.
		_, _ = io.Copy(io.Discard, r.Body)
		response := unchecked(err)
		if match := uidPattern.FindSubmatch(head); match != nil {
			response.UID = types.UID(match[1])
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{
			TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"}, Response: &response,
		})
	})
}
