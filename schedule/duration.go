package schedule

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

const (
	day = 24 * time.Hour

	// maxDuration leaves room to add two durations without overflow.
	maxDuration     = 36500 * day
	maxDurationText = 100
)

var (
	errNotDuration  = errors.New(`not a duration; write one like "90s", "1h30m" or "5 minutes"`)
	errNegative     = errors.New("a duration cannot be negative; drop the minus sign")
	errLongDuration = errors.New("too long; the limit is 36500d (100 years)")

	bareNumber   = lazyregexp.New(`^(\d+(\.\d*)?|\.\d+)$`)
	durationTerm = lazyregexp.New(`^(\d+(?:\.\d*)?|\.\d+)\s*(\pL+)(?:,?\s+and\s+|,\s+|\s*)`)
)

// Duration is a length of time. JSON gives it as a string that
// [ParseDuration] reads or as a number of seconds, and gets it as [Duration.String].
type Duration time.Duration

// ParseDuration reads "90s", "1.5h", "1h30m", "2d", "500ms", "5 minutes",
// "1 hour and 2 mins" and the like, in any letter case. A bare number is
// seconds, a day is 24 hours and a week 7 days. The error gives the fault and
// its fix, and leaves it to the caller to name the field and the value.
func ParseDuration(text string) (time.Duration, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	switch {
	case text == "" || len(text) > maxDurationText:
		return 0, errNotDuration
	case text[0] == '-':
		return 0, errNegative
	}
	text = strings.TrimPrefix(text, "+")
	if bareNumber().MatchString(text) {
		text += "s"
	}
	// Add exact fractions. In floating point, 1.001s would come out a nanosecond short.
	sum := new(big.Rat)
	for {
		term := durationTerm().FindStringSubmatch(text)
		if term == nil {
			return 0, errNotDuration
		}
		unit, err := durationUnit(term[2])
		if err != nil {
			return 0, err
		}
		count, ok := new(big.Rat).SetString(term[1])
		if !ok {
			return 0, errNotDuration
		}
		sum.Add(sum, count.Mul(count, big.NewRat(int64(unit), 1)))
		text = text[len(term[0]):]
		if text == "" {
			break
		}
	}
	if sum.Cmp(big.NewRat(int64(maxDuration), 1)) > 0 {
		return 0, errLongDuration
	}
	return time.Duration(new(big.Int).Quo(sum.Num(), sum.Denom()).Int64()), nil
}

func durationUnit(name string) (time.Duration, error) {
	switch name {
	case "ms", "msec", "msecs", "milli", "millis", "millisecond", "milliseconds":
		return time.Millisecond, nil
	case "s", "sec", "secs", "second", "seconds":
		return time.Second, nil
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute, nil
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour, nil
	case "d", "day", "days":
		return day, nil
	case "w", "wk", "wks", "week", "weeks":
		return 7 * day, nil
	case "mo", "mos", "mon", "month", "months", "y", "yr", "yrs", "year", "years":
		return 0, errors.New(`months and years vary in length; write days, like "30d", or use a date or a cron expression`)
	}
	return 0, fmt.Errorf(`unknown unit %q; use ms, s, m, h, d or w, as in "1h30m"`, name)
}

// String returns the canonical spelling, such as "1h30m", "2d" or "1s500ms".
func (d Duration) String() string {
	if d == 0 {
		return "0s"
	}
	if d < 0 {
		return time.Duration(d).String()
	}
	var text []byte
	rest := time.Duration(d)
	for i, unit := range []time.Duration{day, time.Hour, time.Minute, time.Second} {
		if rest >= unit {
			text = append(strconv.AppendInt(text, int64(rest/unit), 10), "dhms"[i])
			rest %= unit
		}
	}
	if rest > 0 {
		text = append(strconv.AppendFloat(text, float64(rest)/float64(time.Millisecond), 'f', -1, 64), "ms"...)
	}
	return string(text)
}

// MarshalJSON implements [json.Marshaler].
func (d Duration) MarshalJSON() ([]byte, error) { return json.Marshal(d.String()) }

// UnmarshalJSON implements [json.Unmarshaler]. As is usual, null changes nothing.
func (d *Duration) UnmarshalJSON(data []byte) error {
	if simple, ok := simpleDuration(data); ok {
		*d = simple
		return nil
	}
	var value any
	if json.Unmarshal(data, &value) != nil {
		return errNotDuration
	}
	var text string
	switch value := value.(type) {
	case nil:
		return nil
	case string:
		text = value
	case float64:
		if value > maxDuration.Seconds() {
			return errLongDuration
		}
		text = strconv.FormatFloat(value, 'f', 9, 64)
	}
	read, err := ParseDuration(text)
	if err != nil {
		return err
	}
	*d = Duration(read)
	return nil
}

// simpleDuration is a fast path for JSON as it is stored, such as "5m" or "1h30m": terms of one to
// three digits and a unit. Every check decodes a few of these.
func simpleDuration(data []byte) (sum Duration, ok bool) {
	const digits = "0123456789"
	rest, opened := bytes.CutPrefix(data, []byte(`"`))
	rest, closed := bytes.CutSuffix(rest, []byte(`"`))
	if !opened || !closed || len(rest) == 0 || len(rest) > len("23h59m59s999ms") {
		return 0, false
	}
	for len(rest) > 0 {
		unitAt := len(rest) - len(bytes.TrimLeft(rest, digits))
		count, err := strconv.ParseUint(string(rest[:unitAt]), 10, 16)
		if err != nil || count > 999 {
			return 0, false
		}
		rest = rest[unitAt:]
		end := bytes.IndexAny(rest, digits)
		if end < 0 {
			end = len(rest)
		}
		unit, err := durationUnit(string(rest[:end]))
		if err != nil {
			return 0, false
		}
		sum += Duration(time.Duration(count) * unit) // as many terms of 999 weeks as fit are below maxDuration
		rest = rest[end:]
	}
	return sum, true
}
