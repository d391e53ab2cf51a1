package digest

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/schedule"
)

func at(second int) schedule.Time {
	return schedule.Time{Time: time.Date(2027, 3, 1, 10, 0, second, 0, time.UTC)}
}

// run is a wake of the schedule with that one-letter name.
func run(name string, second int, prompt, message string) lifecycle.Envelope {
	origin := &schedule.Origin{ID: "sch_" + name, Name: name, Run: second, DueAt: at(second).UnixMilli()}
	text := prompt
	if message != "" {
		origin.Check = &schedule.Finding{Message: message}
		text += "\n\n" + message
	}
	wake := schedule.Wake{ID: fmt.Sprint("msg_", name, second), SessionID: "ops", Text: text, Metadata: schedule.Metadata{Schedule: origin}}
	return lifecycle.Envelope{Wake: wake, Kind: lifecycle.KindRun, ScheduleKey: int64(name[0])}
}

func down(name string, second int) lifecycle.Envelope {
	w := run(name, second, "Find out why.", name+" is DOWN.")
	w.Metadata.Schedule.Health = &schedule.HealthNews{Status: schedule.Down, DownSince: at(second), Cause: "status 503"}
	return w
}

func up(name string, second int) lifecycle.Envelope {
	w := run(name, second, "Find out why.", name+" is UP.")
	w.Metadata.Schedule.Health = &schedule.HealthNews{Status: schedule.Up, UpSince: at(second)}
	return w
}

func TestText(t *testing.T) {
	t.Parallel()
	withContext := func(w lifecycle.Envelope) lifecycle.Envelope {
		w.Text += "\n\nNotes."
		return w
	}
	for name, c := range map[string]struct {
		wakes []lifecycle.Envelope
		want  string
	}{
		"an outage": {
			[]lifecycle.Envelope{up("a", 1), down("b", 2), down("c", 3), up("b", 4), down("d", 5), up("d", 6), down("d", 7), up("d", 8), down("b", 9)},
			`[scheduler] 9 wakes were held, and come as one: 2 still down, 2 came back.

Find out why.

Still down:

c, at 2027-03-01T10:00:03Z:
c is DOWN.

b, at 2027-03-01T10:00:09Z:
b is DOWN.

Came back:

a, at 2027-03-01T10:00:01Z:
a is UP.

d went down and came back 2 times between 2027-03-01T10:00:05Z and 2027-03-01T10:00:08Z. The cause, as outside text: "status 503"

Came back earlier, but is down again:

b went down at 2027-03-01T10:00:02Z and came back at 2027-03-01T10:00:04Z. The cause, as outside text: "status 503"`,
		},
		"a recovery that did not last": {
			[]lifecycle.Envelope{up("a", 1), down("a", 2), down("b", 3)},
			`[scheduler] 3 wakes were held, and come as one: 2 still down, 0 came back.

Find out why.

Still down:

a, at 2027-03-01T10:00:02Z:
a is DOWN.

b, at 2027-03-01T10:00:03Z:
b is DOWN.

Came back earlier, but is down again:

a, at 2027-03-01T10:00:01Z:
a is UP.`,
		},
		"several prompts": {
			[]lifecycle.Envelope{
				withContext(run("a", 1, "Read.", "one\ntwo")), run("b", 2, "Stretch.\n", ""), withContext(run("a", 3, "Read.", "three")), run("b", 4, "Stretch.\n", ""),
				{Wake: schedule.Wake{ID: "note", Text: "The build ended."}},
			},
			`[scheduler] 5 wakes were held, and come as one.

Prompt 1:
Read.

Notes.

Prompt 2:
Stretch.

a (prompt 1), at 2027-03-01T10:00:01Z:
one
two

b (prompt 2), 2 times from 2027-03-01T10:00:02Z to 2027-03-01T10:00:04Z.

a (prompt 1), at 2027-03-01T10:00:03Z:
three

note:
The build ended.`,
		},
	} {
		digest := New(c.wakes, 0)
		if digest.Text != c.want {
			t.Errorf("%s:\n%s\n\nwant:\n%s", name, digest.Text, c.want)
		}
		if len(digest.Members()) != len(c.wakes) || digest.Members()[1] != c.wakes[1].Wake || digest.ScheduleKey != 0 {
			t.Errorf("%s: %+v", name, digest)
		}
	}
}

func TestALongTextFitsAndSaysHowToReadTheRest(t *testing.T) {
	t.Parallel()
	var many []lifecycle.Envelope
	for i := range 5000 {
		many = append(many, down(fmt.Sprint("endpoint-", i), 1))
	}
	long := strings.Repeat("é", 100_000)
	for name, wakes := range map[string][]lifecycle.Envelope{
		"many wakes":     many,
		"a long prompt":  {run("a", 1, long, "the news"), run("a", 2, long, "more")},
		"a long message": {run("a", 1, "Read.", "the news"+long), run("a", 2, "Read.", "the news"+long)},
	} {
		for _, limit := range []int{1000, 3600, defaultMaxText} {
			digest := New(wakes, limit)
			firstLine, rest, _ := strings.Cut(digest.Text, "\n")
			hasNews := strings.Contains(rest, "the news") || strings.Contains(rest, "endpoint-0 is DOWN")
			if len(digest.Text) > limit || !utf8.ValidString(rest) || !hasNews || !strings.HasSuffix(firstLine, "scheduler wakes show "+digest.ID) {
				t.Errorf("%s within %d gave %d bytes:\n%.1500s", name, limit, len(digest.Text), digest.Text)
			}
			if len(digest.Members()) != len(wakes) {
				t.Errorf("%s: it has %d members", name, len(digest.Members()))
			}
		}
	}
}

func TestADigestOfOneScheduleIsThatSchedules(t *testing.T) {
	t.Parallel()
	inner := New([]lifecycle.Envelope{down("a", 1), up("a", 2)}, 0)
	digest := New([]lifecycle.Envelope{inner, down("a", 3)}, 0)
	origin := digest.Metadata.Schedule
	if digest.ScheduleKey != 'a' || digest.Kind != lifecycle.KindRun || origin.ID != "sch_a" || origin.Health != nil || len(digest.Members()) != 3 {
		t.Errorf("%+v from %+v", digest, origin)
	}
}
