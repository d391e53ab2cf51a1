package permission

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxLine     = 16 << 10
	maxScript   = 120 << 10 // Linux takes 128 KB in one argument
	maxCommands = 100
	maxNesting  = 16
)

// line is a parsed command line.
//
// A plain line has only known words, pipes, lists, groups and ifs. It is run as
// script, which we write with every word expanded and quoted, so the shell has
// nothing left to read differently. Any other line is opaque and runs as written.
type line struct {
	source   string
	commands []*command
	opaque   bool
	bash     bool // not the same to a POSIX shell
	script   string
}

// command is a simple command, or a compound one that is not plain.
type command struct {
	line    *line
	written string
	words   []word
	args    []string // the words with globs expanded, up to the first unknown one
	partial bool     // an unknown word follows args
	exact   bool     // no wildcard covers it
	starred bool     // it has an unquoted "*" or "?"
	folder  string   // where it runs
	hidden  bool     // it may reach paths that its words do not show
	reading
}

// Words that change the shell itself, and with it the meaning of later commands.
var shellChangers = strings.Fields(`. alias bind builtin cd chdir command compgen complete declare enable eval exec export fc
	getopts hash history jobs let local mapfile popd pushd read readarray readonly set shopt source trap typeset unalias unset wait`)

func parse(source string, variant syntax.LangVariant) (*syntax.File, error) {
	return syntax.NewParser(syntax.Variant(variant)).Parse(strings.NewReader(source), "")
}

var (
	onlyWords    = regexp.MustCompile(`^(?:[\w@%+=:,./ &-]|'[^']*'|\\')*$`)
	quotedPieces = regexp.MustCompile(`\\'|'[^']*'`)
)

// mostlyQuoted reports whether a long line gives the parser no more to nest than a short one could.
func mostlyQuoted(source string) bool {
	return onlyWords.MatchString(source) && len(quotedPieces.ReplaceAllLiteralString(source, "")) <= maxLine
}

func parseBounded(source string) (*syntax.File, error) {
	if len(source) > maxLine && (len(source) > maxScript || !mostlyQuoted(source)) {
		return nil, fmt.Errorf("it has %d bytes; the limit is %d, or %d for plain words and single quotes", len(source), maxLine, maxScript)
	}
	if !utf8.ValidString(source) || strings.ContainsFunc(source, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
		return nil, errors.New("it holds a control character or invalid UTF-8; only tabs and newlines are allowed")
	}
	file, err := parse(source, syntax.LangBash)
	if err != nil {
		return nil, fmt.Errorf("it is not valid shell (%w); check its quotes and operators", err)
	}
	if len(file.Stmts) == 0 {
		return nil, errors.New(`it holds no command; write one such as "git status"`)
	}
	return file, nil
}

type lineReader struct {
	*line
	look   *lookout
	home   string
	folder string
	scope  bool // wildcards stay as they are
	err    error
	out    strings.Builder
	nested int
}

// readLine parses a command line and classes its commands. Every decision
// about a command, at creation or later, starts here.
func readLine(source string, place Place, look *lookout, scope bool) (*line, error) {
	source = trimEnd(strings.TrimLeft(source, " \t\n"), " \t\n")
	file, err := parseBounded(source)
	if err != nil {
		return nil, err
	}
	r := lineReader{line: &line{source: source}, look: look, folder: place.Directory, scope: scope, home: place.home()}
	r.list(file.Stmts, true)
	if r.err != nil {
		return nil, r.err
	}
	r.script = r.out.String()
	if r.opaque {
		_, err := parse(source, syntax.LangPOSIX)
		r.script, r.bash = source, r.bash || err != nil || strings.Contains(source, "$'") || strings.Contains(source, `$"`)
	}
	if len(r.script) > maxScript {
		return nil, fmt.Errorf("its wildcards expand to more than %d bytes; match fewer files", maxScript)
	}
	if first := r.opener(); first.is("cd") { // it decides where the others run, so it is worth as much as they are
		first.class = r.class()
		first.hidden = first.hidden || r.opaque
	}
	return r.line, nil
}

func (l *line) class() Class {
	class := ClassReadOnly
	for _, c := range l.commands {
		if c.class.exceeds(class) {
			class = c.class
		}
	}
	return class
}

func (c *command) is(program string) bool { return len(c.args) > 0 && c.args[0] == program }

func (c *command) setsOptions() bool { return c.is("set") && c.class == ClassReadOnly }

// opener is the first command that does more than set options, or else the last.
func (l *line) opener() *command {
	for _, c := range l.commands {
		if !c.setsOptions() {
			return c
		}
	}
	return l.commands[len(l.commands)-1]
}

func (r *lineReader) list(stmts []*syntax.Stmt, top bool) {
	for _, s := range stmts {
		r.statement(s, top, false)
		r.out.WriteString("\n")
	}
}

func (r *lineReader) inner(open string, stmts []*syntax.Stmt) {
	r.out.WriteString(open + " ")
	r.list(stmts, false)
}

// statement reads s, which is top if it runs in the line's own shell, and piped if a pipe feeds it.
func (r *lineReader) statement(s *syntax.Stmt, top, piped bool) {
	if r.err != nil {
		return
	}
	if s.Negated {
		r.out.WriteString("! ")
	}
	c := &command{line: r.line, written: trimEnd(sourceOf(s, r.source), "; \t"), folder: r.folder}
	c.class = ClassFull
	redirects, redirected := r.redirects(s, c)
	if s.Background || s.Coprocess || s.Disown {
		r.obscure(c)
	}
	if _, binary := s.Cmd.(*syntax.BinaryCmd); !binary {
		defer func() { r.nested-- }()
		if r.nested++; r.nested > maxNesting {
			r.err = fmt.Errorf("it nests more than %d deep; write it more simply", maxNesting)
			return
		}
	}
	if call, simple := s.Cmd.(*syntax.CallExpr); simple {
		r.add(c)
		r.call(call, c, top && !s.Negated && len(s.Redirs) == 0, piped && !redirected)
	} else {
		if c.exact { // a group's redirect or "&" is in no simple command's text
			r.obscure(c)
			r.add(c)
		}
		r.compound(s.Cmd, c, top && !c.exact)
	}
	r.out.WriteString(redirects)
	for _, redirect := range s.Redirs {
		r.within(redirect)
	}
}

func (r *lineReader) add(c *command) {
	if r.commands = append(r.commands, c); len(r.commands) > maxCommands {
		r.err = fmt.Errorf("it has more than %d commands; split it", maxCommands)
	}
}

func (r *lineReader) obscure(c *command) { r.opaque, c.exact = true, true }

// within reads the commands inside a node, as in a substitution or a loop.
func (r *lineReader) within(node syntax.Node) {
	syntax.Walk(node, func(n syntax.Node) bool {
		s, is := n.(*syntax.Stmt)
		if is {
			r.opaque = true
			r.statement(s, false, false)
		}
		return !is
	})
}

func (r *lineReader) compound(cmd syntax.Command, c *command, top bool) {
	switch cmd := cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		pipe, op := cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll, cmd.Op.String()
		if cmd.Op == syntax.PipeAll {
			op = "2>&1 |"
		}
		r.statement(cmd.X, top && !pipe, false)
		r.out.WriteString(" " + op + " ")
		_, simple := cmd.X.Cmd.(*syntax.CallExpr)
		certain := r.err == nil && cmd.Op == syntax.AndStmt && simple && !cmd.X.Negated && r.opener().setsOptions()
		r.statement(cmd.Y, top && certain, pipe)
	case *syntax.Subshell:
		r.inner("(", cmd.Stmts)
		r.out.WriteString(")")
	case *syntax.Block:
		r.inner("{", cmd.Stmts)
		r.out.WriteString("}")
	case *syntax.IfClause:
		for keyword := "if"; cmd != nil; cmd, keyword = cmd.Else, "elif" {
			if len(cmd.Cond) == 0 {
				r.inner("else", cmd.Then)
				continue
			}
			r.inner(keyword, cmd.Cond)
			r.inner("then", cmd.Then)
		}
		r.out.WriteString("fi")
	default:
		switch cmd.(type) {
		case *syntax.TestClause, *syntax.ArithmCmd, *syntax.TimeClause, *syntax.CoprocClause, *syntax.DeclClause, *syntax.LetClause:
			r.bash = true
		}
		if !c.exact {
			r.obscure(c)
			r.add(c)
		}
		c.hidden = true
		r.within(cmd)
	}
	if len(r.commands) == 0 { // an empty group
		r.obscure(c)
		r.add(c)
	}
}

// redirects returns the shell text of a statement's redirects, and whether one replaces its input.
func (r *lineReader) redirects(s *syntax.Stmt, c *command) (text string, input bool) {
	for _, redirect := range s.Redirs {
		w, op, number := readWord(redirect.Word, r.source, r.home), redirect.Op.String(), ""
		if redirect.N != nil {
			number = redirect.N.Value
		}
		c.starred = c.starred || w.starred
		input = input || op[0] == '<' || number == "0"
		toFile := slices.Contains([]string{">", ">>", "<", "<>", ">|", "&>", "&>>"}, op)
		switch {
		case strings.HasPrefix(op, "<<"):
			r.obscure(c)
		case w.unknown || w.glob != "":
			r.obscure(c)
			c.hidden = true
		case len(number) <= 1 && op == ">&" && (w.text == "1" || w.text == "2"):
			text += " " + number + op + w.text
		case len(number) <= 1 && toFile:
			text += " " + number + strings.TrimPrefix(op, "&") + quote(w.text)
			if op[0] == '&' {
				text += " 2>&1"
			}
			if w.text != "/dev/null" {
				c.exact = true
				c.paths = append(c.paths, pathUse{name: w.text})
			}
		default:
			r.obscure(c)
			c.paths = append(c.paths, pathUse{name: w.text})
		}
	}
	return text, input
}

func (r *lineReader) call(call *syntax.CallExpr, c *command, top, piped bool) {
	first := r.opener() == c
	for _, assign := range call.Assigns {
		r.obscure(c)
		c.hidden = c.hidden || len(call.Args) == 0
		if assign.Value != nil {
			w := readWord(assign.Value, r.source, r.home)
			c.hidden, c.starred = c.hidden || w.unknown, c.starred || w.starred
			c.paths = append(c.paths, pathUse{name: w.text, guess: true})
		}
	}
	all, rendered := r.arguments(call, c)
	redirected := c.paths
	c.reading = classify(all, piped)
	c.paths = append(redirected, c.paths...)
	switch {
	case c.is("cd") && top && first && !c.partial && len(all) == 2 && all[1] != "" && all[1][0] != '-':
		r.folder = inFolder(r.folder, all[1])
		c.reading = reading{class: ClassReadOnly, paths: []pathUse{{name: all[1]}}}
		rendered = []string{"{ cd -P", quote(r.folder), "|| exit; }"} // the rest was checked for that folder only
	case c.setsOptions():
		r.bash = r.bash || slices.Contains(all, "pipefail")
	case len(all) > 0 && slices.Contains(shellChangers, all[0]),
		c.class == ClassFull && (c.is("printf") || c.is("test") || c.is("[")): // in bash these can set variables
		r.obscure(c)
		c.hidden = true
	case c.is("git") && c.class == ClassReadOnly:
		rendered = tamedGit(rendered, c.reading)
	}
	if c.exact {
		c.class = ClassFull
	}
	r.out.WriteString(strings.Join(rendered, " "))
	r.within(call)
}

// arguments expands a command's words. It returns their values, and their shell text.
func (r *lineReader) arguments(call *syntax.CallExpr, c *command) (all, rendered []string) {
	for _, arg := range call.Args {
		w := readWord(arg, r.source, r.home)
		c.words, c.starred = append(c.words, w), c.starred || w.starred
		if w.unknown {
			if !c.is("echo") || w.echoed == "" {
				r.obscure(c)
				c.hidden = c.hidden || !c.is("echo")
			}
			c.partial = true
			all, rendered = append(all, ""), append(rendered, w.echoed)
			continue
		}
		names := []string{w.text}
		if !r.scope && r.err == nil {
			names, r.err = r.look.expand(w, r.folder)
		}
		if w.glob != "" && w.text[0] != '-' && (r.scope && c.is("echo") || !r.scope && !slices.Equal(names, []string{w.text})) {
			// The pattern comes first, so that a refusal tells no name from a folder that is out of reach.
			for _, name := range append([]string{w.text}, names...) {
				c.paths = append(c.paths, pathUse{name: name, listed: true})
			}
		}
		for _, name := range names {
			all, rendered = append(all, name), append(rendered, quote(name))
		}
		if !c.partial {
			c.args = all
		}
	}
	return all, rendered
}
