package certs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestFolderRefusesWhatTheAPIServerWouldReject(t *testing.T) {
	data, ca := issue(t)
	_, other := issue(t)
	dir := t.TempDir()
	for file, content := range data {
		must(t, os.WriteFile(filepath.Join(dir, file), content, 0o600))
	}
	for name, c := range map[string]struct {
		folder  Folder
		after   time.Duration
		wantErr string
	}{
		"the CA is given":         {Folder{dir, ca, "a.svc"}, 0, ""},
		"the CA is in the folder": {Folder{dir, nil, "a.svc"}, 0, ""},
		"behind a proxy":          {Folder{dir, other, ""}, 0, ""},
		"another CA":              {Folder{dir, other, "a.svc"}, 0, "unknown authority"},
		"another name":            {Folder{dir, ca, "b.svc"}, 0, "not b.svc"},
		"expired":                 {Folder{dir, ca, "a.svc"}, certLifetime + day, "expired, or is not valid yet: \"a.svc\" is valid from"},
		"empty":                   {Folder{t.TempDir(), ca, "a.svc"}, 0, "tls.crt"},
	} {
		identity, err := c.folder.Load(t.Context(), time.Now().Add(c.after))
		if c.wantErr == "" && (err != nil || len(identity.CAs) != 1) || c.wantErr != "" && (err == nil || !strings.Contains(err.Error(), c.wantErr)) {
			t.Errorf("%s: got error %v, want %q", name, err, c.wantErr)
		}
	}
}
