package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/scheduler/scheduler/internal/strict"
	"github.com/scheduler/scheduler/schedule"
)

// span is a duration of at least a millisecond; zero means that it was left out.
type span time.Duration

func (s *span) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	if err := (*schedule.Duration)(s).UnmarshalJSON(data); err != nil {
		return err
	}
	if s.duration() < time.Millisecond {
		return errors.New("must be at least 1ms; leave it out for the default")
	}
	return nil
}

func (s span) duration() time.Duration { return time.Duration(s) }
func (s span) String() string          { return schedule.Duration(s).String() }

// count is a whole number from 1, and tally one from 0. Each may be in quotes,
// as it is when it comes from a variable.
type (
	count int
	tally int
)

func (c *count) UnmarshalJSON(data []byte) error { return readWhole(data, 1, (*int)(c)) }
func (t *tally) UnmarshalJSON(data []byte) error { return readWhole(data, 0, (*int)(t)) }

func readWhole(data []byte, least int, into *int) error {
	const most = 1_000_000_000
	n, err := strconv.Atoi(strings.Trim(string(data), `"`))
	if err != nil || n < least || n > most {
		return fmt.Errorf("want a whole number from %d to %d", least, most)
	}
	*into = n
	return nil
}

// size is a number of bytes; zero means that it was left out.
type size int64

var sizeText = regexp.MustCompile(`^(\d+(?:\.\d+)?) *(?:b|([kmg])(?:i?b|i)?)?$`)

func (s *size) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	match := sizeText.FindStringSubmatch(strings.ToLower(strings.Trim(string(data), `" `)))
	if match == nil {
		return errors.New(`not a size; write one like "32KB" or "256MB"`)
	}
	n, _ := strconv.ParseFloat(match[1], 64) // too many digits give infinity
	n *= map[string]float64{"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}[match[2]]
	if n < 1 || n > 1<<40 {
		return errors.New("want a size from 1B to 1024GB")
	}
	*s = size(n)
	return nil
}

func (s size) String() string {
	unit := 0
	for ; s >= 1024 && s%1024 == 0 && unit < 3; unit++ {
		s /= 1024
	}
	return strconv.FormatInt(int64(s), 10) + []string{"B", "KB", "MB", "GB"}[unit]
}

// oneOf reads a word of a fixed set, in any letter case.
func oneOf(field, given string, words ...string) (string, error) {
	if word := strings.ToLower(given); slices.Contains(words, word) {
		return word, nil
	}
	return "", invalid(field, given, "%s", advise(given, words))
}

func advise(given string, known []string) string {
	if near := strict.Nearest(given, known); near != "" {
		return fmt.Sprintf("unknown; did you mean %q?", near)
	}
	return "unknown; write one of: " + strings.Join(known, ", ")
}

// nameText leaves the length to its caller: a count here would take megabytes
// and milliseconds to compile, at the start of every sandbox worker.
var nameText = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.-]*$`)

// checkName is for the keys of a section. They become arguments and file names.
func checkName(section, name string) error {
	if !nameText.MatchString(name) || utf8.RuneCountInString(name) > 64 {
		return invalid(section+"."+name, "", `not a usable name; use up to 64 letters, digits, "_", "-" and ".", starting with a letter or digit`)
	}
	return nil
}

var plainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

// checkPlainName is for keys that become part of a tool's name or a token file's.
func checkPlainName(section, name string) error {
	if !plainName.MatchString(name) {
		return invalid(section+"."+name, "", `not a usable name; use up to 64 of a-z, A-Z, 0-9, "_" and "-", starting with a letter or digit`)
	}
	return nil
}
