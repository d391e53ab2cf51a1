package text

import (
	"bytes"
	"fmt"
	"mime"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

var firstEditionXMLEncoding = lazyregexp.New(`^<\?xml[^>]{1,100}encoding=["']([\w.:-]+)["']`)

// DecodeFirstEdition decodes as release 1d11048 did. Conditions stored by it hold hashes
// and patterns of its result, so that must never change.
//
// It differs from [Decode] in three ways. Valid UTF-8 is UTF-8, whatever the markup declares.
// Other HTML that declares nothing is mostly taken for Windows-1252. A malformed Content-Type has no charset.
func DecodeFirstEdition(raw []byte, contentType string) (string, error) {
	mediaType, params, _ := mime.ParseMediaType(contentType)
	declared, name := charset.Lookup(params["charset"])
	marked := bytes.HasPrefix(raw, []byte("\xef\xbb\xbf")) || bytes.HasPrefix(raw, []byte("\xff\xfe")) || bytes.HasPrefix(raw, []byte("\xfe\xff"))
	enc := unicode.UTF8
	switch {
	case marked:
	case declared != nil && name != "utf-8":
		enc = declared
	case utf8.Valid(raw):
		return asString(raw), nil
	case declared != nil:
	case params["charset"] != "":
		return Decode(raw, contentType) // the release failed on an unknown charset, so it stored nothing of such a text
	case mediaType == "text/html":
		if found, _, _ := charset.DetermineEncoding(raw, mediaType); found != encoding.Nop {
			enc = found
		}
	default:
		if m := firstEditionXMLEncoding().FindSubmatch(raw); m != nil {
			if found, _ := charset.Lookup(string(m[1])); found != nil {
				enc = found
			}
		}
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(enc.NewDecoder()), raw)
	if err != nil {
		return "", fmt.Errorf("decode the text: %w", err)
	}
	return strings.ToValidUTF8(asString(text), "\uFFFD"), nil
}
