package schedule

import (
	"bytes"
	"encoding/json"
	"errors"
	"time"
)

var errNotInstant = errors.New(`not a time with a date; write one like "2027-03-01T09:00:00Z"`)

// Time is an instant that is written as RFC 3339, in UTC, with milliseconds.
// The zero Time is null in JSON.
type Time struct{ time.Time }

// String returns t as it is written in JSON, without the quotes.
func (t Time) String() string { return string(t.appendTo(nil)) }

// MarshalJSON implements [json.Marshaler].
func (t Time) MarshalJSON() ([]byte, error) {
	if t.IsZero() {
		return []byte("null"), nil
	}
	quoted := append(make([]byte, 0, len(time.RFC3339Nano)), '"')
	return append(t.appendTo(quoted), '"'), nil
}

// appendTo adds the milliseconds itself, since package time is several times faster for plain RFC 3339 than for any other layout.
func (t Time) appendTo(text []byte) []byte {
	text = t.UTC().AppendFormat(text, time.RFC3339)
	text = bytes.TrimSuffix(text, []byte("Z"))
	ms := t.Nanosecond() / int(time.Millisecond)
	const digits = "0123456789"
	return append(text, '.', digits[ms/100], digits[ms/10%10], digits[ms%10], 'Z')
}

// UnmarshalJSON reads any RFC 3339 time, and whatever else [ParseTime] reads that has a
// date. A time without an offset is in UTC.
func (t *Time) UnmarshalJSON(data []byte) error {
	var read time.Time
	if read.UnmarshalJSON(data) == nil {
		t.Time = read.UTC()
		return nil
	}
	var text string
	if json.Unmarshal(data, &text) != nil {
		return errNotInstant
	}
	written, err := parseWrittenTime(text)
	if err != nil {
		return err
	}
	if !written.hasDate {
		return errNotInstant
	}
	read, _ = written.resolve(time.UTC, time.Time{})
	t.Time = read.UTC()
	return nil
}
