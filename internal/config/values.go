package config

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/scheduler/scheduler/internal/config/setting"
	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// positiveInt and nonNegativeInt are whole numbers. Each may be in quotes, as it
// is when it comes from a variable.
type (
	positiveInt    int
	nonNegativeInt int
)

func (n *positiveInt) UnmarshalJSON(data []byte) error    { return unmarshalInt(data, 1, (*int)(n)) }
func (n *nonNegativeInt) UnmarshalJSON(data []byte) error { return unmarshalInt(data, 0, (*int)(n)) }

func unmarshalInt(data []byte, least int, into *int) error {
	const most = 1_000_000_000
	n, err := strconv.Atoi(strings.Trim(string(data), `"`))
	if err != nil || n < least || n > most {
		return fmt.Errorf("want a whole number from %d to %d", least, most)
	}
	*into = n
	return nil
}

// byteSize is a number of bytes. Zero means that the file left it out.
type byteSize int64

var (
	// sizePattern captures the number and the first letter of the unit. KB, KiB, Ki and K all mean 1,024.
	sizePattern  = lazyregexp.New(`^(\d+(?:\.\d+)?) *(?:b|([kmg])(?:i?b|i)?)?$`)
	bytesPerUnit = map[string]float64{"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}
)

func (s *byteSize) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	text := strings.ToLower(strings.Trim(string(data), `" `))
	match := sizePattern().FindStringSubmatch(text)
	if match == nil {
		return errors.New(`not a size; write one like "32KB" or "256MB"`)
	}
	n, _ := strconv.ParseFloat(match[1], 64) // too many digits give infinity, which is refused below
	n *= bytesPerUnit[match[2]]
	if n < 1 || n > 1<<40 {
		return errors.New("want a size from 1B to 1024GB")
	}
	*s = byteSize(n)
	return nil
}

// String uses the largest unit that gives a whole number.
func (s byteSize) String() string {
	units := []string{"B", "KB", "MB", "GB"}
	for len(units) > 1 && s >= 1024 && s%1024 == 0 {
		s /= 1024
		units = units[1:]
	}
	return strconv.FormatInt(int64(s), 10) + units[0]
}

const maxNameLength = 64

var (
	// namePattern does not bound the length. With these large classes, a bound would take
	// megabytes and milliseconds to compile, at the start of every sandbox worker.
	namePattern      = lazyregexp.New(`^[\pL\pN_][\pL\pM\pN_.-]*$`)
	asciiNamePattern = lazyregexp.New(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)
)

// checkName checks a key of a section, which must be fit for a command's argument and a file's name.
func checkName(section, name string) error {
	if !namePattern().MatchString(name) || utf8.RuneCountInString(name) > maxNameLength {
		return setting.Invalid(section+"."+name, "", `not a usable name; use up to %d letters, digits, "_", "-" and ".", starting with a letter or digit`, maxNameLength)
	}
	return nil
}

// checkASCIIName is stricter, for a key that becomes part of the name of a tool or of a token's file.
func checkASCIIName(section, name string) error {
	if !asciiNamePattern().MatchString(name) || len(name) > maxNameLength {
		return setting.Invalid(section+"."+name, "", `not a usable name; use up to %d of a-z, A-Z, 0-9, "_" and "-", starting with a letter or digit`, maxNameLength)
	}
	return nil
}
