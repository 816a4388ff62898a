package words_test

import (
	"strings"
	"testing"

	"github.com/machinestate/machinestate/internal/text/words"
)

func TestErrorText(t *testing.T) {
	for text, want := range map[string]string{
		`task "Waiting until shoot worker nodes have been reconciled" failed: machine shoot--dev--shop-web-z1-6pglr-h64qk is Pending.`: `task "Waiting until shoot worker nodes have been reconciled" failed: machine shoot--dev--shop-web-z1-6pglr-h64qk is Pending`,
		`secret "cloudprovider" not found`: `secret "cloudprovider" not found`,
		"two\nlines":                       "two lines",
		`ShootState "shop" is invalid: patch: Invalid value: "{\"spec\":1}"`:    `ShootState "shop" is invalid: patch: Invalid value: "...`,
		`cannot convert map[data:map[ca.key:short]]`:                            `cannot convert ...`,
		`bad bytes [123 34 100 97]`:                                             `bad bytes ...`,
		"cannot parse -----BEGIN RSA PRIVATE KEY-----\nshort":                   "cannot parse ...",
		`illegal data in Tk9ULUEtUkVBTC1LRVktQ0FOQVJZ at byte 4`:                `illegal data in ... at byte 4`,
		`login with password=hunter2 and "clientSecret": "abc" failed`:          `login with password=...`,
		`denied for secretAccessKey: short value`:                               `denied for secretAccessKey: ...`,
		`denied for "clientSecret": "a b"`:                                      `denied for "clientSecret": ...`,
		`client_secret "a b" is wrong`:                                          `client_secret "...`,
		`password = "correct horse battery"`:                                    `password = ...`,
		`Get "https://admin:hunter2@api.example.com": 401 for Bearer abc.def.g`: `Get "https://...@api.example.com": 401 for Bearer ...`,
	} {
		if got := words.ErrorText(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// No text around a secret brings it to light.
func FuzzErrorText(f *testing.F) {
	const secret = "hunter2"
	leads := []string{`{"ca.key":"`, "map[key:", "-----BEGIN RSA PRIVATE KEY----- ", " password=", ` "clientSecret": "`, " Bearer "}
	for i := range leads {
		f.Add("task failed: ", uint8(i), " at https://admin@example.com")
	}
	f.Fuzz(func(t *testing.T, before string, lead uint8, after string) {
		if strings.Contains(before, secret) {
			return
		}
		if got := words.ErrorText(before + leads[int(lead)%len(leads)] + secret + after); strings.Contains(got, secret) {
			t.Fatalf("got %q", got)
		}
	})
}
