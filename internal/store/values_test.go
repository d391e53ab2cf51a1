package store

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/scheduler/scheduler/schedule"
)

func TestAnEntryReadsTheSameFromBothEncoders(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"", "plain", "<a href=\"x\">&\\", "nul\x00 \b\f\x7f", "bad \xff\xed\xa0\x80", "\u2028é😀"} {
		entry := &schedule.Entry{
			Outcome: schedule.Failed, StartedAt: schedule.Time{Time: time.UnixMilli(1_900_000_000_007)},
			Error: text, Text: text, Logs: []string{text}, Calls: []schedule.Call{{Tool: "http.get", Reply: text}},
			Turn: &schedule.Turn{Answer: text}, Case: json.RawMessage(`{"state":"\ud800 <b> \u0000"}`),
		}
		fast := encodeEntry(entry)
		if storable(fast) != fast {
			t.Errorf("%q does not fit a text column", fast)
		}
		var got, want schedule.Entry
		if err := errors.Join(json.Unmarshal([]byte(fast), &got), json.Unmarshal([]byte(encode(entry)), &want)); err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
