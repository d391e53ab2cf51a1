package document

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
)

// value is a part of a document as a tree, so that parts from different lines can be put together.
// A changed copy shares the members that it leaves alone.
type value struct {
	key     string // in its parent, if that is an object
	line    int
	raw     []byte // the JSON of a scalar; the opening bracket of an object or a list
	members []value

	isDefault bool   // it is written in the document's defaults
	fault     *fault // why it could not be filled in. That is no error unless the value is used.
}

// fault is a placeholder that cannot be filled in.
type fault struct{ placeholder, problem string }

// tree returns the value of one of d's nodes.
func (d Document) tree(n node, isDefault bool) value {
	v := value{key: n.key, line: n.line, raw: d.part(n).JSON, isDefault: isDefault}
	if v.isObject() || v.isList() {
		v.raw = v.raw[:1]
	}
	for _, child := range n.children {
		v.members = append(v.members, d.tree(child, isDefault))
	}
	return v
}

func (v value) startsWith(char byte) bool { return len(v.raw) > 0 && v.raw[0] == char }
func (v value) isObject() bool            { return v.startsWith('{') }
func (v value) isList() bool              { return v.startsWith('[') }
func (v value) isString() bool            { return v.startsWith('"') }
func (v value) isNull() bool              { return v.startsWith('n') }
func (v value) isScalar() bool            { return !v.isObject() && !v.isList() && !v.isNull() }

// text returns a string's text, and a number or a boolean as it is written.
func (v value) text() string {
	text := string(v.raw)
	if v.isString() {
		_ = json.Unmarshal(v.raw, &text) // it was read as JSON
	}
	return text
}

// member returns an object's value for key, or the zero value.
func (v value) member(key string) (value, bool) {
	i := slices.IndexFunc(v.members, func(m value) bool { return m.key == key })
	if i < 0 || !v.isObject() {
		return value{}, false
	}
	return v.members[i], true
}

// firstSet returns the first of the keys for which an object has a value other than null, or "".
func (v value) firstSet(keys ...string) string {
	for _, key := range keys {
		if m, ok := v.member(key); ok && !m.isNull() {
			return key
		}
	}
	return ""
}

// without returns an object less some of its keys.
func (v value) without(keys ...string) value {
	v.members = slices.DeleteFunc(slices.Clone(v.members), func(m value) bool { return slices.Contains(keys, m.key) })
	return v
}

// with returns an object with m in place of any member that has its key.
func (v value) with(m value) value {
	v = v.without(m.key)
	v.members = append(v.members, m)
	return v
}

// size is about the length of v as JSON.
func (v value) size() int {
	size := len(v.key) + len(v.raw) + len(`"":,`)
	for _, m := range v.members {
		size += m.size()
	}
	return size
}

// errTooLarge says that a value does not fit in the room that is left for it.
var errTooLarge = errors.New("too large")

// appendJSON writes v, unless out would grow past limit.
func (v value) appendJSON(out []byte, limit int) ([]byte, error) {
	if len(out)+len(v.raw) > limit {
		return nil, errTooLarge
	}
	out = append(out, v.raw...)
	for i, m := range v.members {
		if i > 0 {
			out = append(out, ',')
		}
		if v.isObject() {
			out = append(appendString(out, m.key), ':')
		}
		var err error
		if out, err = m.appendJSON(out, limit); err != nil {
			return nil, err
		}
	}
	switch {
	case v.isObject():
		out = append(out, '}')
	case v.isList():
		out = append(out, ']')
	}
	return out, nil
}

// firstFault returns the first fault in v, and the path to it, such as ".if.allow[2]".
func (v value) firstFault() (path string, found *fault) {
	if v.fault != nil {
		return "", v.fault
	}
	for i, m := range v.members {
		path, found := m.firstFault()
		switch {
		case found == nil:
		case v.isList():
			return "[" + strconv.Itoa(i) + "]" + path, found
		default:
			return "." + m.key + path, found
		}
	}
	return "", nil
}

// lines returns where v and its members are written. The nodes have no offsets.
func (v value) lines() node {
	n := node{key: v.key, line: v.line, isDefault: v.isDefault}
	for i, m := range v.members {
		child := m.lines()
		if v.isList() {
			child.key = strconv.Itoa(i)
		}
		n.children = append(n.children, child)
	}
	return n
}
