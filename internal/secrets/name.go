package secrets

import (
	"cmp"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/mask"
	"github.com/scheduler/scheduler/permission"
)

var notInName = lazyregexp.New(`[^\pL\pN._]+`)

// Subject returns a watch's URL with its secrets masked, or its path as it is.
func Subject(subject string) string {
	if !strings.Contains(subject, "://") {
		return subject
	}
	var finder mask.Finder
	masked := finder.URL(subject)
	return finder.Masker().Text(masked)
}

// WatchName returns a name for a watch of a URL or a path. It is short, needs no quotes in a shell, and holds no secret.
func WatchName(subject string) string { return nameFrom(Subject(subject)) }

// nameFrom must keep its results, since [Set.Name] knows a stored name by them.
func nameFrom(subject string) string {
	const longest = 48
	name := filepath.Join(filepath.Base(filepath.Dir(subject)), filepath.Base(subject))
	page, err := url.Parse(subject)
	switch {
	case err != nil:
	case permission.ProbeToolFor(subject) != "": // one host has many ports, and one name several types
		name = strings.Replace(subject, "?type=", "?", 1)
	case strings.Contains(subject, "://"):
		name = strings.TrimPrefix(page.Hostname(), "www.") + page.Path
	}
	runes := []rune(notInName().ReplaceAllString(name, "-"))
	return cmp.Or(strings.Trim(string(runes[:min(len(runes), longest)]), "-."), "watch")
}
