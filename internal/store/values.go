package store

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	fastjson "github.com/segmentio/encoding/json"

	"github.com/scheduler/scheduler/schedule"
)

// nullTime is a timestamp whose zero value is NULL.
type nullTime time.Time

func (m *nullTime) ScanTimestamptz(v pgtype.Timestamptz) error {
	*m = nullTime{}
	if v.Valid {
		*m = nullTime(v.Time.UTC())
	}
	return nil
}

func nullable(t time.Time) pgtype.Timestamptz {
	return pgtype.Timestamptz{Time: t, Valid: !t.IsZero()}
}

// storable makes outside text fit a text column.
func storable(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", `\u0000`), "\uFFFD")
}

// encode gives the JSON of one of our own types, none of which can fail to marshal.
func encode(v any) string {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		panic(fmt.Sprintf("store: encode %T: %v", v, err))
	}
	return strings.TrimSpace(b.String())
}

// encodeEntry is [encode] for the entry that every check has, in a third of the time.
// The library that does so knows no omitzero, so it cannot serve for definitions.
func encodeEntry(e *schedule.Entry) string {
	const usualSize = 320
	text, err := fastjson.Append(make([]byte, 0, usualSize), e, 0)
	if err != nil {
		panic(fmt.Sprintf("store: encode an entry: %v", err))
	}
	return string(text)
}

// column gathers one field of each row, as an argument for unnest.
func column[R, V any](rows []R, field func(*R) V) []V {
	values := make([]V, len(rows))
	for i := range rows {
		values[i] = field(&rows[i])
	}
	return values
}

// Never is the wait for something that is not planned at all.
const Never = time.Duration(1<<63 - 1)

// untilOrNever turns a nullable number of seconds into a duration.
func untilOrNever(seconds *float64) time.Duration {
	if seconds == nil || *seconds >= Never.Seconds()/2 {
		return Never
	}
	return time.Duration(max(*seconds, 0) * float64(time.Second))
}
