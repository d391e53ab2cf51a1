package schedule

import (
	"strings"

	"github.com/scheduler/scheduler/internal/fieldinfo"
	"github.com/scheduler/scheduler/permission"
)

// netKind watches whether a port takes connections, or a name resolves. It shares the field url with httpKind.
var netKind = &conditionKind{
	name:            "net",
	groups:          []fieldGroup{urlGroup, probeGroup, repeatGroup, healthGroup},
	defaultTest:     expectTest,
	claimsURL:       isProbeURL,
	validateSubject: validateProbeURL,
	normalize:       normalizeProbeURL,
	grants:          func(_ Condition, url string) []string { return []string{permission.ProbeToolFor(url) + " " + url} },
	toolHelp:        `{type: "net", url} when tcp://HOST:PORT, tls://HOST:PORT or dns:NAME?type=A goes down or comes back`,
	command:         &fieldinfo.Command{Accepts: isProbeURL, Every: expectTest.every},
	forms:           []fieldinfo.Form{{Name: "net", Label: "When a port or a DNS name goes down or comes back", Position: 3}},
}

func isProbeURL(url string) bool { return permission.ProbeToolFor(url) != "" }

func validateProbeURL(field, url string) error {
	if _, err := permission.NormalProbeURL(permission.ProbeToolFor(url), url); err != nil {
		if strings.Contains(url, "@") {
			url = "" // it may hold a password, so the error does not repeat it
		}
		return invalid(field, url, "%v", err)
	}
	return validateLine(field, url, maxSubject)
}

func normalizeProbeURL(written string) string {
	url, err := permission.NormalProbeURL(permission.ProbeToolFor(written), written)
	if err != nil {
		return written
	}
	return url
}
