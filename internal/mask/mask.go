// Package mask takes secrets out of text, however they are escaped.
package mask

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// Stars stands for a secret.
	Stars = "***"
	// telling is how much of a secret is masked where the rest is missing.
	telling = 12
	// layers is how many escapings deep a secret is found, as in a URL inside JSON.
	layers = 2
)

// Masker takes secrets out of text. A nil one has no secrets.
type Masker struct {
	forms    []string
	shortest int
}

// stretch is a part of a text, in bytes.
type stretch struct{ start, end int }

// New returns nil if there is no secret.
func New(secrets []string) *Masker {
	var forms []string
	for _, s := range secrets {
		if s == "" {
			continue
		}
		forms = append(forms, s, strings.ToLower(s), strings.ReplaceAll(s, " ", "+"), html.EscapeString(s))
		forms = append(forms, base64Forms(s)...)
		for line := range strings.Lines(s) { // a log shows a key line by line
			if line = strings.TrimSpace(line); len(line) >= 2*telling {
				forms = append(forms, line)
			}
		}
	}
	if len(forms) == 0 {
		return nil
	}
	slices.Sort(forms)
	m := &Masker{forms: slices.Compact(forms), shortest: len(forms[0])}
	for _, form := range m.forms {
		m.shortest = min(m.shortest, len(form))
	}
	return m
}

// base64Forms returns the secret's encoding, and what is left of it at each
// offset in a longer text: the characters that depend on the secret alone.
func base64Forms(secret string) (forms []string) {
	for _, enc := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		forms = append(forms, enc.EncodeToString([]byte(secret)))
		for offset := range 3 {
			whole := enc.EncodeToString(append(make([]byte, offset), secret...))
			if start, end := (offset*8+5)/6, (offset+len(secret))*8/6; end-start >= 7 {
				forms = append(forms, whole[start:end])
			}
		}
	}
	return forms
}

// Text masks each secret.
func (m *Masker) Text(s string) string { return m.replace(s, 0, false) }

// Tail is Text for s[from:], which may begin in the middle of a secret.
func (m *Masker) Tail(s string, from int) string { return m.replace(s, from, false) }

// Message is Text for errors and logs, which may have cut a secret short.
func (m *Masker) Message(s string) string { return m.replace(s, 0, true) }

func (m *Masker) replace(s string, from int, cutShort bool) string {
	if m == nil {
		return s[from:]
	}
	found := m.find(s, cutShort, layers)
	if len(found) == 0 {
		return s[from:]
	}
	slices.SortFunc(found, func(a, b stretch) int { return a.start - b.start })
	var out strings.Builder
	done := from
	for _, f := range found {
		if f.start < done && f.end > done && out.Len() == 0 {
			f.start = done
		}
		if f.start >= done {
			out.WriteString(s[done:f.start])
			out.WriteString(Stars)
		}
		done = max(done, f.end)
	}
	return out.String() + s[done:]
}

// find looks in s, then in what s becomes when a layer of escapes is undone.
func (m *Masker) find(s string, cutShort bool, depth int) (found []stretch) {
	if len(s) < m.shortest {
		return nil
	}
	for _, form := range m.forms {
		head := form
		if cutShort {
			head = form[:min(len(form), telling)]
		}
		for at := 0; ; {
			i := strings.Index(s[at:], head)
			if i < 0 {
				break
			}
			start, n := at+i, len(head)
			for n < len(form) && start+n < len(s) && s[start+n] == form[n] {
				n++
			}
			at = start + n
			found = append(found, stretch{start, at})
		}
	}
	if depth == 0 {
		return found
	}
	for _, e := range escapings {
		if strings.IndexByte(s, e.lead) < 0 {
			continue
		}
		plain := e.undo(s, nil)
		if len(plain) == len(s) {
			continue
		}
		if inner := m.find(plain, cutShort, depth-1); len(inner) > 0 {
			origins := make([]int, 0, len(plain)+1)
			e.undo(s, &origins)
			origins = append(origins, len(s))
			for _, f := range inner {
				found = append(found, stretch{origins[f.start], origins[f.end]})
			}
		}
	}
	return found
}

// escaping is a way of writing characters that starts with the byte lead.
type escaping struct {
	lead byte
	// read appends what the escape at the start of s stands for. Its width is 0 if there is none.
	read func(out []byte, s string) (_ []byte, width int)
}

var escapings = []escaping{{'\\', readBackslash}, {'%', readPercent}}

// undo returns s unescaped. It notes in origins, if given, where in s each byte came from.
func (e escaping) undo(s string, origins *[]int) string {
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); {
		width := 0
		if s[i] == e.lead {
			out, width = e.read(out, s[i:])
		}
		if width == 0 {
			out, width = append(out, s[i]), 1
		}
		for origins != nil && len(*origins) < len(out) {
			*origins = append(*origins, i)
		}
		i += width
	}
	return string(out)
}

func readPercent(out []byte, s string) ([]byte, int) {
	if n, ok := hexAfter(s, "%", 2); ok {
		return append(out, byte(n&0xff)), 3
	}
	return out, 0
}

func readBackslash(out []byte, s string) ([]byte, int) {
	if r, ok := hexAfter(s, `\u`, 4); ok {
		if low, ok := hexAfter(s[6:], `\u`, 4); ok && utf16.IsSurrogate(r) {
			return utf8.AppendRune(out, utf16.DecodeRune(r, low)), 12
		}
		return utf8.AppendRune(out, r), 6
	}
	if len(s) > 1 {
		if i := strings.IndexByte(`"\/bfnrt`, s[1]); i >= 0 {
			return append(out, "\"\\/\b\f\n\r\t"[i]), 2
		}
	}
	return out, 0
}

func hexAfter(s, prefix string, digits int) (rune, bool) {
	s, ok := strings.CutPrefix(s, prefix)
	if !ok || len(s) < digits {
		return 0, false
	}
	n, err := strconv.ParseUint(s[:digits], 16, 16)
	return rune(n & 0xffff), err == nil
}

// JSON masks the strings, keys and numbers of valid JSON, and leaves the rest as it is written.
func (m *Masker) JSON(data json.RawMessage) json.RawMessage {
	if m == nil || len(m.find(string(data), false, layers+1)) == 0 {
		return data
	}
	out := make([]byte, 0, len(data))
	for start := 0; start < len(data); {
		token := data[start:tokenEnd(data, start)]
		start += len(token)
		if len(token) >= m.shortest {
			text := string(token)
			if token[0] == '"' {
				_ = json.Unmarshal(token, &text) // if it fails, the text is masked as it is written
			}
			if clean := m.Text(text); clean != text {
				token, _ = json.Marshal(clean)
			}
		}
		out = append(out, token...)
	}
	return out
}

// tokenEnd returns the end of the string or number at data[i], or else of that byte.
func tokenEnd(data []byte, i int) int {
	switch c := data[i]; {
	case c == '"':
		for i++; i < len(data) && data[i] != '"'; i++ {
			if data[i] == '\\' {
				i++
			}
		}
	case c == '-' || '0' <= c && c <= '9':
		for i+1 < len(data) && numberBytes[data[i+1]] {
			i++
		}
	}
	return min(i+1, len(data))
}

var numberBytes = [256]bool{
	'0': true, '1': true, '2': true, '3': true, '4': true, '5': true, '6': true, '7': true, '8': true, '9': true,
	'.': true, 'e': true, 'E': true, '+': true, '-': true,
}
