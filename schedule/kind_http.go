package schedule

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/scheduler/scheduler/internal/fieldinfo"
	"github.com/scheduler/scheduler/permission"
)

const httpGroup fieldGroup = "http"

// httpKind watches a URL's text, or whether the URL is up.
var httpKind = &conditionKind{
	name:            "http",
	groups:          []fieldGroup{urlGroup, httpGroup, probeGroup, textGroup, changesGroup, holdsGroup, repeatGroup, healthGroup, grantGroup},
	defaultTest:     changesTest,
	claimsURL:       func(url string) bool { return !isProbeURL(url) },
	validateSubject: validateURL,
	normalize:       normalizeURL,
	grants:          httpGrants,
	validateGrant:   validateRedirectGrant,
	toolHelp:        `{type: "http", url} wakes with a diff when the page changes`,
	command: &fieldinfo.Command{
		Accepts: func(argument string) bool { return strings.Contains(argument, "://") && !isProbeURL(argument) },
		Every:   "5m",
	},
	forms: []fieldinfo.Form{
		{Name: "page", Label: "When a web page changes", Position: 2},
		{Name: "uptime", Label: "When a site goes down or comes back", Position: 3, Requires: []string{"status", "expect"}},
	},
}

func validateURL(field, url string) error {
	if _, err := permission.NormalURL(url); err != nil {
		if strings.Contains(url, "@") {
			url = "" // it may hold a password, so the error does not repeat it
		}
		return invalid(field, url, "%v", err)
	}
	return validateLine(field, url, maxSubject)
}

// normalizeURL escapes a "*" in the path, since in a grant's scope it would be a wildcard.
func normalizeURL(written string) string {
	url, err := permission.NormalURL(written)
	if err != nil {
		return written
	}
	path, _, _ := strings.Cut(url, "?")
	return strings.ReplaceAll(path, "*", "%2A") + url[len(path):]
}

func httpGrants(c Condition, url string) []string {
	return append([]string{c.httpTool() + " " + urlScope(url)}, c.Allow...)
}

// httpTool returns the tool that makes a watch's request, and follows its redirects.
func (c *Condition) httpTool() string {
	if c.method() == "POST" {
		return "http.post"
	}
	return "http.get"
}

var queryAsScope = strings.NewReplacer("*", "?", "%2A", "?", "%2a", "?", `\`, "%5C")

// urlScope returns the narrowest scope that covers a URL. Queries are compared
// unescaped, so a "*" in one cannot be escaped. It becomes "?", which matches any one character.
func urlScope(url string) string {
	path, query, _ := strings.Cut(url, "?")
	if query == "" {
		return path
	}
	query = queryAsScope.Replace(query)
	// Before these characters, a scope's "?" would be a wildcard and not the start of a query.
	if strings.ContainsAny(query[:1], "/.?-:") {
		query = fmt.Sprintf("%%%02X%s", query[0], query[1:])
	}
	return path + "?" + query
}

func validateRedirectGrant(c *Condition, field, grant string) error {
	tool := c.httpTool()
	if !strings.HasPrefix(grant+" ", tool+" ") {
		return invalid(field, grant, `a watch of a url uses only %s; name where it redirects to, like "%[1]s https://example.com/*"`, tool)
	}
	return nil
}

func validateHeaders(c Condition) error {
	if len(c.Headers) > maxEntries {
		return tooLarge("headers", "", "%d headers, over the limit of %d; send fewer", len(c.Headers), maxEntries)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		if !httpguts.ValidHeaderFieldName(name) {
			return invalid("headers", name, "not a header's name; use letters, digits and hyphens")
		}
		if !httpguts.ValidHeaderFieldValue(c.Headers[name]) {
			return invalid("headers."+name, "", "holds a line break or another control character; remove it")
		}
	}
	return nil
}

func validateAttribute(c Condition) error {
	switch {
	case c.Select == "":
		return invalid("attribute", c.Attribute, `needs select to say of which elements; add one like "a.download"`)
	case strings.ContainsAny(c.Attribute, " \t\r\n\"'<>/=,"):
		return invalid("attribute", c.Attribute, `not an attribute's name; write one name, like "href"`)
	}
	return nil
}

func validateStatus(c Condition) error {
	followsRedirects := c.Redirects == nil || *c.Redirects
	switch {
	case c.Status < 200 || c.Status > 599:
		return invalid("status", strconv.Itoa(c.Status), "not a final HTTP status; write one from 200 to 599")
	case followsRedirects && slices.Contains([]int{301, 302, 303, 307, 308}, c.Status):
		return invalid("status", strconv.Itoa(c.Status), "redirects are followed; write the status at their end, like 200, or add redirects: false")
	}
	return nil
}
