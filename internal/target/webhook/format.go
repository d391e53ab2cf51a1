package webhook

import (
	"encoding/json"
	"mime"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/target/alertmanager"
	"github.com/scheduler/scheduler/internal/term"
	"github.com/scheduler/scheduler/internal/version"
	"github.com/scheduler/scheduler/schedule"
)

// The formats of a request's body.
const (
	formatJSON    = "json"
	formatSlack   = "slack"
	formatDiscord = "discord"
	formatNtfy    = "ntfy"

	formatAlertmanager = "alertmanager"
)

const (
	cutMark               = "… [cut]" // ends a text that was too long
	discordSuppressEmbeds = 1 << 2    // the flag that turns off previews of links
)

// payload returns the body of a request. In a chat service's format, the wake's
// text can neither mention anyone nor disguise a link.
func payload(format string, w schedule.Wake) ([]byte, error) {
	switch format {
	case formatSlack:
		return json.Marshal(map[string]any{
			"text":         slackText.fit(title(w) + "\n" + w.Text),
			"mrkdwn":       false,
			"parse":        "none",
			"unfurl_links": false,
			"unfurl_media": false,
		})
	case formatDiscord:
		return json.Marshal(map[string]any{
			"content":          discordText.fit(breakLinksInCode(title(w) + "\n" + w.Text)),
			"allowed_mentions": map[string]any{"parse": []string{}},
			"flags":            discordSuppressEmbeds,
		})
	case formatNtfy:
		return []byte(ntfyText.fit(w.Text)), nil
	case formatAlertmanager:
		return json.Marshal(alertmanager.Of(w, time.Now()))
	}
	return json.Marshal(w)
}

// MaxText leaves room for the title and for escapes.
func (w *webhook) MaxText() int {
	rule := map[string]textRule{formatSlack: slackText, formatDiscord: discordText, formatNtfy: ntfyText}[w.format]
	return rule.limit * 9 / 10
}

// title says on one line where a wake is from.
func title(w schedule.Wake) string {
	origin := w.Metadata.Schedule
	switch {
	case w.Metadata.Alert != nil:
		return "scheduler alert"
	case origin == nil:
		return "scheduler"
	case origin.Name == "":
		return origin.ID
	}
	return term.Line(origin.Name)
}

// ntfyTitle returns the title as a header's value, encoded by RFC 2047 where it must be.
func ntfyTitle(w schedule.Wake) string {
	// ntfy would decode a name that only looks encoded, into any text at all.
	text := strings.ReplaceAll(title(w), "=?", "= ?")
	return mime.BEncoding.Encode("UTF-8", ntfyTitleText.fit(text))
}

// discordURL asks Discord to answer only once it has saved the message. It may
// otherwise report success for one that it then drops.
func discordURL(u url.URL) string {
	query := u.Query()
	query.Set("wait", "true")
	u.RawQuery = query.Encode()
	return u.String()
}

// discordUserAgent has the form that Discord asks of every client.
func discordUserAgent() string {
	return "DiscordBot (https://github.com/scheduler/scheduler, " + version.String() + ")"
}

var (
	// discordCode matches a block or a span of code, where Discord shows a backslash as it is.
	discordCode = lazyregexp.New("(?s)```.+?```|``.+?``|`[^`]+`")
	// linkTarget matches from the end of a link's label to the end of its URL's scheme.
	linkTarget = lazyregexp.New(`\]\([^)]*:`)
)

// breakLinksInCode puts a zero-width space into each labelled link in code. Other markup, or
// a cut, can keep Discord from reading the backticks as we do, and nothing there is escaped.
func breakLinksInCode(text string) string {
	breakLinks := func(link string) string { return strings.ReplaceAll(link, "](", "]\u200b(") }
	return discordCode().ReplaceAllStringFunc(text, func(code string) string {
		return linkTarget().ReplaceAllStringFunc(code, breakLinks)
	})
}

// textRule is how a service wants text escaped, and how much of it the service takes.
type textRule struct {
	limit    int
	length   func(string) int // in the units of limit
	escapes  map[rune]string
	verbatim func() *regexp.Regexp // matches the parts that get no escapes; it may be nil
}

var (
	// Slack may split a longer message. Its mentions and labelled links all start with "<".
	slackText = textRule{limit: 4000, length: byteLength, escapes: map[rune]string{'&': "&amp;", '<': "&lt;", '>': "&gt;"}}
	// Discord refuses a longer message. Its labelled links are those of Markdown.
	discordText = textRule{limit: 2000, length: utf16Length, verbatim: discordCode, escapes: map[rune]string{'\\': `\\`, '[': `\[`, ']': `\]`, '<': `\<`}}
	// ntfy turns a message into an attachment if it is longer, or is not UTF-8.
	ntfyText      = textRule{limit: 4095, length: byteLength}
	ntfyTitleText = textRule{limit: 200, length: byteLength}
)

func byteLength(s string) int  { return len(s) }
func utf16Length(s string) int { return len(utf16.Encode([]rune(s))) }

// fit returns text escaped, as valid UTF-8, and within the limit. It cuts neither
// a character nor an escape in two.
func (t textRule) fit(text string) string {
	var out strings.Builder
	roomBeforeMark := t.limit - t.length(cutMark)
	used := 0
	cutAt := 0           // the last offset in out after which the mark would still fit
	var verbatim [][]int // the start and end of each such part that is not yet passed
	if t.verbatim != nil {
		verbatim = t.verbatim().FindAllStringIndex(text, t.limit)
	}
	for at, r := range text {
		if len(verbatim) > 0 && at >= verbatim[0][1] {
			verbatim = verbatim[1:]
		}
		isVerbatim := len(verbatim) > 0 && at >= verbatim[0][0]
		piece, escaped := t.escapes[r]
		if !escaped || isVerbatim {
			piece = string(r)
		}
		used += t.length(piece)
		if used > t.limit {
			return out.String()[:cutAt] + cutMark
		}
		out.WriteString(piece)
		if used <= roomBeforeMark {
			cutAt = out.Len()
		}
	}
	return out.String()
}
