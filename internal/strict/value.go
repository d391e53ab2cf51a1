package strict

import (
	"bytes"
	"encoding/json"
	"iter"
)

const (
	whitespace    = " \t\r\n"
	byteOrderMark = "\uFEFF"
)

// value is a piece of valid JSON. No tree is built of it, since that would take thirty times its size.
type value struct {
	raw    []byte
	key    string // its name in the object around it
	offset int    // where it begins in the object or list around it
}

func (v value) isNull() bool { return v.raw[0] == 'n' }

// display returns the value as an error shows it. An object or a list may hold secrets, and gives "".
func (v value) display() string {
	if v.raw[0] == '{' || v.raw[0] == '[' {
		return ""
	}
	if v.raw[0] == '"' {
		return Text(v.raw)
	}
	if v.isNull() {
		return ""
	}
	return string(v.raw)
}

// Text returns the text of a valid JSON string.
func Text(quoted []byte) string {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1])
	}
	var text string
	_ = json.Unmarshal(quoted, &text) // it is valid
	return text
}

// members gives the members of an object or a list in order. Any other value has none.
func (v value) members() iter.Seq2[int, value] {
	return func(yield func(int, value) bool) {
		isObject := v.raw[0] == '{'
		if !isObject && v.raw[0] != '[' {
			return
		}
		at := 1
		for i := 0; ; i++ {
			member := v.memberAfter(at)
			if len(member.raw) == 0 {
				return
			}
			if isObject {
				key := member.display()
				member = v.memberAfter(member.offset + len(member.raw))
				member.key = key
			}
			if !yield(i, member) {
				return
			}
			at = member.offset + len(member.raw)
		}
	}
}

// memberAfter returns the next key or value from an offset on. At the closing bracket it is empty.
func (v value) memberAfter(offset int) value {
	rest := skipSeparators(v.raw[offset:])
	return value{raw: rest[:valueLength(rest)], offset: len(v.raw) - len(rest)}
}

// skipSeparators returns valid JSON from its next key, value or closing bracket on.
func skipSeparators(rest []byte) []byte {
	for rest[0] <= ' ' || rest[0] == ',' || rest[0] == ':' {
		rest = rest[1:]
	}
	return rest
}

// valueLength measures the value with which the rest of a valid object or list begins.
func valueLength(rest []byte) int {
	if rest[0] != '"' && rest[0] != '{' && rest[0] != '[' {
		return bytes.IndexAny(rest, whitespace+",]}")
	}
	depth := 0
	for i := 0; ; i++ {
		switch rest[i] {
		case '"':
			i = closingQuote(rest, i)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if depth == 0 {
			return i + 1
		}
	}
}

// closingQuote returns the offset of the quote that ends the valid string that starts at open.
func closingQuote(data []byte, open int) int {
	for end := open; ; {
		end += 1 + bytes.IndexByte(data[end+1:], '"')
		backslashes := 0
		for data[end-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return end
		}
	}
}

// FirstValue returns the key or value with which the rest of a valid object or list begins.
func FirstValue(rest []byte) []byte { return rest[:valueLength(rest)] }

// Keys returns the keys of the object that [Decode] has read from data. Null has none.
func Keys(data []byte) []string {
	var keys []string
	for key := range Members(bytes.Trim(data, byteOrderMark+whitespace)) {
		keys = append(keys, key)
	}
	return keys
}

// Members gives the keys and values of an object, or the values of a list with empty keys.
// Any other value has none. Data must be valid JSON with no space around it, and is not copied.
func Members(data []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for _, member := range (value{raw: data}).members() {
			if !yield(member.key, member.raw) {
				return
			}
		}
	}
}
