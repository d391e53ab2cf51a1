package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

const maxTimeText = 100

// writtenTime is a time as written in when.at or ends.at, before a zone and the present are known.
type writtenTime struct {
	date     time.Time // midnight in UTC, if hasDate
	hasDate  bool
	relative string        // "today", "tomorrow" or nothing
	clock    time.Duration // since midnight, if hasClock
	hasClock bool
	zone     *time.Location // from an offset, if one was written
}

var (
	errNotTime = errors.New(`not a time; write one like "2027-03-01 09:00" or "2027-03-01T09:00:00+01:00"`)

	// clockPattern matches a text that ends in a time of day. Its groups are the date, hour,
	// minute, second, fraction, am or pm (two groups, of which one can match), and zone.
	clockPattern = lazyregexp.New(`^(?:(.*?)(?:,? at |,? |t))??` +
		`(\d{1,2})(?::(\d\d)(?::(\d\d)([.,]\d+)?)? ?([ap]m)?| ?([ap]m))` +
		` ?(z|utc|gmt|(?:utc|gmt)?[+-]\d\d(?::?\d\d)?|[a-z][a-z_/]+)?$`)
	leadingWeekday = lazyregexp.New(`^([a-z]{3,9}),? (.+)$`)
	dayOrdinal     = lazyregexp.New(`(\d)(?:st|nd|rd|th)\b`)
	yearLastDate   = lazyregexp.New(`^\d{1,2}[/.-]\d{1,2}[/.-]\d{2,4}\b`)
	epochNumber    = lazyregexp.New(`^\d{9,}$`)

	dateLayouts = []string{"2006-1-2", "2006/1/2", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006"}
)

// ParseTime reads a time as when.at does, and also takes one that has passed. A time
// without an offset is in zone, and one without a date counts from now. The warning is
// set if the author may have meant another instant. Like the error, it leaves it to the
// caller to name the field and the value.
func ParseTime(text string, zone *time.Location, now time.Time) (at time.Time, warning string, err error) {
	written, err := parseWrittenTime(text)
	if err != nil {
		return time.Time{}, "", err
	}
	at, warning = written.resolve(zone, now)
	if warning != "" {
		warning += ", " + at.In(zone).Format(time.RFC3339)
	}
	return at, warning, nil
}

// parseWrittenTime reads a date, a time of day, or both. It refuses what could be read in two ways.
func parseWrittenTime(text string) (writtenTime, error) {
	if len(text) > maxTimeText {
		return writtenTime{}, errNotTime
	}
	text = strings.Join(strings.Fields(strings.ToLower(text)), " ")
	switch {
	case yearLastDate().MatchString(text):
		return writtenTime{}, errors.New(`day and month could be either way round; write year-month-day, like "2027-02-01 09:00"`)
	case epochNumber().MatchString(text):
		return writtenTime{}, errors.New(`could be seconds or milliseconds; write a time like "2027-03-01T09:00:00Z"`)
	}
	var w writtenTime
	if parts := clockPattern().FindStringSubmatch(text); parts != nil {
		if err := w.setClock(parts[2], parts[3], parts[4], parts[5], parts[6]+parts[7]); err != nil {
			return writtenTime{}, err
		}
		if err := w.setOffset(parts[8]); err != nil {
			return writtenTime{}, err
		}
		text = parts[1]
		if text == "" || text == "today" || text == "tomorrow" {
			w.relative = text
			return w, nil
		}
	}
	err := w.setDate(text)
	return w, err
}

func (w *writtenTime) setClock(hour, minute, second, fraction, meridiem string) error {
	layout := "15"
	if meridiem != "" {
		layout = "3"
	}
	text := hour
	if minute != "" {
		layout += ":04"
		text += ":" + minute
	}
	if second != "" {
		layout += ":05"
		text += ":" + second + fraction
	}
	if meridiem != "" {
		layout += "pm"
		text += meridiem
	}
	clock, err := time.Parse(layout, text)
	if err != nil {
		return errors.New(`no such time of day; write one from "00:00" to "23:59:59"`)
	}
	w.clock = clock.Sub(clock.Truncate(day)).Truncate(time.Millisecond)
	w.hasClock = true
	return nil
}

func (w *writtenTime) setOffset(text string) error {
	if text == "" {
		return nil
	}
	digits := strings.TrimPrefix(strings.TrimPrefix(text, "utc"), "gmt")
	if digits == "" || text == "z" {
		w.zone = time.UTC
		return nil
	}
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if t, err := time.Parse(layout, digits); err == nil {
			_, offset := t.Zone()
			w.zone = time.FixedZone("", offset)
			return nil
		}
	}
	return fmt.Errorf(`%q is not an offset; write one like "+01:00", or leave it out and name the zone in when.tz`, text)
}

// setDate reads a date. A weekday may stand before it, and must then be the right one.
func (w *writtenTime) setDate(text string) error {
	weekday := -1 // none is written
	if parts := leadingWeekday().FindStringSubmatch(text); parts != nil {
		if n, ok := weekdayField.number(parts[1]); ok {
			weekday = n
			text = parts[2]
		}
	}
	text = dayOrdinal().ReplaceAllString(strings.ReplaceAll(text, ",", ""), "$1")
	for _, layout := range dateLayouts {
		date, err := time.Parse(layout, text)
		switch {
		case err == nil && weekday >= 0 && weekday != int(date.Weekday()):
			return fmt.Errorf("that date is a %s; correct the date or the weekday", date.Weekday())
		case err == nil:
			w.date = date
			w.hasDate = true
			return nil
		case strings.HasSuffix(err.Error(), "day out of range") && strings.HasPrefix(layout, "2006"):
			return errors.New("that month has no such day; correct the date")
		}
	}
	return errNotTime
}

// resolve returns the instant, and a warning if the author may have meant another.
func (w writtenTime) resolve(zone *time.Location, now time.Time) (time.Time, string) {
	if w.zone != nil {
		zone = w.zone
	}
	if w.hasDate {
		instant, warning := wallInstant(w.date.Add(w.clock), zone)
		if !w.hasClock {
			warning = "has no time of day, so it means the start of that day"
		}
		return instant, warning
	}
	year, month, date := now.In(zone).Date()
	today := time.Date(year, month, date, 0, 0, 0, 0, time.UTC).Add(w.clock)
	if w.relative == "tomorrow" {
		return wallInstant(today.Add(day), zone)
	}
	instant, warning := wallInstant(today, zone)
	if w.relative == "" && instant.Before(now) {
		instant, _ = wallInstant(today.Add(day), zone)
		warning = "has passed today, so it means tomorrow"
	}
	return instant, warning
}

// wallInstant returns when the zone's clocks first reach wall, which is given
// as if in UTC. time.Date promises nothing for a time that is removed or repeated.
func wallInstant(wall time.Time, zone *time.Location) (time.Time, string) {
	// withOffset returns the instant if the clocks had that offset, and whether they do have it then.
	withOffset := func(offset int64) (time.Time, bool) {
		instant := wall.Add(-time.Duration(offset) * time.Second)
		return instant, offsetAt(instant.Unix(), zone) == offset
	}
	beforeChange, validBefore := withOffset(offsetAt(wall.Unix()-daySeconds, zone))
	afterChange, validAfter := withOffset(offsetAt(wall.Unix()+daySeconds, zone))
	switch {
	case validBefore && validAfter && !beforeChange.Equal(afterChange):
		return beforeChange, "comes twice as the clocks go back, so it means the first"
	case validBefore:
		return beforeChange, ""
	case validAfter:
		return afterChange, ""
	}
	gapEnd, _ := beforeChange.In(zone).ZoneBounds()
	return gapEnd.UTC(), "is skipped as the clocks go forward, so it means the end of the gap"
}
