package claudehook

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/schedule"
)

const (
	receiptStart = "[scheduler receipt "
	codeLength   = 12
)

// receiptPattern finds the last line of a handover, with its conversation and its code.
var receiptPattern = lazyregexp.New(fmt.Sprintf(`%s(%s)/(\w{%d})\]`, regexp.QuoteMeta(receiptStart), idPattern, codeLength))

func receipt(session, code string) string {
	return receiptStart + session + "/" + code + "]"
}

// handoverText is what the model gets. The receipt comes last, so a host that shows it has all the rest.
func handoverText(wakes []schedule.Wake, session, code string) string {
	var text strings.Builder
	for _, w := range wakes {
		text.WriteString(wakeText(w))
	}
	return text.String() + receipt(session, code)
}

func wakeText(w schedule.Wake) string {
	return fmt.Sprintf("%s:\n%s\n\n", title(w), strings.TrimRight(w.Text, "\n"))
}

// title says that this is a scheduled wake, and which.
func title(w schedule.Wake) string {
	text := "Scheduled wake " + w.ID
	origin := w.Metadata.Schedule
	if origin == nil {
		return text
	}
	if origin.Name != "" {
		text += fmt.Sprintf(" of %q", origin.Name)
	}
	return text + ", due " + time.UnixMilli(origin.DueAt).UTC().Format(time.RFC3339)
}

// fitting returns as many of the first wakes as fit in a number of bytes.
func fitting(wakes []schedule.Wake, room int) []schedule.Wake {
	for i, w := range wakes {
		room -= len(wakeText(w))
		if room < 0 {
			return wakes[:i]
		}
	}
	return wakes
}
