package schedule

import (
	"encoding/json"
	"strconv"
	"testing"
	"time"
)

func TestEveryReaderOfTimesAgrees(t *testing.T) {
	now := time.Date(2029, 12, 1, 0, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"2030-01-31T09:00:00Z":              "2030-01-31T09:00:00.000Z",
		"2030-01-31T09:00+01:00":            "2030-01-31T08:00:00.000Z",
		"2030-01-31 09:00:00-08":            "2030-01-31T17:00:00.000Z",
		"2030-01-31T09:00:00,250000000000Z": "2030-01-31T09:00:00.250Z",
		"2030-01-31 9:00:05.5":              "2030-01-31T09:00:05.500Z",
		"2030-01-31":                        "2030-01-31T00:00:00.000Z",
		"Thu, 31 Jan 2030 9pm UTC":          "2030-01-31T21:00:00.000Z",
	} {
		parsed, _, err := ParseTime(text, time.UTC, now)
		if got := (Time{parsed}).String(); err != nil || got != want {
			t.Errorf("ParseTime(%q) = %s, %v; want %s", text, got, err, want)
		}
		timing, _, err := NewTiming(Spec{When: When{At: text}}, "", "UTC", now)
		if got := (Time{timing.Once}).String(); err != nil || got != want {
			t.Errorf("when.at %q = %s, %v; want %s", text, got, err, want)
		}
		var decoded Time
		err = json.Unmarshal([]byte(strconv.Quote(text)), &decoded)
		if err != nil || decoded.String() != want {
			t.Errorf("%q in JSON = %s, %v; want %s", text, decoded, err, want)
		}
	}
}

func TestATimeIsWrittenInUTCWithMilliseconds(t *testing.T) {
	east := time.FixedZone("", 5*3600+1800)
	for _, year := range []int{-1, 0, 1999, 2030, 12345} {
		for _, nanoseconds := range []int{0, 999_999, 7_000_000, 70_000_000, 123_456_789, 999_999_999} {
			at := Time{time.Date(year, 1, 1, 3, 4, 5, nanoseconds, east)}
			want := at.UTC().Format("2006-01-02T15:04:05.000Z07:00")
			encoded, err := json.Marshal(at)
			if err != nil || string(encoded) != strconv.Quote(want) || at.String() != want {
				t.Errorf("got %s and %s, %v; want %s", at, encoded, err, want)
			}
		}
	}
}

func TestATimeInJSONNeedsADateThatIsBeyondDoubt(t *testing.T) {
	for _, data := range []string{`"09:00"`, `"tomorrow 9am"`, `"01/02/2030"`, `1900000000`, `""`} {
		var decoded Time
		if json.Unmarshal([]byte(data), &decoded) == nil {
			t.Errorf("%s was read as %s", data, decoded)
		}
	}
}
