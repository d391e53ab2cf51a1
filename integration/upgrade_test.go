package integration

import (
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	dumpFile      = "database.sql"
	recordingFile = "database.json"
)

// downtime is longer than every interval and backoff in the recorded database, and shorter than an approval's life.
const downtime = 2 * time.Hour

// recording is what a release said about the database that it had filled.
type recording struct {
	At      time.Time                 `json:"at"`
	Notes   map[string]notes          `json:"notes"`   // by story
	Replies map[string]map[string]any `json:"replies"` // by the path of a GET
}

// recordDatabase has the binary of a release live through the first part of its stories. It returns the files' texts.
func recordDatabase(t *testing.T, release string) (dump, replies string) {
	stage := newStage(t)
	if release == firstRelease {
		stage.site.configure(stage.withoutPlaceholders(storiesConfig))
	}
	stage.start()
	r := recording{Notes: map[string]notes{}, Replies: map[string]object{}}
	paths := []string{"/v1/approvals", "/v1/permissions/saved"}
	for _, story := range storiesOf(release) {
		scene := stage.scene(t, story, notes{})
		scene.begin()
		r.Notes[story.name] = scene.notes
		paths = append(paths, scene.listPath(), scene.inboxPath())
		if scene.notes["id"] != "" {
			paths = append(paths, scene.path()+"/history?cases=true")
		}
	}
	for _, path := range paths {
		r.Replies[path] = stage.operator(t).call("GET "+path, nil)
		for _, item := range dig[[]any](r.Replies[path], "items") {
			if dig[string](item, "when", "cron") != "" {
				delete(dig[object](item), "upcoming") // the calendar does not move with the recording
			}
		}
	}
	r.At = time.Now().UTC().Truncate(time.Second)
	stage.server.stop()

	pgDump := exec.Command("pg_dump", "--schema=scheduler", "--inserts", "--no-owner", "--no-privileges",
		"--exclude-table-data=scheduler.servers", stage.site.database)
	pgDump.Env = append(pgDump.Environ(), "PGTZ=UTC")
	pgDump.Stderr = t.Output()
	sql, err := pgDump.Output()
	must(t, err)
	text, err := json.MarshalIndent(r, "", "\t")
	must(t, err)
	return stage.withPlaceholders(dumpNoise.ReplaceAllString(string(sql), "")), stage.withPlaceholders(string(text)) + "\n"
}

// dumpNoise matches what varies with the version of pg_dump: comments, psql's commands and settings.
var dumpNoise = regexp.MustCompile(`(?m)^(--.*|\\.*|SET .*;|)\n`)

// restore fills the stage's database as a release left it, some time ago.
func (s *stage) restore(t *testing.T, folder string, ago time.Duration) recording {
	recordedAt := decoded[recording](t, textOf(t, folder, recordingFile)).At
	by := (time.Since(recordedAt) - ago).Truncate(time.Second)
	load := func(file string) string {
		return s.withoutPlaceholders(shiftTimes(textOf(t, folder, file), recordedAt, by))
	}
	execute(t, s.site.connect(), load(dumpFile))
	return decoded[recording](t, load(recordingFile))
}

// instant matches a time as Postgres or JSON writes it, up to its seconds, or one in epoch milliseconds.
var instant = regexp.MustCompile(`\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d|\b\d{13}\b`)

// shiftTimes moves the times in a text that are within a month of a recording.
// Other dates and numbers are content, such as the age of a watched file.
func shiftTimes(text string, recordedAt time.Time, by time.Duration) string {
	near := func(t time.Time) bool { return t.Sub(recordedAt).Abs() < 30*24*time.Hour }
	return instant.ReplaceAllStringFunc(text, func(match string) string {
		if millis, err := strconv.ParseInt(match, 10, 64); err == nil && near(time.UnixMilli(millis)) {
			return strconv.FormatInt(millis+by.Milliseconds(), 10)
		}
		layout := "2006-01-02" + match[10:11] + "15:04:05"
		if t, err := time.Parse(layout, match); err == nil && near(t) {
			return t.Add(by).Format(layout)
		}
		return match
	})
}

// differences lists where JSON is not as it was, but for fields that are new.
func differences(path string, was, is any) []string {
	var found []string
	switch was := was.(type) {
	case object:
		if is, ok := is.(object); ok {
			for _, key := range slices.Sorted(maps.Keys(was)) {
				if _, kept := is[key]; kept {
					found = append(found, differences(path+"."+key, was[key], is[key])...)
				} else {
					found = append(found, fmt.Sprintf("%s.%s: was %v, is missing", path, key, was[key]))
				}
			}
			return found
		}
	case []any:
		if is, ok := is.([]any); ok && len(is) == len(was) {
			for i := range was {
				found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), was[i], is[i])...)
			}
			return found
		}
	default:
		if was == is {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s: was %v, is %v", path, was, is)}
}

// Here the upgrade takes no time, so nothing is due and nothing may have changed.
func TestReleasedDatabaseOpensWhole(t *testing.T) {
	t.Parallel()
	forEachRelease(t, dumpFile, func(t *testing.T, dump string) {
		stage := newStage(t)
		recorded := stage.restore(t, filepath.Dir(dump), 0)
		stage.start()
		for path, reply := range recorded.Replies {
			for _, difference := range differences(path+" $", reply, stage.operator(t).call("GET "+path, nil)) {
				t.Error(difference)
			}
		}
	})
}

// Here the server is away for hours, in which the world moves on and every schedule comes due.
func TestReleasedDatabaseCarriesOn(t *testing.T) {
	t.Parallel()
	forEachRelease(t, dumpFile, func(t *testing.T, dump string) {
		stage := newStage(t)
		recorded := stage.restore(t, filepath.Dir(dump), downtime)
		told := slices.DeleteFunc(stories(), func(s story) bool { return recorded.Notes[s.name] == nil })
		if len(told) != len(recorded.Notes) {
			t.Fatalf("%d stories are recorded, but the table has only %d of them", len(recorded.Notes), len(told))
		}
		for _, story := range told {
			stage.show(t, story.name, story.afterOrBefore())
		}
		stage.start()
		for _, story := range told {
			t.Run(story.name, func(t *testing.T) {
				scene := stage.scene(t, story, recorded.Notes[story.name])
				scene.carryOn(recorded)
			})
		}
	})
}

func TestEveryStoryIsRecorded(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(filepath.Join(releases, "*", recordingFile))
	must(t, err)
	recorded := map[string]notes{}
	for _, file := range files {
		maps.Copy(recorded, decoded[recording](t, textOf(t, file)).Notes)
	}
	for _, story := range stories() {
		if recorded[story.name] == nil {
			t.Errorf("no release has lived through the story %q; run make record RELEASE=…", story.name)
		}
	}
}

func TestDifferencesFromARecordedReplyAreFound(t *testing.T) {
	t.Parallel()
	const was = `{"state": null, "items": [{"runs": 1}]}`
	for is, want := range map[string]string{
		`{"state": null, "items": [{"runs": 1, "new": 2}], "more": 3}`: "",
		`{"items": [{"runs": 1}]}`:                                     "$.state: was <nil>, is missing",
		`{"state": {}, "items": [{"runs": 1}]}`:                        "$.state: was <nil>, is map[]",
		`{"state": null, "items": [{"runs": 0}]}`:                      "$.items[0].runs: was 1, is 0",
		`{"state": null, "items": []}`:                                 "$.items: was [map[runs:1]], is []",
	} {
		if got := strings.Join(differences("$", decoded[any](t, was), decoded[any](t, is)), "\n"); got != want {
			t.Errorf("%s: got %q, want %q", is, got, want)
		}
	}
}

func TestOnlyTheTimesOfARecordingAreShifted(t *testing.T) {
	t.Parallel()
	const content = ` 2020-01-01T00:00:00Z 3600000000000`
	recordedAt := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	got := shiftTimes(`'2027-01-01 00:00:01.5+00' "2027-01-02T00:00:00.250Z" 1798761600000`+content, recordedAt, 365*24*time.Hour)
	if want := `'2028-01-01 00:00:01.5+00' "2028-01-02T00:00:00.250Z" 1830297600000` + content; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
