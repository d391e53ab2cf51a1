package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/scheduler/scheduler/internal/config/setting"
	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/permission"
)

// credentialEntry is a [Credential] as the file has it.
type credentialEntry struct {
	URL     string            `json:"url" suggest:"match,pattern,host"`
	Headers map[string]string `json:"headers"`
}

// Matches reports whether the credential is for a URL. Its pattern matches as that of a permission rule does.
func (c Credential) Matches(url string) bool {
	rule := c.asRule()
	policy := permission.Policy{Config: permission.Ruleset{rule}}
	decisions, err := policy.Explain(permission.Request{Action: rule.Action, Resource: url}, permission.Place{})
	if err != nil {
		return false
	}
	return slices.ContainsFunc(decisions, func(d permission.Decision) bool {
		return d.Check == rule.Action && d.Effect == permission.EffectAllow
	})
}

// CredentialPatterns lists the patterns of the credentials, without any secret that they hold.
func (c *Config) CredentialPatterns() []string {
	patterns := []string{}
	for _, credential := range c.Credentials {
		patterns = append(patterns, credential.URL)
	}
	return setting.Strip(patterns, c.Secrets())
}

// asRule returns a rule that allows the URLs that the credential is for.
func (c Credential) asRule() permission.Rule {
	return permission.Rule{Action: "http.get", Resource: c.URL, Effect: permission.EffectAllow}
}

func (l *loader) readCredentials() error {
	for i, entry := range l.file.Credentials {
		credential := Credential{URL: strings.TrimSpace(entry.URL), Headers: entry.Headers}
		if err := credential.check(); err != nil {
			return setting.Within(fmt.Sprintf("credentials[%d]", i), err)
		}
		l.config.Credentials = append(l.config.Credentials, credential)
	}
	return nil
}

func (c Credential) check() error {
	if err := c.checkPattern(); err != nil {
		return setting.Invalid("url", "", "%s", err)
	}
	if len(c.Headers) == 0 {
		return setting.Invalid("headers", "", `missing; write them as in {Authorization: "Bearer ${TOKEN}"}`)
	}
	return checkToolHeaders(c.Headers)
}

// hostOfPattern captures the host in a pattern for URLs.
var hostOfPattern = lazyregexp.New(`^(?i:https?)://(\[[^\]]*\]|[^/\\:#]+)(?::[\d*?]+)?(?:/|$)`)

// checkPattern's errors do not quote the pattern, which may hold a secret.
func (c Credential) checkPattern() error {
	match := hostOfPattern().FindStringSubmatch(c.URL)
	if match == nil || strings.Contains(match[1], "@") {
		return errors.New("want a pattern with a scheme and a host and no user, such as https://api.github.com/*")
	}
	if !hasOneOwner(match[1]) {
		return errors.New("its host could be anyone's, who would get the secret; name the host, or write *. before a domain of yours, as in https://*.example.com/*")
	}
	if err := c.asRule().Validate(); err != nil {
		return errors.New("not a pattern for URLs; write one such as https://api.github.com/*")
	}
	return nil
}

// hasOneOwner reports whether all the hosts that a pattern matches have the same
// owner. That is so for *.example.com, but not for *.com or *.github.io.
func hasOneOwner(hostPattern string) bool {
	domain, anySubdomain := strings.CutPrefix(hostPattern, "*.")
	if strings.ContainsAny(domain, "*?") {
		return false
	}
	if !anySubdomain {
		return true
	}
	// Look up a sample subdomain and not the domain itself, since the list of
	// public suffixes has some of them only as wildcards.
	sampleURL, err := permission.NormalURL("https://x." + domain)
	if err != nil {
		return false
	}
	sample := strings.Trim(strings.TrimPrefix(sampleURL, "https://"), "/")
	registrable, err := publicsuffix.EffectiveTLDPlusOne(sample)
	return err == nil && registrable != sample
}

// checkToolHeaders checks headers for the requests of tools, which set more of their own than a webhook does.
func checkToolHeaders(headers map[string]string) error {
	if err := setting.CheckHeaders(headers); err != nil {
		return err
	}
	for name := range headers {
		switch strings.ToLower(name) {
		case "host", "connection", "upgrade", "te", "trailer", "accept-encoding", "mcp-session-id":
			return setting.ReservedHeader(name)
		}
	}
	return nil
}
