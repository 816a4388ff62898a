package migrate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/machinestate/machinestate/internal/source/file"
	"github.com/machinestate/machinestate/pkg/inspect"
)

// EntryKind is the kind of an Entry. Its version is that of an export.
const EntryKind = "MigrationJournalEntry"

// Entry is a line of the journal. It has one of Run, Shoot, Repair, Warning and End.
type Entry struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Time       time.Time `json:"time"`

	Run *Invocation `json:"run,omitempty"`
	// Shoot is a shoot that has changed. It had not yet at PreviousRead, which is zero if this run had not read it before.
	Shoot        *Item       `json:"shoot,omitempty"`
	PreviousRead time.Time   `json:"previousRead,omitzero"`
	Repair       *RepairStep `json:"repair,omitempty"`
	Warning      string      `json:"warning,omitempty"`
	End          *End        `json:"end,omitempty"`
}

// Invocation says who has started a run, and how.
type Invocation struct {
	// User is the name that the garden knows, and LocalUser that of the operating system. Either can be empty.
	User      string `json:"user"`
	LocalUser string `json:"localUser"`
	// Command has no credential.
	Command string `json:"command"`
	Version string `json:"version"`
	// Selector is the label selector, unless that was taken for a typing mistake.
	Selector string `json:"selector,omitempty"`
	// Plan is the digest of the saved plan, if there is one.
	Plan string `json:"plan,omitempty"`
}

// RepairStep is something that a repair has done to a shoot.
type RepairStep struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Step      string `json:"step"`
}

// End is the last entry of a run that has ended in order.
type End struct {
	Stopped string   `json:"stopped,omitempty"`
	Errors  []string `json:"errors,omitempty"`
}

// journal is the file journal.jsonl, with what it adds up to. It is safe for concurrent use.
type journal struct {
	mutex   sync.Mutex
	history history
	// path is empty for a plan, whose entries are not kept.
	path string
	// isCutOff is true if the file does not end with a whole line.
	isCutOff bool
	// isAhead is true if the saved report lacks an entry.
	isAhead bool
	// damaged has the numbers of the lines that were skipped.
	damaged []int
}

func (f Folder) journalPath() string { return filepath.Join(f.Path, file.JournalName) }

// readJournal skips a line that is not JSON. A full disk or a loss of power leaves one, and no binding depends on it.
func (f Folder) readJournal() (*journal, error) {
	j := &journal{}
	data, err := os.ReadFile(f.journalPath())
	if err == nil {
		data, _, err = transform.Bytes(unicode.UTF8BOM.NewDecoder(), data)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	number := 0
	for line := range bytes.Lines(data) {
		number++
		j.isCutOff = !bytes.HasSuffix(line, []byte("\n"))
		var e Entry
		switch {
		case len(bytes.TrimSpace(line)) == 0:
		case !json.Valid(line):
			j.damaged = append(j.damaged, number)
		case json.Unmarshal(line, &e) != nil || e.APIVersion != inspect.ExportAPIVersion || e.Kind != EntryKind:
			return nil, fmt.Errorf("line %d of %s is not a %s of version %s: if a later release has written it, use that",
				number, f.journalPath(), EntryKind, inspect.ExportAPIVersion)
		default:
			j.history.add(e)
		}
	}
	return j, nil
}

// add returns once the entries are on the disk. They count for the report even if that fails.
func (j *journal) add(at time.Time, entries ...Entry) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	var lines bytes.Buffer
	if j.isCutOff {
		lines.WriteByte('\n')
	}
	for _, e := range entries {
		e.APIVersion, e.Kind, e.Time = inspect.ExportAPIVersion, EntryKind, at
		j.history.add(e)
		j.isAhead = true
		if err := json.NewEncoder(&lines).Encode(e); err != nil {
			return err
		}
	}
	if j.path == "" {
		return nil
	}
	out, err := os.OpenFile(j.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = out.Write(lines.Bytes())
	j.isCutOff = err != nil
	return errors.Join(err, out.Sync(), out.Close())
}

// read calls the function while no entry is added.
func (j *journal) read(use func(*history)) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	use(&j.history)
}
