package text

import (
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

var (
	xmlEncoding = lazyregexp.New(`^\s*<\?xml\s[^>]*encoding\s*=\s*["']([\w.:-]+)["']`)
	metaCharset = lazyregexp.New(`(?i)<meta\s[^>]*charset[^>]*>`)
	// charsetParameter finds the first charset of a Content-Type. Package mime gives none if any other parameter is malformed.
	charsetParameter = lazyregexp.New(`(?i);\s*charset\s*=\s*"?[^\s";,]+"?`)
	// controlCharacter matches those that no text has. Tabs, line and page breaks and escapes are not among them.
	controlCharacter = lazyregexp.New(`[\x00-\x08\x0e-\x1a]`)
	// textType and binaryType match the media types that say what their content is. Many, such as application/octet-stream, do not.
	textType   = lazyregexp.New(`^text/|[/+-](json|ndjson|xml|yaml|toml|javascript)$`)
	binaryType = lazyregexp.New(`^(image|audio|video|font)/|^application/(pdf|zip|gzip|x-gzip|wasm)$`)
)

// Decode goes by a byte order mark, the charset of the Content-Type, or the one that XML or HTML
// declares, in that order. As in a browser, an unknown charset counts as none.
// Anything else is UTF-8. Bytes that cannot be decoded become U+FFFD.
// The text may share the memory of raw, which must not change afterwards.
func Decode(raw []byte, contentType string) (string, error) {
	declared := declaredEncoding(raw, contentType)
	if declared == nil && utf8.Valid(raw) {
		return strings.TrimPrefix(asString(raw), "\uFEFF"), nil
	}
	decoder := cmp.Or(declared, unicode.UTF8).NewDecoder()
	text, _, err := transform.Bytes(unicode.BOMOverride(decoder), raw)
	if err != nil {
		return "", fmt.Errorf("decode the text: %w", err)
	}
	return strings.ToValidUTF8(asString(text), "\uFFFD"), nil
}

// declaredEncoding returns nil for UTF-8, whether that is declared or nothing is.
func declaredEncoding(raw []byte, contentType string) encoding.Encoding {
	mediaType, _, _ := mime.ParseMediaType(contentType)
	// The library would search whatever else it was shown for a meta element, even in JSON.
	found, name, certain := charset.DetermineEncoding(possibleMark(raw), "text/plain"+charsetParameter().FindString(contentType))
	if !certain {
		found, name = encodingInMarkup(raw, mediaType)
	}
	if name == "utf-8" {
		return nil
	}
	return found
}

// possibleMark returns the bytes that may be a byte order mark. No mark begins in ASCII.
func possibleMark(raw []byte) []byte {
	const longestMark = 3
	if len(raw) == 0 || raw[0] < utf8.RuneSelf {
		return nil
	}
	return raw[:min(len(raw), longestMark)]
}

func encodingInMarkup(raw []byte, mediaType string) (found encoding.Encoding, name string) {
	if match := xmlEncoding().FindSubmatch(raw); match != nil {
		found, name = charset.Lookup(string(match[1]))
		if strings.HasPrefix(name, "utf-16") {
			return nil, "" // the declaration could not have been read if it were true
		}
		return found, name
	}
	if mediaType != "text/html" {
		return nil, ""
	}
	found, name = encodingInMeta(raw)
	if found == nil && !utf8.Valid(raw) {
		// The library reads only the first kilobyte, and a browser honours a later meta too.
		return encodingInMeta(metaCharset().Find(raw))
	}
	return found, name
}

// encodingInMeta returns nil unless a meta element declares an encoding.
func encodingInMeta(page []byte) (found encoding.Encoding, name string) {
	found, name, _ = charset.DetermineEncoding(page, "")
	// The library gives these two values only as guesses. It wraps an encoding that is declared.
	if found == charmap.Windows1252 || found == encoding.Nop {
		return nil, ""
	}
	return found, name
}

// IsBinary reports whether a reply is something other than text, such as a PDF, an image or an archive.
// Where the Content-Type does not say, it is text if it decodes without loss and has no control characters.
func IsBinary(raw []byte, contentType string) bool {
	if len(raw) == 0 {
		return false
	}
	mediaType, _, _ := mime.ParseMediaType(contentType)
	sniffed := Sniff(raw)
	switch {
	case textType().MatchString(cmp.Or(mediaType, sniffed)):
		return binaryType().MatchString(sniffed) && !utf8.Valid(raw) // a download under a server's default type
	case !textType().MatchString(sniffed):
		return true
	}
	decoded, err := Decode(raw, contentType)
	return err != nil || !utf8.Valid(raw) && strings.Contains(decoded, "\uFFFD")
}

// Sniff returns the media type that a browser would take from the first bytes.
// Some signatures are plain letters, such as a bitmap's "BM", so any but a PDF's counts only beside control characters.
func Sniff(raw []byte) string {
	mediaType, _, _ := strings.Cut(http.DetectContentType(raw), ";")
	if binaryType().MatchString(mediaType) && mediaType != "application/pdf" && !controlCharacter().Match(raw) {
		return "text/plain"
	}
	return mediaType
}
