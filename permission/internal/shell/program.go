package shell

import (
	"strings"
	"sync"
)

// program describes a program or one of its subcommands.
type program struct {
	// class is what the program can do when given only what is listed here. It is
	// empty for a program, such as git, that does nothing without a subcommand.
	class Class
	// flags lists the flags that keep the class, separated by spaces. "-abc" is
	// three flags. A final ":", "/", "?" or "~" is the [flagKind] of each. "-#" stands
	// for any number. "*" stands for any other flag, where none can do harm.
	flags    string
	operands operandKind
	// singleDash says that one dash starts a long flag, as in Go's tools.
	singleDash bool
	// flagsAfterDashes says that the words after "--" may still be read as flags.
	flagsAfterDashes bool
	// recursiveFlags make it read whole folders. "*" means that it always does.
	recursiveFlags string
	// followFlags make it follow the links in those folders.
	followFlags string
	// accepts, if set, is a further condition for keeping the class.
	accepts func(operands, flags []string) bool
	// acceptsValue, if set, is such a condition on the value of each listed flag.
	acceptsValue func(flag, value string) bool
	// classify, if set, reads the arguments in place of all the above.
	classify func(args []string) classification

	flagKinds map[string]flagKind // parsed from flags
}

// flagKind says what value a flag takes.
type flagKind byte

const (
	unlistedFlag  flagKind = 0
	noValue       flagKind = ' '
	textValue     flagKind = ':'
	pathValue     flagKind = '/'
	optionalValue flagKind = '?' // text, which counts only if it is attached to the flag
	disputedValue flagKind = '~' // a textValue on Linux, and an optionalValue on macOS
)

// takesNextWord reports whether a flag with nothing attached has the next word as its value, on some system.
func (k flagKind) takesNextWord() bool { return k == textValue || k == pathValue || k == disputedValue }

// operandKind says what the words that are not flags mean to a program.
type operandKind int

const (
	fileOperands    operandKind = iota // files that it reads
	nameOperands                       // files whose content it does not read
	textOperands                       // no files
	patternOperands                    // a search pattern unless a flag gave one, then files
	noOperands
)

// programTable holds programs and subcommands by names such as "git log".
type programTable map[string]*program

// programs holds every program and subcommand that can be [ReadOnly] or [Verify].
var programs = sync.OnceValue(func() programTable {
	return programTable{}.with("", parentPrograms).with(ReadOnly, readOnlyPrograms).with(ReadOnly, readOnlyGit).with(Verify, verifyPrograms)
})

// with adds rows of one class, and returns the table.
func (t programTable) with(class Class, rows map[string]program) programTable {
	for names, p := range rows {
		p.class = class
		// A test runner hands what follows "--" to another program, which reads it as flags.
		p.flagsAfterDashes = p.flagsAfterDashes || class == Verify
		p.flagKinds = parseFlagKinds(p.flags, p.singleDash)
		for name := range strings.SplitSeq(names, ",") {
			t[name] = &p
		}
	}
	return t
}

// parseFlagKinds reads the notation of program.flags.
func parseFlagKinds(flags string, singleDash bool) map[string]flagKind {
	kinds := map[string]flagKind{}
	for flag := range strings.FieldsSeq(flags) {
		kind := flagKind(flag[len(flag)-1])
		if kind.takesNextWord() || kind == optionalValue {
			flag = flag[:len(flag)-1]
		} else {
			kind = noValue
		}
		if flag == "*" || singleDash || strings.HasPrefix(flag, "--") {
			kinds[flag] = kind
			continue
		}
		for _, letter := range flag[1:] {
			kinds["-"+string(letter)] = kind
		}
	}
	return kinds
}

// lists reports whether flag is in the program's flags.
func (p *program) lists(flag string) bool { return p.flagKinds[flag] != unlistedFlag }
