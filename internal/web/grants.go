package web

import (
	"cmp"
	"net/http"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/condition"
	"github.com/scheduler/scheduler/permission"
)

// grant is one thing that a condition may reach, in plain words.
type grant struct {
	Grant string   `json:"grant"` // as it is written
	Words string   `json:"words"`
	Scope string   `json:"scope,omitempty"` // what Words leads up to
	Broad string   `json:"broad,omitempty"` // why, if it is
	Notes []string `json:"notes,omitempty"` // of its second checks
	Asked bool     `json:"asked"`           // the rules leave it to a person
}

// describeAsked puts the asks of a refusal into words.
func describeAsked(r *http.Request) (any, error) {
	var asks []permission.Ask
	err := decode(r, &asks)
	return describeGrants(nil, asks, r.URL.Query().Get("directory")), err
}

// describeGrants covers every grant and every ask. An ask without a grant is about one act, now.
func describeGrants(entries []string, asks []permission.Ask, directory string) []grant {
	grants := []grant{}
	for _, entry := range entries {
		grants = append(grants, describeGrant(entry, directory))
	}
	for _, ask := range asks {
		if ask.Grant == "" {
			grants = append(grants, describeAct(ask))
			continue
		}
		i := slices.IndexFunc(grants, func(g grant) bool { return g.Grant == ask.Grant })
		if i < 0 {
			i, grants = len(grants), append(grants, describeGrant(ask.Grant, directory))
		}
		g := &grants[i]
		g.Asked = true
		if words := secondChecks[ask.Action]; words != "" {
			g.Notes = append(g.Notes, words+": "+ask.Resource)
		}
		if ask.Action == permission.ExternalDirectory && ask.Resource == "/*" {
			g.Broad = "It can reach any file of the server's user."
		}
	}
	return grants
}

var secondChecks = map[string]string{
	permission.ExternalDirectory: "Reach outside the directory",
	permission.PrivateNetwork:    "Reach this machine or a private network",
}

var verbs = map[string]string{
	"http.get": "Fetch", "http.post": "Send data to", "shell.run": "Run",
	"fs.read": "Read", "fs.stat": "See the size and date of", "fs.glob": "List",
}

func describeAct(ask permission.Ask) grant {
	g := grant{Grant: ask.Action + " " + ask.Resource, Words: verbs[ask.Action] + secondChecks[ask.Action], Scope: ask.Resource, Asked: true}
	if g.Words == "" {
		g.Words = "Use the tool " + ask.Action + " on"
	}
	return g
}

func describeGrant(entry, directory string) grant {
	parsed, err := permission.ParseGrant(entry)
	if err != nil {
		return grant{Grant: entry, Words: "Use", Scope: entry}
	}
	g := grant{Grant: entry, Words: verbs[parsed.Tool], Scope: parsed.Scope}
	switch family, tool, _ := strings.Cut(parsed.Tool, "."); {
	case strings.ContainsAny(parsed.Tool, "*?"):
		g.Words, g.Scope, g.Broad = "Use every tool that matches", entry, "It covers several tools."
	case g.Words == "":
		g.Words, g.Scope = "Call, with any arguments, this tool of the MCP server "+family+":", tool
	case family == "http":
		g.ofURLs()
	case family == "fs":
		g.ofFiles(directory)
	default:
		g.ofCommands()
	}
	return g
}

func hasWildcard(text string) bool { return strings.ContainsAny(text, "*?") }

func (g *grant) ofURLs() {
	host := g.Scope
	if scheme, rest, found := strings.Cut(host, "://"); found && !strings.Contains(scheme, "/") {
		host = rest
	}
	_, notNetwork := netip.ParsePrefix(host)
	host, _, _ = strings.Cut(host, "/")
	switch {
	case g.Scope == "":
		g.Words, g.Broad = g.Words+" any public address", "Whatever the script reads, it can send anywhere."
	case hasWildcard(host) || notNetwork == nil && !strings.Contains(g.Scope, "://"):
		g.Words, g.Broad = g.Words+" any address that matches", "It is not tied to one site."
	case strings.Contains(g.Scope, "*") || !strings.Contains(g.Scope, "://"):
		g.Words += " any address that matches"
	}
}

func (g *grant) ofFiles(directory string) {
	pattern := g.Scope
	if strings.HasSuffix(pattern, "/") {
		pattern += "*"
	}
	wild := strings.IndexAny(pattern, "*?")
	switch {
	case pattern == "":
		g.Words, g.Broad = g.Words+" any file in the directory", "That includes secrets kept there, such as .env."
		return
	case wild < 0:
		g.Words += " the file"
		return
	case pattern != g.Scope:
		g.Words += " any file under"
	default:
		g.Words += " any file that matches"
	}
	folder, _ := path.Split(pattern[:wild])
	everything := strings.Trim(pattern[len(folder):], "*?/.") == ""
	place := condition.NewPlace(cmp.Or(directory, "/directory")) // without one, any name will do for relative paths
	if !path.IsAbs(folder) && !strings.HasPrefix(folder, "~/") {
		folder = place.Directory + "/" + folder
	}
	holds := func(other string) bool {
		return strings.HasPrefix(place.Resolve(other)+"/", strings.TrimSuffix(place.Resolve(folder), "/")+"/")
	}
	if holds("~") || holds(path.Dir(place.Directory)) || everything && (holds(place.Directory) || holds("/home")) {
		g.Broad = "That is a whole tree of folders, with any secrets in it."
	}
}

func (g *grant) ofCommands() {
	switch g.Scope {
	case "", "@" + string(permission.ClassReadOnly):
		g.Words, g.Scope, g.Broad = "Run any read-only command, such as cat or git log", "", "It can read any file in the directory."
	case "@" + string(permission.ClassVerify):
		g.Words, g.Scope, g.Broad = "Run tests, linters and read-only commands", "", "Tests run the project's own code, which can do anything."
	case "*":
		g.Words, g.Scope, g.Broad = "Run any command", "", "It can do all that the server's user can."
	default:
		if g.Words = "Run the command"; hasWildcard(g.Scope) {
			g.Words, g.Broad = "Run any command that matches", "The script chooses the rest, flags included."
		}
	}
}
