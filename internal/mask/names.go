package mask

import (
	"strings"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// These patterns see a name as [snakeCase] gives it.
var (
	// secretName matches by a name's end, since token_type and password_file hold no secret.
	secretName = lazyregexp.New(`(token|secret|password|passwd|passphrase|passcode|credentials?|signature|authorization|` +
		`(api|app|access|account|auth|client|license|master|pass|private|secret|shared|subscription)_?key(_?id|_base)?|` +
		`(^|_)(auth|bearer|sig|hmac|jwt|(db|ssh|key|[a-z]*store|require)?pass|pwd|pswd|pw|pat|t?otp|dsn|psk|pin(_?code)?|creds))(_value|_?\d+)?$`)
	// ambiguousName is a secret for some services and an ordinary word for others, so the value decides.
	ambiguousName = lazyregexp.New(`(^|_)key$|^((auth|authorization|access|invite)_?)?code$|^(app_?id|session|sid|ticket)$|sess(ion)?_?id$`)
	// harmlessName looks like one of those and is not, as are page_token, sort_key and --no-password.
	harmlessName = lazyregexp.New(`(page|next|cursor|continuation|sync)_?token$|^(no|with|ask|skip|use|show)_|` +
		`(^|_)(sort|order|group|partition|primary|foreign|cache|public|project|issue|idempotency)_key$`)
	// secretHeader is wider than secretName, since little is lost with a header's value.
	secretHeader = lazyregexp.New(`authorization|authentication|cookie|token|secret|passw|credential|signature|session|(^|_)(key|auth|jwt)($|_)`)
)

var (
	wordBoundary = lazyregexp.New(`([a-z0-9])([A-Z])`)
	// ordinaryValue is a short text or number, an issue's key, a file or a path.
	ordinaryValue = lazyregexp.New(`^(.{0,5}|\d{1,7}|[A-Z]+-\d+|[\w./~-]+\.[a-z]{2,4}|[a-z0-9._~-]*(/[a-z0-9._-]+)+)$`)
	switchValue   = lazyregexp.New(`^(?i:true|false|yes|no|on|off|none|null|0|1)$`)
	// placeholder captures a reference to a variable, as shells, CI services and templates write one.
	// A bare $name must be in capitals or name a secret, since OData has parameters such as $filter.
	placeholder = lazyregexp.New(`(\$?\{\{[\w .|-]+\}\}|\$\{[\w./]+(?::[^-}][^}]*)?\}|\$\{\w+|\{(?:env|file):[^}]+\})|` +
		`(?:^|[\s=:/])(\$\([^)]+\)|\$env:\w+|\$[A-Z_][A-Z0-9_]+\b|\$(?i:[a-z_]*(?:token|key|secret|password))\b|` +
		`%(?:[G-Z_]\w|\w[G-Z_]|\w\w[A-Z_]{2})\w*%(?:$|\B)|<(?i:[a-z_ -]*(?:token|key|secret|password)[a-z_ -]*)>)`)
)

// snakeCase spells apiKey, API-KEY and api[key] alike.
func snakeCase(name string) string {
	name = strings.ToLower(wordBoundary().ReplaceAllString(name, "${1}_$2"))
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !isAlphanumeric(r) }), "_")
}

// IsSecretName reports whether a parameter, an option or a variable holds a secret, whatever its value.
func IsSecretName(name string) bool {
	name = snakeCase(name)
	return secretName().MatchString(name) && !harmlessName().MatchString(name)
}

// IsSecretHeader is [IsSecretName] for a header.
func IsSecretHeader(name string) bool {
	name = snakeCase(name)
	looksSecret := secretHeader().MatchString(name) || secretName().MatchString(name)
	return looksSecret && !harmlessName().MatchString(name)
}

// mayHoldSecret is [IsSecretName], and is also true of a name such as "key".
func mayHoldSecret(name string) bool {
	name = snakeCase(name)
	looksSecret := secretName().MatchString(name) || ambiguousName().MatchString(name)
	return looksSecret && !harmlessName().MatchString(name)
}

// holdsSecret judges a value by its name, and by itself where the name leaves a doubt.
func holdsSecret(name, value string) bool {
	return IsSecretName(name) || mayHoldSecret(name) && !ordinaryValue().MatchString(value)
}

// Placeholder returns the first reference to a variable in text, such as ${TOKEN}, or "" if there is none.
func Placeholder(text string) string {
	match := placeholder().FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	return match[1] + match[2]
}

// isStandIn reports whether what stands in a secret's place is none: it is empty, masked, a switch or a reference.
func isStandIn(value string) bool {
	isSubstitution := value == "$" || strings.HasPrefix(value, "$(")
	return strings.Trim(value, "*") == "" || isSubstitution || switchValue().MatchString(value) || Placeholder(value) == value
}

// looksGenerated reports whether a value is long, and mixes letters and digits.
func looksGenerated(value string) bool {
	const minGenerated = 12
	hasLetter := strings.ToLower(value) != strings.ToUpper(value)
	return len(value) >= minGenerated && hasLetter && strings.ContainsAny(value, "0123456789")
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}
