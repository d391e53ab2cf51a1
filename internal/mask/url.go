package mask

import (
	"regexp"
	"strings"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// Each of these patterns captures a secret in its one group.
var (
	// secretShapes are tokens with a well-known prefix, and the paths of well-known services.
	// Most name no host, since a proxy or a compatible service has the same path.
	secretShapes = []func() *regexp.Regexp{
		lazyregexp.New(`\b((?:gh[pousr]_|github_pat_|gl(?:pat|ptt|dt|rt)-|glsa_|xox[abeprs]-|xapp-|[sr]k_(?:live|test)_|` +
			`sk-(?:ant|proj)-|whsec_|dop_v1_|shpat_|AIza|ya29\.|pypi-Ag|hvs\.)[\w-]{10,}|(?:sk-|hf_|npm_)[A-Za-z0-9]{20,}|` +
			`A[KS]IA[A-Z0-9]{16}\b|SG\.[\w-]{16,}\.[\w-]+|eyJ[\w-]{8,}\.[\w-]+\.[\w-]*)`),
		lazyregexp.New(`\b(trg_[A-Z2-7]{26})`),                                                    // a schedule's own secret URL
		lazyregexp.New(`/(?:services|workflows|triggers)/[TE][A-Z0-9]+/(?:[A-Z0-9]+/){1,2}(\w+)`), // Slack
		lazyregexp.New(`/api/(?:v\d+/)?webhooks/\d+/([\w-]+)`),                                    // Discord
		lazyregexp.New(`/bot\d+:([\w-]+)`),                                                        // Telegram
		lazyregexp.New(`/IncomingWebhook/([\w/-]+)`),                                              // Teams
		lazyregexp.New(`^jdbc:oracle:\w+:[\w$#]+/([^@]+)@`),                                       // Oracle
		lazyregexp.New(`/hooks/catch/\d+/(\w+)`),                                                  // Zapier
		lazyregexp.New(`/with/key/([\w-]+)`),                                                      // IFTTT
		lazyregexp.New(`/private-([0-9a-f]{16,})`),                                                // Google Calendar
		lazyregexp.New(`(?:hc-ping\.com|\.infura\.io/v3|\.alchemy\.com/v2)/([\w-]+)`),
	}
	// likelyShapes hold a secret only if it looks generated.
	likelyShapes = []func() *regexp.Regexp{
		lazyregexp.New(`(?i)/(?:key|hooks|webhook|push|ping|heartbeat|v1/triggers)/([\w-]+)`),
		lazyregexp.New(`[#?]([a-z0-9]*[A-Z][A-Za-z0-9]{15,}[\w-]*)$`), // a key that is the whole fragment or query
	}
	// userinfo is in a URL, or starts a connection string of Go's MySQL driver.
	userinfo = lazyregexp.New(`://([^/?#]*)@|^([\w.-]+:.*)@(?:tcp|unix)\b`)
)

var (
	// parameterName is a name with its equals sign.
	parameterName = lazyregexp.New(`[\w.\[\]-]+=`)
	// routeWords are a part of a path such as "refresh" or "sign-in".
	routeWords = lazyregexp.New(`^[a-z]{1,10}([._-][a-z]{1,10})*$`)
	// routeName is a secret's name that also begins many routes, as in /auth/oauth2 and /pin/12345678.
	routeName = lazyregexp.New(`^(?i:auth|authorization|credentials?|signature|pin|pass|pat|otp|jwt)$`)
	// keyName is a secret's name, as [snakeCase] gives it, that begins no route.
	keyName = lazyregexp.New(`^((api|access|auth|app|client|secret)_?(key|token|secret)|psk)$`)
	// pathSegment captures a part of a path, without the query or a wildcard after it.
	pathSegment = lazyregexp.New(`/([^/?#;&*]*)`)
	// proseWord is as much of a message as can be one URL.
	proseWord = lazyregexp.New("[^\\s\"'<>`\\\\]{5,}")
	// authScheme is the word before the credentials in a header, such as "Bearer ".
	authScheme = lazyregexp.New(`^(?i:bearer|basic|token|bot|digest|negotiate|ssws|oauth|[a-z-]*key|aws4-[\w-]+)(\s+|$)`)
	cookie     = lazyregexp.New(`([^\s;,=]+)=([^;,]*)`)
	// cookieAttribute is a part of Set-Cookie that is no cookie.
	cookieAttribute = lazyregexp.New(`^(?i:path|domain|expires|max-age|samesite)$`)
)

// inURL finds the secrets in a URL or a connection string, and in any URL that is escaped inside it.
func inURL(address string) []span { return inEscapedURL(address, escapeDepth) }

func inEscapedURL(address string, depth int) []span {
	found := append(inParameters(address), inPath(address)...)
	for _, shape := range secretShapes {
		found = append(found, captures(shape(), address)...)
	}
	for _, shape := range likelyShapes {
		for _, at := range captures(shape(), address) {
			if looksGenerated(at.of(address)) {
				found = append(found, at)
			}
		}
	}
	for _, at := range captures(userinfo(), address) {
		found = append(found, shift(inUserinfo(at.of(address)), at.start)...)
	}
	if depth == 0 {
		return found
	}
	return append(found, percentEscapes.findUnder(address, func(plain string) []span { return inEscapedURL(plain, depth-1) })...)
}

// inPath finds the parts of a URL's path that follow a secret's name, as in /api_key/X.
func inPath(address string) (found []span) {
	isURL := strings.Contains(address, "://")
	segments := captures(pathSegment(), address)
	for i := 1; i < len(segments); i++ {
		name, value := segments[i-1], segments[i]
		isHost := strings.HasSuffix(address[:name.start], "//")
		adjacent := name.end+len("/") == value.start
		if !isHost && adjacent && followsItsName(name.of(address), value.of(address), isURL) {
			found = append(found, value)
		}
	}
	return found
}

// followsItsName tells a secret in a path from the rest of a route, as in /token/refresh, or of a file's name.
func followsItsName(name, value string, isURL bool) bool {
	switch {
	case !IsSecretName(name):
		return false
	case !isURL || routeName().MatchString(name):
		return looksGenerated(value)
	case keyName().MatchString(snakeCase(name)):
		return true
	}
	return !routeWords().MatchString(value) && !ordinaryValue().MatchString(value)
}

// inParameters finds the values of the name=value pairs that are secret.
func inParameters(text string) (found []span) {
	judged := 0 // all before this is part of a value that has been judged
	for _, match := range parameterName().FindAllStringIndex(text, -1) {
		name := text[match[0] : match[1]-len("=")]
		start := match[1]
		if start <= judged || !mayHoldSecret(name) {
			continue
		}
		judged = valueEnd(text, match[0], start)
		if holdsSecret(name, text[start:judged]) {
			found = append(found, span{start, judged})
		}
	}
	return found
}

// valueEnd returns where a pair's value ends. A semicolon ends it in a connection string, but not in a query.
func valueEnd(text string, nameStart, valueStart int) int {
	stops := "&;"
	if nameStart > 0 && strings.ContainsAny(text[nameStart-1:nameStart], "?&#") {
		stops = "&#"
	}
	length := strings.IndexAny(text[valueStart:], stops)
	if length < 0 {
		return len(text)
	}
	return valueStart + length
}

// inUserinfo finds the password of "user:password", and the user if that is a key, as many services have it.
func inUserinfo(text string) (found []span) {
	user, password, hasPassword := strings.Cut(text, ":")
	isAddress := strings.Contains(user, "@")
	emptyPassword := hasPassword && password == ""
	if looksGenerated(user) && !isAddress || emptyPassword {
		found = append(found, span{0, len(user)})
	}
	if hasPassword {
		found = append(found, span{len(user) + len(":"), len(text)})
	}
	return found
}

// inHeader finds the secrets in a header's value: not the scheme of "Bearer x", nor a cookie's name and attributes.
func inHeader(name, value string) (found []span) {
	if !IsSecretHeader(name) {
		return inProse(value)
	}
	if !strings.Contains(strings.ToLower(name), "cookie") || !strings.Contains(value, "=") {
		return []span{{len(authScheme().FindString(value)), len(value)}}
	}
	for _, match := range cookie().FindAllStringSubmatchIndex(value, -1) {
		if !cookieAttribute().MatchString(value[match[2]:match[3]]) {
			found = append(found, span{match[4], match[5]})
		}
	}
	return found
}

// inProse finds the secrets in the URLs of a message.
func inProse(text string) (found []span) {
	for _, match := range proseWord().FindAllStringIndex(text, -1) {
		word := strings.TrimRight(text[match[0]:match[1]], ".,:;)"+ellipsis)
		found = append(found, shift(inURL(word), match[0])...)
	}
	return found
}

// captures returns what the groups of a pattern capture, in all of its matches.
func captures(pattern *regexp.Regexp, text string) (found []span) {
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		for i := 2; i < len(match); i += 2 {
			if match[i] >= 0 {
				found = append(found, span{match[i], match[i+1]})
			}
		}
	}
	return found
}

// shift moves spans from a part of a text to the whole, in which that part starts at offset.
func shift(spans []span, offset int) []span {
	for i := range spans {
		spans[i].start += offset
		spans[i].end += offset
	}
	return spans
}
