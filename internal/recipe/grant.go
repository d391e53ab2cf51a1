package recipe

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/term"
	"github.com/scheduler/scheduler/permission"
	"github.com/scheduler/scheduler/schedule"
)

// Grant is a template, filled in.
type Grant struct {
	Text    string // as an entry of a condition's allow
	Literal string // see [permission.Grant.Literal]
}

// The kinds of placeholder that cut a file's path in two, such as "logs/app" and ".log".
const (
	stemKind      = "stem"
	extensionKind = "extension"
)

// grantTemplate is an entry of a header's allow.
type grantTemplate struct {
	tool  string
	scope []piece
}

func parseGrantTemplate(text string) (grantTemplate, error) {
	g, err := permission.ParseGrant(text)
	if err != nil {
		return grantTemplate{}, err
	}
	t := grantTemplate{tool: g.Tool, scope: splitTemplate(g.Scope)}
	hasPlaceholder := len(t.scope) > 1
	if placeholder().MatchString(g.Tool) || hasPlaceholder && t.filler() == nil {
		return t, errors.New("only the scope of an http, net, fs or shell tool may have placeholders")
	}
	for _, p := range t.scope {
		cutsPath := strings.HasPrefix(g.Tool, "fs.") && (p.kind == stemKind || p.kind == extensionKind)
		if p.kind != "" && p.kind != "path" && !cutsPath {
			return t, fmt.Errorf("{%s:%s} is of no known kind; write {%[1]s}, {%[1]s:path} to keep its slashes in a URL, "+
				"or {%[1]s:stem} and {%[1]s:extension} for the parts of a file's path", p.name, p.kind)
		}
	}
	return t, nil
}

// needsState reports whether only the first check can settle the grant.
func (t grantTemplate) needsState() bool { return slices.ContainsFunc(t.scope, piece.isOfState) }

func (p piece) isOfState() bool { return strings.HasPrefix(p.name, statePrefix) }

// filler returns what writes values into the scope of this template's tool, or nil if that tool has no scope.
func (t grantTemplate) filler() func([]piece, Values) (scope, literal string, err error) {
	switch {
	case strings.HasPrefix(t.tool, "http."):
		return fillURL
	case strings.HasPrefix(t.tool, "fs."):
		return fillPath
	case t.tool == "shell.run":
		return fillCommand
	case t.tool == permission.NetConnect:
		return fillSocket
	}
	return nil
}

// Grants fills in the templates that need no state. Its error is a [*schedule.FieldError].
func (r *Recipe) Grants(values Values) ([]Grant, error) { return r.fill(values, false) }

// Settles reports whether the recipe has grants that only its first check can settle.
func (r *Recipe) Settles() bool { return slices.ContainsFunc(r.grants, grantTemplate.needsState) }

// LaterGrants shows a person the grants that the first check may settle. Each has its args filled in
// as they are, and keeps its placeholders for the state.
func (r *Recipe) LaterGrants(values Values) (texts []string) {
	lacksArg := func(p piece) bool { return p.name != "" && !p.isOfState() && p.valueIn(values) == "" }
	for _, t := range r.grants {
		if !t.needsState() || slices.ContainsFunc(t.scope, lacksArg) {
			continue
		}
		text := t.tool + " "
		for _, p := range t.scope {
			if p.isOfState() {
				text += p.text + "{" + p.name + "}"
			} else {
				text += p.text + p.valueIn(values)
			}
		}
		texts = append(texts, text)
	}
	return texts
}

// SettledGrants fills in the templates that need the state of a check.
func (r *Recipe) SettledGrants(values Values, state []byte) ([]Grant, error) {
	var fields schedule.Args
	_ = fields.UnmarshalJSON(state) // a state that is no object settles nothing
	all := Values{}
	for name, value := range values {
		if !strings.HasPrefix(name, statePrefix) {
			all[name] = value
		}
	}
	for name, value := range fields {
		all[statePrefix+name] = value
	}
	return r.fill(all, true)
}

// fill leaves out a template that lacks a value, or that no scope could express.
func (r *Recipe) fill(values Values, withState bool) ([]Grant, error) {
	var grants []Grant
	for _, t := range r.grants {
		lacksValue := slices.ContainsFunc(t.scope, func(p piece) bool { return p.name != "" && p.valueIn(values) == "" })
		if t.needsState() != withState || lacksValue {
			continue
		}
		if len(t.scope) == 1 {
			grants = append(grants, Grant{Text: permission.Grant{Tool: t.tool, Scope: t.scope[0].text}.String()})
			continue
		}
		scope, literal, err := t.filler()(t.scope, values)
		if err != nil {
			return nil, err
		}
		if scope != "" {
			grants = append(grants, Grant{Text: t.tool + " " + scope, Literal: literal})
		}
	}
	return grants, nil
}

var (
	// beforePath matches the start of a URL that has not come to its path.
	beforePath = lazyregexp.New(`^(?:[^/]*://)?[^/]*$`)
	hostPart   = lazyregexp.New(`^[\w.-]+$`)
	// asJavaScript makes Go's escapes those of encodeURIComponent, except that "*" stays escaped.
	asJavaScript = strings.NewReplacer("+", "%20", "%21", "!", "%27", "'", "%28", "(", "%29", ")")
)

// fillURL takes a value at the start for a whole URL, and any other for one part of a URL.
func fillURL(pieces []piece, values Values) (scope, literal string, err error) {
	for i, p := range pieces {
		scope += p.text
		if p.name == "" {
			break
		}
		value := values.text(p.name)
		var escaped string
		if scope == "" {
			isAlone := pieces[i+1] == piece{}
			escaped, err = escapeURL(value, isAlone)
		} else {
			escaped, err = escapeURLPart(scope, value, p.kind == "path")
		}
		if err != nil {
			return "", "", invalidArg(p.name, value, err.Error())
		}
		scope += escaped
	}
	return scope, "", nil
}

// escapeURL returns the scope that a watch of the URL has. Unless it is alone in its template, a path follows it.
func escapeURL(address string, isAlone bool) (string, error) {
	if _, err := permission.NormalURL(address); err != nil {
		return "", err
	}
	_, scope, _ := strings.Cut(schedule.Condition{URL: address}.Grants()[0], " ")
	if isAlone {
		return scope, nil
	}
	if strings.Contains(scope, "?") {
		return "", errors.New("a path is added to this URL, so it can have no query; remove that")
	}
	return strings.TrimSuffix(scope, "/"), nil
}

// escapeURLPart escapes a value that follows the given start of a URL.
func escapeURLPart(start, value string, keepSlashes bool) (string, error) {
	leavesFolder := func(segment string) bool { return segment == "." || segment == ".." }
	switch {
	case beforePath().MatchString(start) && !hostPart().MatchString(value):
		return "", errors.New("it is part of a host's name; use letters, digits, dots and hyphens")
	case strings.Contains(start, "?") && strings.ContainsAny(value, "*?"):
		return "", errors.New(`it is part of a query, where a grant cannot tell "*" and "?" from wildcards; remove them`)
	case slices.ContainsFunc(strings.Split(value, "/"), leavesFolder):
		return "", errors.New(`"." and ".." cannot be part of a URL's path; remove them`)
	}
	escaped := asJavaScript.Replace(url.QueryEscape(value))
	if keepSlashes {
		escaped = strings.ReplaceAll(escaped, "%2F", "/")
	}
	return escaped, nil
}

// valueIn returns the value of a piece's placeholder. A name such as "syslog" or ".log" has neither stem nor extension.
func (p piece) valueIn(values Values) string {
	value := values.text(p.name)
	extension := path.Ext(value)
	hasParts := extension != "" && extension != path.Base(value)
	switch {
	case p.kind != stemKind && p.kind != extensionKind:
		return value
	case !hasParts:
		return ""
	case p.kind == stemKind:
		return strings.TrimSuffix(value, extension)
	}
	return extension
}

// fillPath marks as literal the segments that hold a wildcard from a value. It gives no scope if
// a wildcard of the template's own is in one of those or before it, since a scope cannot say that.
func fillPath(pieces []piece, values Values) (scope, literal string, err error) {
	const wildcards = "*?"
	var lastOfValue int // the end of the last value's wildcard
	firstOfTemplate := -1
	for _, p := range pieces {
		if at := strings.IndexAny(p.text, wildcards); at >= 0 && firstOfTemplate < 0 {
			firstOfTemplate = len(scope) + at
		}
		scope += p.text
		value := p.valueIn(values)
		if err := checkPathValue(scope, value); err != nil {
			return "", "", invalidArg(p.name, value, err.Error())
		}
		if scope == "" && strings.HasPrefix(value, "*") {
			scope = "./" // a scope of stars alone would be every path
		}
		if at := strings.LastIndexAny(value, wildcards); at >= 0 {
			lastOfValue = len(scope) + at + 1
		}
		scope += value
	}
	if lastOfValue == 0 {
		return scope, "", nil
	}
	restOfSegment, _, _ := strings.Cut(scope[lastOfValue:], "/")
	literal = scope[:lastOfValue] + restOfSegment
	if firstOfTemplate >= 0 && firstOfTemplate < len(literal) {
		return "", "", nil
	}
	return scope, literal, nil
}

// checkPathValue refuses a value that would reach more than one name, or out of the folder that start names.
func checkPathValue(start, value string) error {
	switch {
	case value != strings.TrimSpace(value):
		return errors.New("a grant cannot name a path with white space at its ends; remove that")
	case strings.HasSuffix(value, "/"):
		return errors.New(`with "/" at its end it would stand for all that the folder holds; remove that`)
	case start != "" && slices.Contains(strings.Split(value, "/"), ".."):
		return fmt.Errorf(`it must stay below %s; remove ".."`, start)
	}
	return nil
}

// fillCommand makes each value one quoted word, in which a star is no wildcard.
func fillCommand(pieces []piece, values Values) (scope, literal string, err error) {
	for _, p := range pieces {
		scope += p.text
		if p.name != "" {
			scope += term.SingleQuote(values.text(p.name))
		}
	}
	return scope, "", nil
}
