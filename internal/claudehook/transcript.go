package claudehook

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
)

// transcript follows the file in which Claude Code keeps a conversation. What is there
// outlives the host. Its format is undocumented, so a handover that is not found there counts
// as read once the turn that it prompted has ended, and is otherwise sent again.
type transcript struct {
	path   string
	offset int64           // of the first line that has not been read
	codes  map[string]bool // of the receipts in the conversation so far
}

// has reports whether the conversation holds a handover.
func (t *transcript) has(code string) bool {
	t.readOn()
	return t.codes[code]
}

func (t *transcript) readOn() {
	file, err := os.Open(t.path)
	if err != nil {
		return // the host makes it with the first message
	}
	defer file.Close()
	if _, err := file.Seek(t.offset, io.SeekStart); err != nil {
		return
	}
	lines := bufio.NewReader(file)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		t.offset += int64(len(line))
		if !bytes.Contains(line, []byte(receiptStart)) || !isMessage(line) {
			continue
		}
		for _, match := range receiptPattern().FindAllSubmatch(line, -1) {
			t.codes[string(match[2])] = true
		}
	}
}

// isMessage tells a line that the model is sent from one that only notes what the host has queued.
func isMessage(line []byte) bool {
	var entry struct{ Type string }
	err := json.Unmarshal(line, &entry)
	return err == nil && (entry.Type == "user" || entry.Type == "attachment")
}
