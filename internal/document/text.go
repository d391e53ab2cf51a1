package document

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// encodings are those that a file may have, by the index of a NUL in its first two bytes.
// That is all that tells UTF-16 without a byte order mark: it starts with an ASCII character.
var encodings = map[int]encoding.Encoding{
	-1: encoding.Nop, // UTF-8
	0:  unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	1:  unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
}

// Text returns a file's contents as UTF-8 with "\n" line ends and no byte order
// mark. It reads UTF-8 and UTF-16. Any other bytes are an error that gives their line.
func Text(raw []byte) (string, error) {
	unmarked := encodings[bytes.IndexByte(raw[:min(len(raw), 2)], 0)]
	decoded, _, err := transform.Bytes(unicode.BOMOverride(unmarked.NewDecoder()), raw)
	if err != nil {
		return "", err
	}
	text := strings.ReplaceAll(string(decoded), "\r\n", "\n")
	text = strings.ReplaceAll(text, "\r", "\n")
	// The decoder puts U+FFFD in place of bad UTF-16, but a file may also hold that character.
	bad := "\x00"
	if strings.Contains(text, "\uFFFD") && !isLossless(raw, decoded) {
		bad += "\uFFFD"
	}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if !utf8.ValidString(line) || strings.ContainsAny(line, bad) {
			return "", fmt.Errorf("line %d is not UTF-8 text; save the file as UTF-8", number)
		}
	}
	return text, nil
}

// isLossless reports whether decoded encodes to raw again, but for a byte order mark.
func isLossless(raw, decoded []byte) bool {
	for _, e := range encodings {
		again, err := e.NewEncoder().Bytes(decoded)
		if err == nil && bytes.HasSuffix(raw, again) {
			return true
		}
	}
	return false
}
