package mask

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// quoteDepth is how many layers of quotes are looked into. `ssh host "sh -c '…'"` has two.
const quoteDepth = 3

// passwordOptions gives the short option by which a program takes a password. Elsewhere -p is a port, or means "parents".
var passwordOptions = map[string]string{
	"sshpass": "-p", "login": "-p", "mongo": "-p", "mongosh": "-p", "mongodump": "-p", "mongostat": "-p", "mongoexport": "-p",
	"redis-cli": "-a", "valkey-cli": "-a", "ldapsearch": "-w", "ldapwhoami": "-w", "snmpget": "-c", "snmpwalk": "-c",
	"sqlcmd": "-P", "ipmitool": "-P", "mosquitto_sub": "-P", "mosquitto_pub": "-P", "unzip": "-P", //nolint:misspell // The programs are spelt so.
}

// loginArguments gives the programs that take a user and a password in one argument. Each pattern captures the password.
var loginArguments = []struct{ program, argument func() *regexp.Regexp }{
	{
		lazyregexp.New(`^(sqlplus|sql|sqlldr|rman|dgmgrl|exp|imp|expdp|impdp)$`),
		lazyregexp.New(`^(?i:userid=|target=)?[\w$#]+/(?:"([^"]+)"|([^@\s]+))`),
	},
	{lazyregexp.New(`^(smbclient|smbget|rpcclient)$`), lazyregexp.New(`^[^%]+%(.+)`)},
	{lazyregexp.New(`^lftp$`), lazyregexp.New(`^[\w.@-]+,(.+)`)},
}

var (
	// shellToken is a word with its quotes, or what ends a command. A shell's parser will not
	// do here, since it refuses a command that is cut short or is a piece of a script.
	shellToken = lazyregexp.New(`(?s)(?:\\.|'[^']*'?|"(?:\\.|[^"\\])*"?|[^\s'"\\;|&()<>` + "`" + `])+|[;|&()\n` + "`]")
	// substitution captures a command inside another, whose quotes do not end those around it.
	substitution = lazyregexp.New(`\$\(((?:[^$)]|\$[^()])*)`)
	// attachedPassword matches the programs whose -p takes a password only with no space between.
	attachedPassword = lazyregexp.New(`^(mysql|mariadb|7z)[a-z-]*$`)
	// takesNoLogin matches the programs where -u or -a comes before "user:group" or "host:path".
	takesNoLogin = lazyregexp.New(`^(docker|podman|nerdctl|rsync)(-compose)?$`)

	// Each of these is an option whose value follows it, in the same word or in the next.
	headerOption = lazyregexp.New(`^(-[a-zA-Z]*?H|--(proxy-)?header(=|$))`)
	cookieOption = lazyregexp.New(`^(-b$|--cookie(=|$))`)
	loginOption  = lazyregexp.New(`^(-[a-zA-Z]*?[uU]|-a$|--(proxy-)?user(=|$))`)
	namedOption  = lazyregexp.New(`^--?[\w.-]{2,}(=|$)`)

	// passArgument is a password as OpenSSL takes one.
	passArgument = lazyregexp.New(`^(?:-[\w-]+=)?pass:(.+)`)
	// setCommand is the word before a setting's name and value.
	setCommand = lazyregexp.New(`^(?i:set|setenv|config)$`)
	// subcommand ends like a secret's name, but is followed by no value.
	subcommand = lazyregexp.New(`^(set|get|delete)-`)

	assignment = lazyregexp.New(`^\w+=`)
	login      = lazyregexp.New(`^[\w.@+\\${}/-]*:($|[^/])`)
	headerLine = lazyregexp.New(`^([\w-]+):\s*`)
	// bareHeader is a header that no option announces, as HTTPie takes them.
	bareHeader = lazyregexp.New(`^(?i:authorization|cookie|x-[\w-]+|[\w-]+-(token|key)):`)
	// quotedField is a name and a quoted value, in JSON or in a script.
	quotedField = lazyregexp.New("([\\w-]+)[\"']?\\s*[:=]\\s*(?:\"([^\"\\n]*)\"|'([^'\\n]*)'|`([^`]*)`)")
	// stringLiteral is a string of JavaScript. It also matches a comment, whose apostrophes start none.
	stringLiteral = lazyregexp.New(`"((?:\\.|[^"\\\n])*)"|'((?:\\.|[^'\\\n])*)'|` + "`([^`]*)`" + `|(?:^|\s)//.*`)
)

// word is a word of a command, without its quotes.
type word struct {
	text      string
	positions []int // of each of its bytes in the command
	quoted    bool  // it starts with a quote
}

// unquote reads the word that stands at a span of a command.
func unquote(command string, at span) word {
	var text []byte
	var positions []int
	var quote byte
	for i := at.start; i < at.end; i++ {
		c := command[i]
		switch {
		case c == '\\' && i+1 < at.end && isEscapable(command[i+1], quote):
			i++
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
			continue
		case quote != 0 && c == quote:
			quote = 0
			continue
		}
		text = append(text, command[i])
		positions = append(positions, i)
	}
	return word{text: string(text), positions: positions, quoted: strings.ContainsAny(command[at.start:at.start+1], `"'`)}
}

// isEscapable reports whether a backslash before c is an escape, inside that quote or, for 0, outside any.
func isEscapable(c, quote byte) bool {
	return quote == 0 || quote == '"' && strings.IndexByte("\"\\$`", c) >= 0
}

// from returns the word without its first n bytes.
func (w word) from(n int) word { return word{text: w.text[n:], positions: w.positions[n:]} }

// locate turns spans of the word into spans of its command, and drops those that are empty.
func (w word) locate(spans []span) (located []span) {
	for _, at := range spans {
		if at.start < at.end {
			located = append(located, span{w.positions[at.start], w.positions[at.end-1] + 1})
		}
	}
	return located
}

func (w word) whole() []span { return w.locate([]span{{0, len(w.text)}}) }

// inCommand finds the secrets in a shell command.
func inCommand(command string) []span {
	found := inQuotedCommand(command, quoteDepth)
	for _, at := range captures(substitution(), command) {
		found = append(found, shift(inQuotedCommand(at.of(command), quoteDepth), at.start)...)
	}
	return found
}

func inQuotedCommand(command string, depth int) (found []span) {
	var words []word
	var input []span // the text that the command is given, by a pipe or a here-string
	endCommand := func(separator string) {
		found = append(found, slices.Concat(inOptions(words), inSettings(words), inLogins(words))...)
		if len(input) > 0 && readsSecret(words) {
			found = append(found, input...)
			input = nil
		}
		switch {
		case separator == "|" && len(words) > 0:
			input = append(input, printedBy(words)...)
		case separator != "\n" || len(words) > 0: // a pipe goes on in the next line
			input = nil
		}
		words = nil
	}
	previousEnd := 0
	for _, match := range shellToken().FindAllStringIndex(command, -1) {
		at := span{match[0], match[1]}
		switch token := at.of(command); {
		case token == "\\\n": // the command goes on in the next line
		case len(token) == 1 && strings.Contains(";|&()\n`", token):
			endCommand(token)
		default:
			w := unquote(command, at)
			found = append(found, inWord(w, depth)...)
			words = append(words, w)
			if strings.Contains(command[previousEnd:at.start], "<<<") {
				input = w.whole()
			}
		}
		previousEnd = at.end
	}
	endCommand("")
	return found
}

// inSettings finds the value in "set NAME VALUE", as the configure commands of many programs take it.
func inSettings(words []word) (found []span) {
	arguments := slices.DeleteFunc(slices.Clone(words), func(w word) bool { return strings.HasPrefix(w.text, "--") || w.text == "-g" })
	for i := 2; i < len(arguments); i++ {
		name, value := arguments[i-1].text, arguments[i]
		isName := setCommand().MatchString(arguments[i-2].text) && !subcommand().MatchString(name) && !strings.Contains(name, "=")
		if isName && holdsSecret(name, value.text) {
			found = append(found, value.whole()...)
		}
	}
	return found
}

// inLogins finds the password in the first argument that fits a program of [loginArguments].
func inLogins(words []word) (found []span) {
	for _, known := range loginArguments {
		program := slices.IndexFunc(words, func(w word) bool { return known.program().MatchString(path.Base(w.text)) })
		if program < 0 {
			continue
		}
		for _, w := range words[program+1:] {
			if password := captures(known.argument(), w.text); password != nil {
				found = append(found, w.locate(password)...)
				break
			}
		}
	}
	return found
}

// inWord finds the secrets that a word shows by itself.
func inWord(w word, depth int) []span {
	name := assignment().FindString(w.text)
	if name != "" && !w.quoted && holdsSecret(name, w.text[len(name):]) {
		return w.from(len(name)).whole()
	}
	found := append(inFields(w.text), captures(passArgument(), w.text)...)
	if bareHeader().MatchString(w.text) {
		found = append(found, inHeaderLine(w.text)...)
	}
	switch {
	case !strings.ContainsAny(w.text, " \t\n"):
		found = append(found, inURL(w.text)...)
	case depth > 0:
		found = append(found, inQuotedCommand(w.text, depth-1)...)
		found = append(found, inProse(w.text)...) // as a command, a URL would end at its first "&"
	}
	return w.locate(found)
}

// inOptions finds the secrets among the values of one command's options.
// A program may be any of its words, since sudo, ssh and docker run others.
func inOptions(words []word) (found []span) {
	var passwordOption string
	var attached, noLogin bool
	for i, w := range words {
		valueAfter := func(option string) word {
			hasNext := i+1 < len(words) && !strings.HasPrefix(words[i+1].text, "--")
			if option == w.text && hasNext && !strings.HasSuffix(option, "=") {
				return words[i+1]
			}
			return w.from(len(option))
		}
		switch {
		case !strings.HasPrefix(w.text, "-"):
			program := path.Base(w.text)
			attached = attached || attachedPassword().MatchString(program)
			noLogin = takesNoLogin().MatchString(program) || noLogin && program != "curl"
			if option, known := passwordOptions[program]; known {
				passwordOption = option
			}
		case passwordOption != "" && strings.HasPrefix(w.text, passwordOption):
			found = append(found, valueAfter(passwordOption).whole()...)
			passwordOption = "" // in "sshpass -p x ssh -p 22", the second is a port
		case attached && strings.HasPrefix(w.text, "-p"):
			found = append(found, w.from(len("-p")).whole()...)
		default:
			found = append(found, inOption(w.text, valueAfter, noLogin)...)
		}
	}
	return found
}

// inOption finds the secrets in the value of an option that means the same to most programs.
func inOption(text string, valueAfter func(option string) word, noLogin bool) (found []span) {
	if option := headerOption().FindString(text); option != "" {
		value := valueAfter(option)
		return value.locate(inHeaderLine(value.text))
	}
	if option := cookieOption().FindString(text); option != "" {
		if value := valueAfter(option); strings.Contains(value.text, "=") { // or else it names a file
			found = append(found, value.locate(inHeader("Cookie", value.text))...)
		}
	}
	if option := loginOption().FindString(text); option != "" && !noLogin {
		if value := valueAfter(option); login().MatchString(value.text) {
			found = append(found, value.locate(inUserinfo(value.text))...)
		}
	}
	if option := namedOption().FindString(text); option != "" {
		value := valueAfter(option)
		isNextOption := len(value.text) == len("-h") && value.text[0] == '-'
		if !isNextOption && holdsSecret(option, value.text) {
			found = append(found, value.whole()...)
		}
	}
	return found
}

// inHeaderLine finds the secrets in "Name: value".
func inHeaderLine(line string) []span {
	match := headerLine().FindStringSubmatch(line)
	if match == nil {
		return nil
	}
	return shift(inHeader(match[1], line[len(match[0]):]), len(match[0]))
}

// inFields finds the quoted values that have a secret's name.
func inFields(text string) (found []span) {
	for _, match := range quotedField().FindAllStringSubmatchIndex(text, -1) {
		name := text[match[2]:match[3]]
		if !IsSecretName(name) && !bareHeader().MatchString(name+":") {
			continue
		}
		values := match[4:]
		i := slices.IndexFunc(values, func(position int) bool { return position >= 0 })
		found = append(found, shift(inHeader(name, text[values[i]:values[i+1]]), values[i])...)
	}
	return found
}

// inScript finds the secrets in the strings of JavaScript, each of which may be a URL or a command.
func inScript(code string) []span {
	found := inFields(code)
	for _, at := range captures(stringLiteral(), code) {
		literal := word{text: at.of(code), positions: make([]int, at.end-at.start), quoted: true}
		for i := range literal.positions {
			literal.positions[i] = at.start + i
		}
		found = append(found, inWord(literal, quoteDepth)...)
	}
	return found
}
