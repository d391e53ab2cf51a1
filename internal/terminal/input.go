package terminal

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"golang.org/x/sys/unix"
)

const (
	maxWrite = 64 << 10
	// writePatience ends a write to a program that does not read.
	writePatience = 5 * time.Second
)

var inputEscapes = regexp.MustCompile(`\\[nrt\\]|\\x[[:xdigit:]]{2}|(?:\\u[[:xdigit:]]{4})+`)

// Keys turns the escapes \n \r \t \xNN \uNNNN and \\ into what they stand for. Any other backslash stays.
func Keys(data string) ([]byte, error) {
	if data == "" {
		return nil, errors.New(`data: missing; give what to type, with \n for Enter`)
	}
	if len(data) <= len(`\u0000`)*maxWrite {
		data = inputEscapes.ReplaceAllStringFunc(data, unescape)
	}
	if len(data) > maxWrite {
		return nil, fmt.Errorf("data: more than %d bytes (64 KB); write it in parts, or to a file", maxWrite)
	}
	return []byte(data), nil
}

func unescape(escape string) string {
	if escape[1] != 'u' {
		text, _ := strconv.Unquote(`"` + escape + `"`) // Go has the same ones
		return text
	}
	var units []uint16 // a run of them, so that surrogates pair up
	for digits := range strings.SplitSeq(escape[2:], `\u`) {
		unit, _ := strconv.ParseUint(digits, 16, 16)
		units = append(units, uint16(unit))
	}
	return string(utf16.Decode(units))
}

// Write types keys. If it fails, the error says how many got through.
func (t *Terminal) Write(keys []byte) error {
	if err := t.Running(); err != nil {
		return err
	}
	t.typing.Lock()
	defer t.typing.Unlock()
	if t.readsByLine() {
		for line := range bytes.FieldsFuncSeq(keys, func(r rune) bool { return r == '\n' || r == '\r' || r == '\x04' }) {
			if len(line) > maxInputLine {
				return fmt.Errorf("data: a line of %d bytes, and the terminal would drop all past %d; nothing was written, so break it up or use a file", len(line), maxInputLine)
			}
		}
	}
	_ = t.pty.SetWriteDeadline(time.Now().Add(writePatience)) // it fails only once closed, as the write then does
	n, err := t.pty.Write(keys)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("the program is not reading its input: %d of %d bytes were written", n, len(keys))
	case err != nil:
		return fmt.Errorf("the terminal closed after %d of %d bytes", n, len(keys))
	}
	return nil
}

func (t *Terminal) readsByLine() (canonical bool) {
	if raw, err := t.pty.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // if it has closed, the write will say so
			modes, err := unix.IoctlGetTermios(int(fd), getModes)
			canonical = err == nil && modes.Lflag&unix.ICANON != 0
		})
	}
	return canonical
}
