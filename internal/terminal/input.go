package terminal

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"golang.org/x/sys/unix"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

const (
	maxWrite = 64 << 10 // bytes, once escapes are replaced
	// writeTimeout ends a write to a program that does not read.
	writeTimeout = 5 * time.Second
)

var inputEscapes = lazyregexp.New(`\\[nrt\\]|\\x[[:xdigit:]]{2}|(?:\\u[[:xdigit:]]{4})+`)

// ParseKeys turns the escapes \n \r \t \xNN \uNNNN and \\ into what they stand for. Any other backslash stays.
func ParseKeys(data string) ([]byte, error) {
	if data == "" {
		return nil, invalid("data", `data: missing; give what to type, with \n for Enter`)
	}
	// Anything longer is too long however it is escaped.
	if len(data) <= len(`\u0000`)*maxWrite {
		data = inputEscapes().ReplaceAllStringFunc(data, unescape)
	}
	if len(data) > maxWrite {
		return nil, invalid("data", "data: more than %d bytes (64 KB); write it in parts, or to a file", maxWrite)
	}
	return []byte(data), nil
}

func unescape(escape string) string {
	if escape[1] != 'u' {
		text, _ := strconv.Unquote(`"` + escape + `"`) // Go has the same escapes.
		return text
	}
	var units []uint16 // A run of \u escapes is decoded together, so that surrogates pair up.
	for digits := range strings.SplitSeq(escape[2:], `\u`) {
		unit, _ := strconv.ParseUint(digits, 16, 16)
		units = append(units, uint16(unit))
	}
	return string(utf16.Decode(units))
}

// Write types keys. If it fails, the error says how many got through.
func (t *Terminal) Write(keys []byte) error {
	if err := t.CheckRunning(); err != nil {
		return err
	}
	t.writeMu.Lock()
	defer t.writeMu.Unlock()
	if t.readsByLine() {
		for line := range bytes.FieldsFuncSeq(keys, endsInputLine) {
			if len(line) > maxInputLine {
				return invalid("data", "data: a line of %d bytes, and the terminal would drop all past %d; nothing was written, so break it up or use a file", len(line), maxInputLine)
			}
		}
	}
	_ = t.pty.SetWriteDeadline(time.Now().Add(writeTimeout)) // It fails only on a closed PTY, which the write reports.
	n, err := t.pty.Write(keys)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return conflict("the program is not reading its input: %d of %d bytes were written", n, len(keys))
	case err != nil:
		return conflict("the terminal closed after %d of %d bytes", n, len(keys))
	}
	return nil
}

// endsInputLine is true of Enter and Ctrl-D.
func endsInputLine(r rune) bool { return r == '\n' || r == '\r' || r == '\x04' }

// readsByLine reports whether the PTY is in canonical mode. A closed one is not.
func (t *Terminal) readsByLine() (canonical bool) {
	conn, err := t.pty.SyscallConn()
	if err != nil {
		return false
	}
	_ = conn.Control(func(fd uintptr) {
		termios, err := unix.IoctlGetTermios(int(fd), getTermios)
		canonical = err == nil && termios.Lflag&unix.ICANON != 0
	})
	return canonical
}
