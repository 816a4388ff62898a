package redact

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/machinestate/machinestate/internal/encoding/jsonscan"
	"github.com/machinestate/machinestate/internal/source/dump"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// problems are the beginnings of the decoder's errors. What follows them can quote the content.
var problems = []string{
	"not JSON", "not base64", "not a gzip stream", "the gzip stream is truncated", "the gzip stream is damaged",
	"cannot decode the content: the document is null, which makes gardenlet's restore panic", "cannot decode the content",
}

// copies returns the stored copies and the safety copy by their source.
func (r *redactor) copies(s *inspect.Snapshot) map[inspect.Source]*dump.Copy {
	type content struct {
		source inspect.Source
		plain  []byte
	}
	var earlier []content
	copies := map[inspect.Source]*dump.Copy{}
	for _, c := range allCopies(s) {
		stored := &dump.Copy{Format: c.Format, Bytes: dump.Bytes{Stored: s.StoredBytes(c)}}
		copies[c.Source] = stored
		if !c.Format.IsMachineState() {
			stored.Problem, stored.Limit = describeProblem(c.Err)
			continue
		}
		stored.Bytes.Plain = s.PlainBytes(c)
		plain := savedState(r, c.State.Plain())
		if i := slices.IndexFunc(earlier, func(e content) bool { return bytes.Equal(e.plain, plain) }); i >= 0 {
			stored.SameAs = earlier[i].source
			continue
		}
		earlier = append(earlier, content{c.Source, plain})
		stored.Entries, stored.Rest = jsonscan.Find(plain, "machineDeployments"), jsonscan.String(jsonscan.Find(plain, placeholder))
	}
	return copies
}

// allCopies has the order of inspect.Sources, and then the safety copy.
func allCopies(s *inspect.Snapshot) []*inspect.Copy {
	var copies []*inspect.Copy
	for _, source := range inspect.Sources() {
		copies = append(copies, s.Copy(source))
	}
	return slices.DeleteFunc(append(copies, s.SafetyCopy()), func(c *inspect.Copy) bool { return c == nil })
}

func describeProblem(err error) (problem, limit string) {
	if past, isPast := errors.AsType[*inspect.LimitError](err); isPast {
		return "", past.Limit
	}
	for _, problem := range problems {
		if err != nil && strings.HasPrefix(err.Error(), problem) {
			return problem, ""
		}
	}
	return "", ""
}
