package schedule

import (
	"encoding/json"
	"errors"
	"time"
)

const timeLayout = "2006-01-02T15:04:05.000Z07:00"

var errNotInstant = errors.New(`not a time with a date; write one like "2027-03-01T09:00:00Z"`)

// Time is an instant that is written as RFC 3339, in UTC, with milliseconds.
// The zero Time is null in JSON.
type Time struct{ time.Time }

// String returns t as it is written in JSON, without the quotes.
func (t Time) String() string { return t.UTC().Format(timeLayout) }

// MarshalJSON implements [json.Marshaler].
func (t Time) MarshalJSON() ([]byte, error) {
	if t.IsZero() {
		return []byte("null"), nil
	}
	quoted := append(make([]byte, 0, len(timeLayout)), '"')
	return append(t.UTC().AppendFormat(quoted, timeLayout), '"'), nil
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
