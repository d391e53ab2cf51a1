package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Sizes are in bytes.
const (
	maxTyped     = 256
	maxDirectory = 4096
	maxPrompt    = 256 << 10
	maxTimes     = 1_000_000_000

	minInterval = time.Second

	actionPrompt = "prompt"
)

var errShortInterval = errors.New(`too short; the least is "1s"`)

// Validate checks all that depends on neither the present time nor the
// config. It returns the first fault as a [*FieldError].
func (s Spec) Validate() error {
	return cmp.Or(
		validateName(s.Name),
		validateSession(s.SessionID),
		validateLine("target", s.Target, maxTyped),
		validateLine("agent", s.Agent, maxTyped),
		validateDirectory(s.Directory),
		s.Labels.validate(),
		s.validateWhen(),
		s.validateCheck(),
		s.Ends.validate(),
		validateInterval("maxLate", s.MaxLate),
		validateCooldown(s.Cooldown),
		s.Context.validate(),
		s.Action.validate(),
	)
}

func validateName(name string) error {
	if strings.HasPrefix(name, "sch_") {
		return invalid("name", name, `would be taken for an id; choose one that does not start with "sch_"`)
	}
	return validateTyped("name", name)
}

func validateSession(id string) error {
	switch {
	case strings.HasPrefix(id, "-"):
		return invalid("sessionID", id, `would be taken for an option by a command; remove the leading "-"`)
	case id == "." || id == "..":
		return invalid("sessionID", id, `cannot stand in a URL's path; choose another, like "ops"`)
	}
	return validateTyped("sessionID", id)
}

func validateDirectory(directory string) error {
	if directory != "" && !path.IsAbs(directory) {
		return invalid("directory", directory, `not an absolute path; write it in full, starting with "/"`)
	}
	return validateLine("directory", directory, maxDirectory)
}

// validateTyped checks text that people will have to type again.
func validateTyped(field, text string) error {
	if text != strings.TrimSpace(text) {
		return invalid(field, text, "starts or ends with white space; remove it")
	}
	return validateLine(field, text, maxTyped)
}

// validateLine is validateText for one line: it also refuses characters that would break or reorder it.
func validateLine(field, text string, limit int) error {
	if err := validateText(field, text, limit); err != nil {
		return err
	}
	for _, r := range text {
		isPrintableASCII := ' ' <= r && r <= '~'
		if !isPrintableASCII && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			return invalid(field, text, "holds the control character %U; remove it", r)
		}
	}
	return nil
}

// validateText refuses text that is over the limit, in bytes, or that Postgres could not store.
func validateText(field, text string, limit int) error {
	switch {
	case len(text) > limit:
		size := fmt.Sprintf("%d bytes", limit)
		if limit%1024 == 0 {
			size = fmt.Sprintf("%d KB (%s)", limit/1024, size)
		}
		return tooLarge(field, text, "%d bytes, over the limit of %s; shorten it", len(text), size)
	case !utf8.ValidString(text):
		return invalid(field, text, "not valid UTF-8; encode it as UTF-8")
	case strings.Contains(text, "\x00"):
		return invalid(field, text, "holds a NUL character at byte %d; remove it", strings.IndexByte(text, 0))
	}
	return nil
}

// validateInterval refuses a duration below a second, except zero, which means not set.
func validateInterval(field string, d Duration) error {
	if 0 < d && time.Duration(d) < minInterval {
		return invalid(field, d.String(), "%v", errShortInterval)
	}
	return validateDuration(field, d)
}

func validateCooldown(d Duration) error {
	if time.Duration(d) > MaxHold {
		return invalid("cooldown", d.String(), "over the limit of %s; write a shorter one, or check less often", Duration(MaxHold))
	}
	return validateInterval("cooldown", d)
}

func validateDuration(field string, d Duration) error {
	switch {
	case d < 0:
		return invalid(field, d.String(), "%v", errNegative)
	case time.Duration(d) > maxDuration:
		return invalid(field, d.String(), "%v", errLongDuration)
	}
	return nil
}

func validateTime(field, text string) error {
	if text == "" {
		return nil
	}
	if _, err := parseWrittenTime(text); err != nil {
		return invalid(field, text, "%v", err)
	}
	return nil
}

// kinds names those of in, at, every and cron that are set.
func (w When) kinds() []string {
	var kinds []string
	names := []string{"in", "at", "every", "cron"}
	for i, set := range []bool{w.In != 0, w.At != "", w.Every != 0, w.Cron != ""} {
		if set {
			kinds = append(kinds, names[i])
		}
	}
	return kinds
}

func (w When) isOneShot() bool { return w.In != 0 || w.At != "" }

func (w When) validate() error {
	kinds := w.kinds()
	immediate := w.Immediate != nil && *w.Immediate
	switch {
	case len(kinds) == 0:
		return invalid("when", "", `needs one of in, at, every and cron, like {"every": "5m"}`)
	case len(kinds) > 1:
		return invalid("when", "", "has %s; keep exactly one of them", strings.Join(kinds, " and "))
	case immediate && w.isOneShot():
		return invalid("when.immediate", "true", "when.%s has one slot only; remove immediate, or use every or cron", kinds[0])
	}
	return cmp.Or(
		validateInterval("when.in", w.In),
		validateTime("when.at", w.At),
		validateInterval("when.every", w.Every),
		validateDuration("when.jitter", w.Jitter),
		w.validateCronAndZone(),
	)
}

func (w When) validateCronAndZone() error {
	var tz string
	if w.TZ != "" {
		zone, err := LoadZone(w.TZ)
		if err != nil {
			return invalid("when.tz", w.TZ, "%v", err)
		}
		tz = zone.String()
	}
	if w.Cron == "" {
		return nil
	}
	expr, err := loadCron(w.Cron)
	if err != nil {
		return invalid("when.cron", w.Cron, "%v", err)
	}
	if tz != "" && expr.zone != "" && tz != expr.zone {
		return invalid("when.tz", w.TZ, "when.cron names another zone, %s; keep one of them", expr.zone)
	}
	return nil
}

func (e *Ends) validate() error {
	if e == nil {
		return nil
	}
	if e.Times < 0 || e.Times > maxTimes {
		return badTimes(e.Times)
	}
	return cmp.Or(validateInterval("ends.after", e.After), validateTime("ends.at", e.At))
}

func badTimes(times int) error {
	return invalid("ends.times", strconv.Itoa(times), "want a number of wakes from 1 to %d; leave it out for no limit", maxTimes)
}

func (a Action) validate() error {
	switch {
	case a.Type != "" && a.Type != actionPrompt:
		return invalid("action.type", a.Type, "unknown type; write %q or leave it out", actionPrompt)
	case strings.TrimSpace(a.Prompt) == "":
		return invalid("prompt", "", "missing or blank; write what the session should be told")
	}
	return validateText("prompt", a.Prompt, maxPrompt)
}
