package dump

import "testing"

func TestLooksLikeDump(t *testing.T) {
	for text, want := range map[string]bool{
		"apiVersion: v1":                     true,
		"$ kubectl get\n- apiVersion: v1":    true,
		"$ kubectl get\r\n  apiVersion: v1":  true,
		"$ kubectl get\rmachineDeployments:": true,
		"notes\n\ufeff[{\"kind\":\"Shoot\"":  true,
		"notes\n\t{\"state\": \"H4sIAAAA":    true,
		"notes\nstate: H4sIAAAA":             true,
		"notes\nthe apiVersion: v1":          false,
		"state: fine\nkind: incident":        false,
		"apiVersion\n: v1":                   false,
		"":                                   false,
	} {
		if got := looksLikeDump([]byte(text)); got != want {
			t.Errorf("%q: want %t, got %t", text, want, got)
		}
	}
}
