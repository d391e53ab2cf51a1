package document

import (
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

var (
	valueEnd      = lazyregexp.New(`(?m)[\]}"']|\w\b|$`)
	commaAfter    = lazyregexp.New(`^[ \t]*, ?`)
	commaBefore   = lazyregexp.New(`,\s*$`)
	emptiedLine   = lazyregexp.New(`(?m)^[ \t]*\x00[ \t]*\n|\x00`)
	commentOpener = lazyregexp.New(`#|//|/\*`)
)

// Remove takes out what is at a path, if anything. The last part of the path may be an index
// in a list. The keys above it go too if that leaves them empty, unless they hold a comment.
func Remove(path ...string) Edit {
	return func(name string, raw []byte) ([]byte, error) {
		edited, err := cut(name, raw, path)
		if err != nil || slices.Equal(edited, raw) {
			return edited, err
		}
		for depth := len(path) - 1; depth > 0; depth-- {
			parent, _ := Lookup(name, edited, path[:depth]...) // cut has read it
			if !isEmpty(parent) {
				break
			}
			pruned, err := cut(name, edited, path[:depth])
			if err != nil || countComments(pruned) < countComments(edited) {
				break
			}
			edited = pruned
		}
		return edited, nil
	}
}

func isEmpty(value any) bool { return slices.Contains([]string{"null", "{}", "[]"}, Quote(value)) }

func countComments(raw []byte) int {
	text, _ := Text(raw) // it has been parsed
	return len(commentOpener().FindAllString(text, -1))
}

// cut takes out just what is at a path, if anything.
func cut(name string, raw []byte, path []string) ([]byte, error) {
	d, err := newDraft(name, raw)
	if err != nil {
		return nil, err
	}
	target := d.root
	for _, key := range path {
		i := slices.IndexFunc(target.children, func(child node) bool { return child.key == key })
		if i < 0 {
			return raw, nil
		}
		target = target.children[i]
	}
	parentPath, key := path[:len(path)-1], path[len(path)-1]
	list, inList := d.at(parentPath).([]any)
	opening := keyPattern(key)
	if inList {
		index, _ := strconv.Atoi(key) // it is a node's key
		_, _ = d.set(parentPath, Quote(slices.Delete(list, index, index+1)))
		opening = `\{`
	} else {
		delete(d.at(parentPath).(map[string]any), key)
	}
	texts := d.without(regexp.MustCompile(opening), target.line, inList)
	edited, err := d.choose(texts)
	if err != nil && len(parentPath) > 0 && isEmpty(d.at(parentPath)) {
		// In YAML, a key with nothing under it has the value null.
		_, _ = d.set(parentPath, "null")
		return d.choose(texts)
	}
	return edited, err
}

// without gives the text without a piece that opens on a line, for ever longer pieces.
// A comma goes with it: that after a key's value, or that before an item, as they are inserted.
func (d *draft) without(opening *regexp.Regexp, line int, isItem bool) iter.Seq[string] {
	lines := strings.SplitAfter(d.text, "\n")
	offset := len(strings.Join(lines[:line-1], ""))
	return func(yield func(string) bool) {
		for _, start := range opening.FindAllStringIndex(lines[line-1], -1) {
			head, rest := d.text[:offset+start[0]], d.text[offset+start[1]:]
			for _, end := range valueEnd().FindAllStringIndex(rest, -1) {
				tail := rest[end[1]:]
				if !isWhole(d.text[len(head) : len(d.text)-len(tail)]) {
					continue // what is left of a string might pass for a comment
				}
				pairs := [][2]string{{head, commaAfter().ReplaceAllString(tail, "")}, {commaBefore().ReplaceAllString(head, ""), tail}}
				if isItem || pairs[0][1] == tail {
					slices.Reverse(pairs)
				}
				for _, pair := range pairs {
					// No text holds a NUL, so one can mark the gap.
					if !yield(emptiedLine().ReplaceAllString(pair[0]+"\x00"+pair[1], "")) {
						return
					}
				}
			}
		}
	}
}

// isWhole reports whether a piece of a text closes every quote and bracket that it opens.
func isWhole(piece string) bool {
	_, asYAML := Parse("", []byte(piece))
	_, asJSON := Parse(".json", []byte("{"+piece+"\n}"))
	return asYAML == nil || asJSON == nil
}
