package sandbox

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dop251/goja"
)

// maxDepth is that of encoding/json, so that whatever the server accepts can be read here.
const maxDepth = 10000

// decoder builds JavaScript values straight from JSON text. It is several times faster than goja's
// JSON.parse, and unlike encoding/json it keeps lone surrogates.
type decoder struct {
	vm    *goja.Runtime
	text  string
	at    int
	depth int
	exact bool // integers that a number would round become strings
}

func decodeJSON(vm *goja.Runtime, text string, exact bool) (goja.Value, error) {
	d := decoder{vm: vm, text: wellFormed(text), exact: exact}
	v := d.value()
	if d.peek(); v == nil || d.at < len(d.text) {
		return nil, fmt.Errorf("invalid or too deeply nested JSON at byte %d", d.at)
	}
	return v, nil
}

// wellFormed replaces invalid UTF-8. The test comes first since it is many times faster than the mending.
func wellFormed(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// peek skips white space and returns the next byte, or 0 at the end.
func (d *decoder) peek() byte {
	for ; d.at < len(d.text); d.at++ {
		if c := d.text[d.at]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

// take consumes s if it comes next.
func (d *decoder) take(s string) bool {
	if !strings.HasPrefix(d.text[d.at:], s) {
		return false
	}
	d.at += len(s)
	return true
}

func (d *decoder) punctuation(c byte) bool {
	if d.peek() != c {
		return false
	}
	d.at++
	return true
}

// value returns nil for invalid text, as do the methods below.
func (d *decoder) value() (v goja.Value) {
	switch c := d.peek(); {
	case c == '"':
		return d.string()
	case c == '{' || c == '[':
		if d.depth == maxDepth {
			return nil
		}
		d.at++
		d.depth++
		if c == '{' {
			v = d.object()
		} else {
			v = d.array()
		}
		d.depth--
		return v
	case c == '-' || '0' <= c && c <= '9':
		return d.number()
	case d.take("true"):
		return d.vm.ToValue(true)
	case d.take("false"):
		return d.vm.ToValue(false)
	case d.take("null"):
		return goja.Null()
	}
	return nil
}

// assign sets a key that a Go string cannot spell.
var assign = sync.OnceValue(func() *goja.Program {
	return goja.MustCompile("", "(object, key, value) => { object[key] = value }", true)
})

func (d *decoder) object() goja.Value {
	o := d.vm.NewObject()
	for first := true; !d.punctuation('}'); first = false {
		if !first && !d.punctuation(',') || d.peek() != '"' {
			return nil
		}
		key, units, ok := d.characters()
		if !ok || !d.punctuation(':') {
			return nil
		}
		v := d.value()
		switch {
		case v == nil:
			return nil
		case units == nil:
			define(o, key, v)
		default:
			set, _ := goja.AssertFunction(must(d.vm.RunProgram(assign())))
			must(set(nil, o, goja.StringFromUTF16(units), v))
		}
	}
	return o
}

func (d *decoder) array() goja.Value {
	var items []any
	for !d.punctuation(']') {
		if len(items) > 0 && !d.punctuation(',') {
			return nil
		}
		v := d.value()
		if v == nil {
			return nil
		}
		items = append(items, v)
	}
	return d.vm.NewArray(items...)
}

func (d *decoder) digits() bool {
	from := d.at
	for d.at < len(d.text) && '0' <= d.text[d.at] && d.text[d.at] <= '9' {
		d.at++
	}
	return d.at > from
}

func (d *decoder) number() goja.Value {
	from := d.at
	d.take("-")
	if !d.take("0") && !d.digits() {
		return nil
	}
	whole := d.at
	if d.take(".") && !d.digits() {
		return nil
	}
	if d.take("e") || d.take("E") {
		if !d.take("+") {
			d.take("-")
		}
		if !d.digits() {
			return nil
		}
	}
	text := d.text[from:d.at]
	if d.at == whole && text != "-0" {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil && -1<<53 <= n && n <= 1<<53 {
			return d.vm.ToValue(n)
		}
		if d.exact {
			return d.vm.ToValue(text)
		}
	}
	f, _ := strconv.ParseFloat(text, 64) // Out of range gives an infinity, as in JavaScript.
	return d.vm.ToValue(f)
}

func (d *decoder) string() goja.Value {
	s, units, ok := d.characters()
	switch {
	case !ok:
		return nil
	case units != nil:
		return goja.StringFromUTF16(units)
	}
	return d.vm.ToValue(s)
}

// characters reads a string. One with an escaped surrogate comes as UTF-16 units, any other as text.
func (d *decoder) characters() (text string, units []uint16, ok bool) {
	d.at++
	var unescaped []byte
	for from := d.at; d.at < len(d.text) && d.text[d.at] >= ' '; {
		switch d.text[d.at] {
		case '"':
			text = d.text[from:d.at]
			d.at++
			if len(unescaped) > 0 {
				text = string(unescaped) + text
			}
			if units != nil {
				return "", appendUnits(units, text), true
			}
			return text, nil, true
		case '\\':
			unescaped = append(unescaped, d.text[from:d.at]...)
			unit, ok := d.escape()
			if !ok {
				return "", nil, false
			}
			if utf16.IsSurrogate(rune(unit)) {
				units, unescaped = append(appendUnits(units, string(unescaped)), unit), unescaped[:0]
			} else {
				unescaped = utf8.AppendRune(unescaped, rune(unit))
			}
			from = d.at
		default:
			d.at++
		}
	}
	return "", nil, false
}

func (d *decoder) escape() (uint16, bool) {
	rest := d.text[d.at+1:]
	if len(rest) >= 5 && rest[0] == 'u' {
		d.at += 6
		unit, err := strconv.ParseUint(rest[1:5], 16, 16)
		return uint16(unit), err == nil
	}
	if rest != "" {
		if i := strings.IndexByte(`"\/bfnrt`, rest[0]); i >= 0 {
			d.at += 2
			return uint16("\"\\/\b\f\n\r\t"[i]), true
		}
	}
	return 0, false
}

func appendUnits(units []uint16, text string) []uint16 {
	for _, r := range text {
		units = utf16.AppendRune(units, r)
	}
	return units
}
