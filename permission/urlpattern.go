package permission

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
)

// parsedPatterns spares each request the parsing of its rules and grants.
var parsedPatterns, _ = lru.New[string, location](1024) // only a size below 1 is an error

func parseURLPattern(raw string) (location, error) {
	if l, ok := parsedPatterns.Get(raw); ok {
		return l, nil
	}
	l, err := readURLPattern(raw)
	if err == nil && len(raw) <= 1024 {
		parsedPatterns.Add(raw, l)
	}
	return l, err
}

// readURLPattern reads "scheme://host:port/path?query" with wildcards in any
// part. Without a scheme, the parts that are left out match anything.
func readURLPattern(raw string) (l location, err error) {
	l = location{scheme: "*", port: "*", path: "/*", query: "*"}
	if matchesAll(raw) {
		l.host = "*"
		return l, nil
	}
	raw, _, _ = strings.Cut(strings.ReplaceAll(raw, `\`, "/"), "#")
	scheme, rest, hasScheme := strings.Cut(raw, "://")
	if hasScheme = hasScheme && !strings.Contains(scheme, "/"); hasScheme {
		l.scheme = strings.ToLower(scheme)
		if !wildcard(l.scheme, "http", false) && !wildcard(l.scheme, "https", false) {
			return l, errors.New("it must start with http:// or https://")
		}
	} else {
		if network, err := netip.ParsePrefix(raw); err == nil {
			l.network = network.Masked()
			return l, nil
		}
		if addr, err := netip.ParseAddr(raw); err == nil {
			l.host = addr.Unmap().String()
			return l, nil
		}
		rest = raw
	}
	rest, query, hasQuery := cutQuery(rest)
	authority, path, hasPath := strings.Cut(rest, "/")
	host, port, err := splitAuthority(authority)
	if err != nil {
		return l, err
	}
	if l.host, err = hostPattern(host); err != nil {
		return l, err
	}
	switch {
	case hasWildcard(port) && only(port, "0123456789*?"):
		l.port = port
	case port != "" || !strings.HasSuffix(host, "*"):
		if l.port, err = normalPort(port, l.scheme); err != nil {
			return l, err
		}
	}
	if hasPath || hasQuery || hasScheme && !strings.HasSuffix(authority, "*") {
		l.path = removeDots(normalEscapes("/" + path))
	}
	if hasQuery || !strings.HasSuffix(l.path, "*") {
		l.query = escapeQuery(query)
	}
	return l, nil
}

// cutQuery splits a pattern at the "?" that starts its query. One that ends a
// word, as in "/v?/" or "/page?.html", is a wildcard.
func cutQuery(s string) (before, query string, found bool) {
	for i := 0; i+1 < len(s); i++ {
		if s[i] == '?' && strings.IndexByte("/.?-:", s[i+1]) < 0 {
			return s[:i], s[i+1:], true
		}
	}
	return s, "", false
}

func hostPattern(host string) (string, error) {
	if !hasWildcard(host) {
		return normalHost(host)
	}
	labels := strings.Split(strings.TrimSuffix(strings.ToLower(host), "."), ".")
	for i, label := range labels {
		if !hasWildcard(label) && !only(label, hostBytes) {
			if ascii, err := domains.ToASCII(label); err == nil {
				labels[i] = ascii
			}
		}
		if labels[i] == "" || !only(labels[i], hostBytes+"*?") {
			return "", fmt.Errorf("its host %q is not a pattern for names or IPv4 addresses", clip(host))
		}
	}
	return strings.Join(labels, "."), nil
}

// validURLPattern also refuses "https://example.com*", which is written to mean
// every page of one site but would match example.com.evil.test.
func validURLPattern(raw string) error {
	l, err := parseURLPattern(raw)
	if err != nil {
		return err
	}
	name := strings.TrimRight(l.host, "*")
	if name != l.host && strings.Contains(name, ".") && !strings.HasSuffix(name, ".") && !numeric(l.host) {
		return fmt.Errorf(`the "*" would match other hosts, such as %s.example.net; end the host with "/*"`, name)
	}
	return nil
}

// numeric reports whether a host pattern is one for IPv4 addresses, as "10.0.*" is.
func numeric(host string) bool {
	return host != "" && '0' <= host[0] && host[0] <= '9' && only(host, "0123456789.*?")
}

// contains reports whether the pattern p matches l, which is a pattern too if scope is set.
//
// Servers differ in how they read a path, so there are two readings. To permit,
// p must match both. A wary p, which is one that forbids, needs only one, and a
// query that it does not mention is no way around it.
func (p location) contains(l location, scope, wary bool) bool {
	if !wildcard(p.scheme, l.scheme, scope) || !wildcard(p.port, l.port, scope) || !p.containsHost(l, scope) {
		return false
	}
	if p.query != "*" && (!wary || p.query != "") && !wildcard(unescape(p.query), unescape(l.query), scope) {
		return false
	}
	if strict := wildcard(p.path, l.path, scope); strict == wary {
		return strict
	}
	return wildcard(lenientPath(p.path), lenientPath(l.path), scope)
}

func (p location) containsHost(l location, scope bool) bool {
	switch {
	case p.host == "*":
		return true
	case l.network.IsValid():
		return p.network.Contains(l.network.Addr()) && p.network.Bits() <= l.network.Bits()
	case p.network.IsValid():
		addr, err := netip.ParseAddr(l.host)
		return err == nil && p.network.Contains(addr)
	case numeric(p.host) && !numeric(l.host):
		return false // "10.0.*" is not meant for 10.0.example.net
	}
	return wildcard(p.host, l.host, scope)
}
