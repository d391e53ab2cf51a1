package jsrt

import (
	"reflect"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/ast"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/sandbox/internal/wire"
)

// Without the flag u, a pattern holds most emoji as two halves. goja's engine takes any half for any
// other when it compiles the pattern, so that /🔴|🟢/ matches neither. With the flag it is right.
// So the flag is added, unless it changes what the pattern says of an emoji. Such a pattern is refused,
// except in a script of the first edition, which runs on as it did.

const (
	wholeEmoji = `(?:[\x{10000}-\x{10FFFF}]|\\ud[89ab]\w\w\\ud[c-f]\w\w)`
	halfEmoji  = `\\ud[89a-f]`

	emojiAdvice = "a regular expression with an emoji needs the flag u here; add it, and write the emoji whole or as \\p{Extended_Pictographic}"
)

var (
	emojiOrHalf = lazyregexp.New(`(?i)` + wholeEmoji + `|` + halfEmoji)
	halfRange   = lazyregexp.New(`\\ud800-\\ud[bf]ff|\\udc00-\\udfff`)
	// halvesApart finds an emoji in a class or before a quantifier, where each half counts on its own.
	halvesApart = lazyregexp.New(`(?:^|[^\\])\[(?:\\.|[^\]\\])*` + wholeEmoji + `|` + wholeEmoji + `[*+?{]`)
)

// safeFlags returns the flags with which goja tells a pattern's emoji apart. If there are none, it returns those given, and false.
func safeFlags(pattern, flags string) (string, bool) {
	text := strings.ToLower(pattern)
	if strings.Contains(flags, "u") || !emojiOrHalf().MatchString(withoutHalfRange(text)) {
		return flags, true
	}
	for _, match := range emojiOrHalf().FindAllString(text, -1) {
		isHalf := strings.Count(match, `\`) == 1
		if isHalf {
			return flags, false
		}
	}
	if halvesApart().MatchString(text) || !compilesWithU(pattern) {
		return flags, false
	}
	return flags + "u", true
}

// withoutHalfRange removes a range of all first halves, all second halves or both. The engine gets one such range
// right, however often it is written, if the pattern has no other half.
func withoutHalfRange(pattern string) string {
	first := halfRange().FindString(pattern)
	return strings.ReplaceAll(pattern, first, "")
}

// compilesWithU is false for a pattern that the flag u makes invalid, as it does one with a needless backslash.
func compilesWithU(pattern string) bool {
	vm := goja.New()
	_, err := vm.New(vm.Get("RegExp"), vm.ToValue(pattern), vm.ToValue("u"))
	return err == nil
}

// correctRegExpLiterals gives each literal in the code its safe flags. The first that has none sets the program's refusal.
func (p *program) correctRegExpLiterals(tree *ast.Program) {
	if !emojiOrHalf().MatchString(p.code) {
		return
	}
	for _, literal := range regExpLiterals(reflect.ValueOf(tree.Body), map[any]bool{}) {
		flags, ok := safeFlags(literal.Pattern, literal.Flags)
		literal.Flags = flags
		if !ok && p.refusal == nil {
			p.refusal = wire.Faultf(wire.Syntax, "SyntaxError: %s", emojiAdvice)
			p.setPosition(p.refusal, tree.File.Position(int(literal.Idx)-tree.File.Base()))
		}
	}
}

// regExpLiterals finds the literals below a node by reflection, since goja has no way to walk its tree.
// seen has the nodes that have been visited: a declaration is in the tree twice.
func regExpLiterals(node reflect.Value, seen map[any]bool) []*ast.RegExpLiteral {
	var found []*ast.RegExpLiteral
	switch kind := node.Kind(); {
	case kind == reflect.Interface:
		return regExpLiterals(node.Elem(), seen)
	case kind == reflect.Pointer && node.CanInterface() && !seen[node.Interface()]:
		seen[node.Interface()] = true
		if literal, ok := node.Interface().(*ast.RegExpLiteral); ok {
			return []*ast.RegExpLiteral{literal}
		}
		return regExpLiterals(node.Elem(), seen)
	case kind == reflect.Slice:
		for i := range node.Len() {
			found = append(found, regExpLiterals(node.Index(i), seen)...)
		}
	case kind == reflect.Struct:
		for _, field := range node.Fields() {
			found = append(found, regExpLiterals(field, seen)...)
		}
	}
	return found
}

// correctRegExpClass gives the patterns that a script builds their safe flags.
func (r *Runtime) correctRegExpClass() {
	r.wrapClass("RegExp", []string{"escape"}, func(args []goja.Value) []goja.Value {
		c := goja.FunctionCall{Arguments: args}
		pattern, flags := c.Argument(0), ""
		object, isObject := pattern.(*goja.Object)
		if isObject && object.ClassName() == "RegExp" {
			pattern, flags = object.Get("source"), object.Get("flags").String()
		}
		if !isAbsent(c.Argument(1)) {
			flags = c.Argument(1).String()
		}
		safe, ok := safeFlags(pattern.String(), flags)
		if !ok && !r.start.FirstEdition {
			r.throw("SyntaxError", "%s", emojiAdvice)
		}
		return []goja.Value{c.Argument(0), r.vm.ToValue(safe)}
	})
	r.refuseLastMatch()
}

// refuseLastMatch makes RegExp.$1 and its like throw. In goja they are undefined whatever has matched.
func (r *Runtime) refuseLastMatch() {
	refuse := r.vm.ToValue(func(goja.FunctionCall) goja.Value {
		panic(r.newError("TypeError", "RegExp keeps no last match here; use the result of match or exec, as in text.match(pattern)[1]"))
	})
	class := r.vm.Get("RegExp").ToObject(r.vm)
	for name := range strings.FieldsSeq("$1 $2 $3 $4 $5 $6 $7 $8 $9 $& $_ $+ $` $' input lastMatch lastParen leftContext rightContext") {
		_ = class.DefineAccessorProperty(name, refuse, nil, goja.FLAG_TRUE, goja.FLAG_FALSE) // Nothing is frozen yet.
	}
}
