package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

const (
	maxCronText   = 512
	maxCachedCron = 16384
)

// cronExpr is a parsed cron expression. Each uint64 is a set, with bit n for the value n.
type cronExpr struct {
	zone  string        // from a CRON_TZ= prefix
	every time.Duration // from @every, which sets nothing below

	seconds, minutes, hours, days, months, weekdays uint64

	lastDay      bool      // from "L": the month's last day
	lastWeekdays uint64    // from terms like "5L": the month's last Friday
	nthWeekdays  [5]uint64 // from terms like "2#2": the second Tuesday; indexed by week, from 0

	eitherDay bool // neither day field starts with *, so one match is enough
	fixedTime bool // neither minute nor hour starts with *, so a change of the clocks neither drops nor repeats it
}

var cronMacros = map[string]string{
	"@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *", "@monthly": "0 0 1 * *", "@weekly": "0 0 * * 0",
	"@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@hourly": "0 * * * *",
}

// cronCache holds parsed expressions, since every computation of a slot needs one.
var cronCache = struct {
	sync.RWMutex
	parsed map[string]*cronExpr
}{parsed: map[string]*cronExpr{}}

// loadCron is parseCron behind a cache. The result is shared: do not change it.
func loadCron(text string) (*cronExpr, error) {
	cronCache.RLock()
	expr := cronCache.parsed[text]
	cronCache.RUnlock()
	if expr != nil {
		return expr, nil
	}
	expr, err := parseCron(text)
	if err != nil {
		return nil, err
	}
	cronCache.Lock()
	defer cronCache.Unlock()
	// When the cache is full, any entry makes room.
	for victim := range cronCache.parsed {
		if len(cronCache.parsed) < maxCachedCron {
			break
		}
		delete(cronCache.parsed, victim)
	}
	cronCache.parsed[text] = expr
	return expr, nil
}

func parseCron(text string) (*cronExpr, error) {
	if len(text) > maxCronText {
		return nil, fmt.Errorf("longer than %d bytes; use ranges and steps", maxCronText)
	}
	zone, fields, err := cutCronZone(strings.Fields(strings.ToLower(text)))
	if err != nil {
		return nil, err
	}
	expr := &cronExpr{zone: zone}
	switch {
	case len(fields) > 0 && fields[0] == "@every":
		expr.every, err = ParseDuration(strings.Join(fields[1:], " "))
		if err == nil && expr.every < minInterval {
			err = errShortInterval
		}
		return expr, err
	case len(fields) > 0 && fields[0][0] == '@':
		macro, ok := cronMacros[strings.Join(fields, " ")]
		if !ok {
			return nil, errors.New(`unknown macro; use @hourly, @daily, @weekly, @monthly, @yearly or "@every 5m"`)
		}
		fields = strings.Fields(macro)
	case len(fields) == 1:
		return nil, errors.New(`1 field, want 5; for 09:00 daily write "0 9 * * *", and for an interval use when.every`)
	case len(fields) < 5:
		return nil, fmt.Errorf(`%d fields, want 5; for 09:00 daily write "0 9 * * *"`, len(fields))
	case len(fields) > 6:
		return nil, fmt.Errorf("%d fields, want 5, or 6 with seconds first; leave out any year or command", len(fields))
	}
	if len(fields) == 5 {
		fields = slices.Insert(fields, 0, "0")
	}
	if err := expr.setFields(fields); err != nil {
		return nil, err
	}
	return expr, nil
}

// cutCronZone takes a leading "cron_tz=NAME" or "tz=NAME" off the fields. Without one, the zone is empty.
func cutCronZone(fields []string) (zone string, rest []string, err error) {
	if len(fields) == 0 {
		return "", nil, nil
	}
	name, found := strings.CutPrefix(strings.TrimPrefix(fields[0], "cron_"), "tz=")
	if !found {
		return "", fields, nil
	}
	location, err := LoadZone(name)
	if err != nil {
		return "", nil, err
	}
	if len(fields) == 1 {
		return "", nil, fmt.Errorf(`a zone but no fields; for 09:00 daily write "CRON_TZ=%s 0 9 * * *"`, location)
	}
	return location.String(), fields[1:], nil
}

// setFields parses the six fields, seconds first, and refuses an expression that matches no date.
func (c *cronExpr) setFields(fields []string) error {
	sets := []*uint64{&c.seconds, &c.minutes, &c.hours, &c.days, &c.months, &c.weekdays}
	for i, field := range []cronField{secondField, minuteField, hourField, dayField, monthField, weekdayField} {
		for term := range strings.SplitSeq(fields[i], ",") {
			if term == "" {
				return fmt.Errorf("%s %q has an empty item; remove the comma or put a value beside it", field.name, fields[i])
			}
			if c.addPositional(field, term) {
				continue
			}
			set, err := field.parse(term)
			if err != nil {
				return err
			}
			*sets[i] |= set
		}
	}
	restricted := func(field string) bool { return field[0] != '*' && field[0] != '?' }
	minute, hour, dayOfMonth, dayOfWeek := fields[1], fields[2], fields[3], fields[5]
	c.fixedTime = restricted(minute) && restricted(hour)
	c.eitherDay = restricted(dayOfMonth) && restricted(dayOfWeek)
	if _, ok := c.nextWall(0, cronHorizon); !ok {
		return errors.New(`never fires: no month given has such a day; for the last day of a month write "L"`)
	}
	return nil
}

var positionalWeekday = lazyregexp.New(`^([0-7]|[a-z]+)(?:l|#([1-5]))$`)

// addPositional adds a term of a form that robfig/cron lacks: L, 5L or 2#2. It reports false for any other.
func (c *cronExpr) addPositional(field cronField, term string) bool {
	if field.name == dayField.name && term == "l" {
		c.lastDay = true
		return true
	}
	if field.name != weekdayField.name {
		return false
	}
	parts := positionalWeekday().FindStringSubmatch(term)
	if parts == nil {
		return false
	}
	weekday, week := parts[1], parts[2]
	set, err := field.parse(weekday)
	if err != nil {
		return false
	}
	if week == "" {
		c.lastWeekdays |= set
	} else {
		c.nthWeekdays[week[0]-'1'] |= set
	}
	return true
}

// cronField is one column of an expression.
type cronField struct {
	name      string
	low, high int
	names     []string // of the values from low
	also      string   // what else the field takes, for errors
}

var (
	secondField = cronField{name: "second", high: 59}
	minuteField = cronField{name: "minute", high: 59}
	hourField   = cronField{name: "hour", high: 23}
	dayField    = cronField{name: "day of month", low: 1, high: 31, also: " or L"}
	monthField  = cronField{name: "month", low: 1, high: 12, also: " or JAN-DEC",
		names: strings.Fields("january february march april may june july august september october november december")}
	weekdayField = cronField{name: "day of week", high: 7, also: ", SUN-SAT, 5L or 2#2",
		names: strings.Fields("sunday monday tuesday wednesday thursday friday saturday")}

	cronTerm = lazyregexp.New(`^(?:[*?]|(\w+)(?:-(\w+))?)(/\d{1,9})?$`)

	// termParser expands the terms of every field, once they are numbers in
	// range. The library's own weekday field would refuse 7.
	termParser = cron.NewParser(cron.Minute)
)

// number reads digits, or a name or its first three or more letters.
func (f cronField) number(word string) (int, bool) {
	if n, err := strconv.Atoi(word); err == nil {
		return n, f.low <= n && n <= f.high
	}
	i := slices.IndexFunc(f.names, func(name string) bool { return len(word) >= 3 && strings.HasPrefix(name, word) })
	return f.low + i, i >= 0
}

// parse returns the set of values that one term, such as "1-5" or "*/10", selects.
func (f cronField) parse(term string) (uint64, error) {
	from, to, step, ok := f.split(term)
	if !ok {
		return 0, fmt.Errorf("%s %q is not valid; use %d-%d%s, with * for any, - for a range and / for a step",
			f.name, term, f.low, f.high, f.also)
	}
	size := f.high - f.low + 1
	if step < 1 || step > size {
		return 0, fmt.Errorf("%s %q needs a step from 1 to %d; for a longer interval use when.every", f.name, term, size)
	}
	if from > to {
		return 0, fmt.Errorf("%s %q runs backwards; write %q in its place", f.name, term, f.unwrap(from, to, step))
	}
	parsed, err := termParser.Parse(fmt.Sprintf("%d-%d/%d", from, to, step))
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return 0, fmt.Errorf("%s %q: %w", f.name, term, err)
	}
	if f.name == weekdayField.name {
		// Sunday may be written as 7, and is kept as 0.
		return (spec.Minute | spec.Minute>>7) &^ (1 << 7), nil
	}
	return spec.Minute, nil
}

// unwrap spells a range that runs past the field's end as ranges that do not. The
// steps carry on across the end, so the second range need not start at the lowest value.
func (f cronField) unwrap(from, to, step int) string {
	cycle := f.high - f.low + 1
	if f.name == weekdayField.name {
		cycle = 7 // 0 and 7 are the same day
	}
	spell := func(first, last int) string {
		if step == 1 {
			return fmt.Sprintf("%d-%d", first, last)
		}
		return fmt.Sprintf("%d-%d/%d", first, last, step)
	}
	resume := from
	for resume < f.low+cycle {
		resume += step
	}
	resume -= cycle
	if resume > to {
		return spell(from, f.high)
	}
	return spell(from, f.high) + "," + spell(resume, to)
}

// split reads a term as a range and a step.
func (f cronField) split(term string) (from, to, step int, ok bool) {
	parts := cronTerm().FindStringSubmatch(term)
	if parts == nil {
		return 0, 0, 0, false
	}
	first, last, stepped := parts[1], parts[2], parts[3] != ""
	from, to = f.low, f.high
	step = 1
	if stepped {
		step, _ = strconv.Atoi(parts[3][1:]) // at most nine digits
	}
	if first == "" {
		return from, to, step, true
	}
	from, ok = f.number(first)
	switch {
	case ok && last != "":
		to, ok = f.number(last)
		if f.name == weekdayField.name && to == 0 && from > 0 {
			to = 7 // a range may end on Sunday, as in FRI-SUN
		}
	case !stepped:
		to = from
	case f.name == weekdayField.name:
		to = max(from, 6) // an open range such as 1/2 ends on Saturday, not on 7
	}
	return from, to, step, ok
}
