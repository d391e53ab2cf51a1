package document

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestShortcutsWriteStringsAsTheLibrariesDo(t *testing.T) {
	t.Parallel()
	pieces := []string{"a", "Z", "e", "0", "1", " ", "  ", "no", "Null", "TRUE", "y", "Off", "inf", "NaN", "é", "\t", "\n", "\n ", "\n\n", ": ", "\x7f", "---", "a long run of words "}
	for _, mark := range "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~" {
		pieces = append(pieces, string(mark))
	}
	random := rand.New(rand.NewPCG(1, 2))
	var plain, quoted, blocks int
	for range 10_000 {
		var text string
		for range random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		if got, want := appendString(nil, text), encode(text); !bytes.Equal(got, want) {
			t.Errorf("as JSON: got %s, want %s", got, want)
		}
		switch {
		case isPlain(text):
			plain++
		case isSimpleLine(text):
			quoted++
		case isSimple(text):
			blocks++
			if written := block(text, ""); !readsAs(written, text) {
				t.Errorf("%q is not kept by the block %q", text, written)
			}
		}
		if got, want := oneLine(text), marshalLine(text); got != want {
			t.Errorf("%q is written %s, want %s", text, got, want)
		}
	}
	if plain < 500 || quoted < 100 || blocks < 100 {
		t.Errorf("only %d strings were plain, %d quoted and %d blocks", plain, quoted, blocks)
	}
}
