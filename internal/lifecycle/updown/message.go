package updown

import (
	"fmt"
	"strings"
	"time"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/schedule"
)

var (
	endsSentence = lazyregexp.New(`[.!?…]$|\n`)
	durationUnit = lazyregexp.New(`[dhm]`)
)

// Message words a step that wakes. The cause goes on from the verdict, and the evidence follows it as it is. Either may be empty.
func (s Step) Message(subject, cause, evidence string) string {
	verdict := "DOWN"
	if s.After.Good {
		verdict = "UP"
	}
	if !s.Turned() {
		verdict = "still " + verdict
	}
	text := subject + " is " + verdict
	cause = strings.TrimSpace(cause)
	if cause != "" {
		text += ": " + cause
	}
	if !endsSentence().MatchString(cause) {
		text += "."
	}
	text += evidence
	if times := s.describeTimes(); times != "" {
		text += "\n" + times
	}
	return text
}

// describeTimes says as much as is known of when the thing went down and came back.
func (s Step) describeTimes() string {
	if !s.After.Good {
		return describeOutage(s.After.DownSince, s.Now)
	}
	from, to := s.Before.DownSince, s.After.Since
	switch {
	case to == 0:
		return ""
	case from == 0:
		return fmt.Sprintf("It has been up since %s.", to)
	}
	return fmt.Sprintf("It was down for %s, from %s to %s.", formatDuration(to.Sub(from)), from, to)
}

func describeOutage(since, now Millis) string {
	switch {
	case since == 0:
		return ""
	case now <= since:
		return fmt.Sprintf("It has been down since %s.", since)
	}
	return fmt.Sprintf("It has been down since %s (%s so far).", since, formatDuration(now.Sub(since)))
}

// formatDuration writes a length of time as in "1h 5m", to the nearest second.
func formatDuration(d time.Duration) string {
	d = d.Round(time.Second)
	if d <= 0 {
		return "under 1s"
	}
	return strings.TrimSpace(durationUnit().ReplaceAllString(schedule.Duration(d).String(), "$0 "))
}
