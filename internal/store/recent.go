package store

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/scheduler/scheduler/schedule"
)

// Mark is what is kept of each of a schedule's last outcomes.
type Mark struct {
	Outcome    schedule.Outcome `json:"outcome"`
	DurationMs int              `json:"durationMs"` // at most 65,535
}

// markLetters are stored. The migration that adds the column "recent" gives its layout.
var markLetters = map[schedule.Outcome]byte{
	schedule.Skipped: 's', schedule.Checked: 'c', schedule.Fired: 'w', schedule.Late: 'l',
	schedule.Failed: 'f', schedule.Missed: 'm', schedule.Expired: 'e',
}

func encodeMark(e *schedule.Entry) []byte {
	if e == nil {
		return []byte{}
	}
	return binary.BigEndian.AppendUint16(append(make([]byte, 0, 3), markLetters[e.Outcome]), uint16(min(max(e.DurationMs, 0), math.MaxUint16)))
}

// Recent returns the schedule's last outcomes, oldest first.
func (l Listed) Recent() []Mark {
	marks := []Mark{}
	for mark := range slices.Chunk(l.recent, 3) {
		for outcome, letter := range markLetters {
			if mark[0] == letter {
				marks = append(marks, Mark{outcome, int(binary.BigEndian.Uint16(mark[1:]))})
			}
		}
	}
	slices.Reverse(marks)
	return marks
}
