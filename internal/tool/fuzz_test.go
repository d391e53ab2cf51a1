package tool

import (
	"net/url"
	"strings"
	"testing"

	"github.com/scheduler/scheduler/internal/mask"
)

func FuzzMasker(f *testing.F) {
	f.Add("Bearer ", `\u00`)
	f.Add("%", "%2")
	f.Add("k3y/", `"\`)
	const secret = "k3y/with+signs="
	m := mask.New([]string{secret})
	f.Fuzz(func(t *testing.T, before, after string) {
		for _, form := range []string{secret, url.QueryEscape(secret)} {
			if got := m.Text(before + " " + form + after); strings.Contains(got, form) {
				t.Fatalf("the secret shows in %q", got)
			}
		}
	})
}
