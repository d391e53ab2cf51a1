package setting

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// MinSecret is the length below which masking a value would garble ordinary text.
const MinSecret = 6

var (
	secretName   = lazyregexp.New(`(?i)token|secret|passw|credential|(^|_)(\w*key|auth|authorization|pass|pat|dsn)($|_)`)
	publicHeader = lazyregexp.New(`(?i)(^|\.)(accept|accept-language|content-type|user-agent|[\w-]*-version)$`)
)

// SuggestsSecret reports whether a name, such as API_KEY, suggests that its value is a secret.
func SuggestsSecret(name string) bool { return secretName().MatchString(name) }

// IsPublicHeader reports whether a header, such as Accept, never carries a
// secret. It takes the header's name, or a field that ends in it.
func IsPublicHeader(name string) bool { return publicHeader().MatchString(name) }

// EnvSecrets returns the values of the variables whose names suggest a secret,
// and the password of each value that is a URL.
func EnvSecrets(env map[string]string) []string {
	var secrets []string
	for name, value := range env {
		secrets = append(secrets, URLPassword(value))
		if SuggestsSecret(name) {
			secrets = append(secrets, value)
		}
	}
	return Maskable(secrets)
}

// HeaderSecrets returns the value of each header that is not public, and the
// credentials inside it, which a reply may quote alone.
func HeaderSecrets(headers map[string]string) []string {
	var secrets []string
	for name, value := range headers {
		if !IsPublicHeader(name) {
			secrets = append(secrets, value)
			secrets = append(secrets, credentialsIn(value)...)
		}
	}
	return secrets
}

// credentialsIn returns the token of a value such as "Bearer TOKEN". For the
// scheme Basic it adds what the token encodes.
func credentialsIn(value string) []string {
	words := strings.Fields(value)
	if len(words) != 2 {
		return nil
	}
	scheme, token := words[0], words[1]
	pair, err := base64.StdEncoding.DecodeString(token)
	if err != nil || !strings.EqualFold(scheme, "basic") {
		return []string{token}
	}
	user, key, _ := strings.Cut(string(pair), ":")
	if len(key) < MinSecret {
		key = user // many services take the key as the user's name
	}
	return []string{token, string(pair), key}
}

// URLPassword returns the password in text, or "" unless that is a URL with one.
func URLPassword(text string) string {
	u, err := url.Parse(text)
	if err != nil {
		return ""
	}
	password, _ := u.User.Password()
	return password
}

// Maskable returns the secrets that are long enough to mask: trimmed, sorted and each once.
func Maskable(secrets []string) []string {
	var kept []string
	for _, secret := range secrets {
		secret = strings.TrimSpace(secret)
		if len(secret) >= MinSecret {
			kept = append(kept, secret)
		}
	}
	slices.Sort(kept)
	return slices.Compact(kept)
}

// Origin returns the scheme and host of a URL. Any other part may be a secret.
func Origin(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

// NamesOnly returns a copy of some headers or variables with every value empty.
func NamesOnly(entries map[string]string) map[string]string {
	names := make(map[string]string, len(entries))
	for name := range entries {
		names[name] = ""
	}
	return names
}

// Strip returns a copy of words with each of the secrets cut out.
func Strip(words, secrets []string) []string {
	// One secret may contain another, so the longer must go first.
	longestFirst := slices.SortedStableFunc(slices.Values(secrets), func(a, b string) int { return len(b) - len(a) })
	var stripped []string
	for _, word := range words {
		for _, secret := range longestFirst {
			word = strings.ReplaceAll(word, secret, "")
		}
		stripped = append(stripped, word)
	}
	return stripped
}
