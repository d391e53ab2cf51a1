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
	Grant string   `json:"grant"`           // as it is written
	Words string   `json:"words"`           // the start of a sentence, such as "Read the file"
	Scope string   `json:"scope,omitempty"` // its end, shown as code
	Broad string   `json:"broad,omitempty"` // why the grant is broad; empty if it is not
	Notes []string `json:"notes,omitempty"` // what else it needs, such as a private network
	Asked bool     `json:"asked"`           // the rules leave it to a person
}

// describeAsked puts the asks of a refusal into words, and its later grants, which are in the query.
func describeAsked(r *http.Request) (any, error) {
	var asks []permission.Ask
	err := decode(r, &asks)
	query := r.URL.Query()
	directory := query.Get("directory")
	return append(describeGrants(nil, asks, directory), describeLaterGrants(query["later"], directory)...), err
}

// describeLaterGrants describes what a recipe's first check may add.
func describeLaterGrants(entries []string, directory string) (grants []grant) {
	for _, entry := range entries {
		later := describeGrant(entry, directory)
		later.Asked = true
		later.Notes = append(later.Notes, "It is added after the first check, which finds the value in braces.")
		grants = append(grants, later)
	}
	return grants
}

// describeGrants describes every grant, and marks those that are asked about. No ask is
// left out: one for a grant that is not listed, or for a single action, gets its own entry.
func describeGrants(entries []string, asks []permission.Ask, directory string) []grant {
	grants := []grant{}
	for _, entry := range entries {
		grants = append(grants, describeGrant(entry, directory))
	}
	for _, ask := range asks {
		if ask.Grant == "" {
			grants = append(grants, describeAction(ask))
			continue
		}
		i := slices.IndexFunc(grants, func(g grant) bool { return g.Grant == ask.Grant })
		if i < 0 {
			i = len(grants)
			grants = append(grants, describeGrant(ask.Grant, directory))
		}
		g := &grants[i]
		g.Asked = true
		g.addReason(ask)
		if words, ok := secondChecks[ask.Action]; ok {
			g.Notes = append(g.Notes, words+": "+ask.Resource)
		}
		if ask.Action == permission.ExternalDirectory && ask.Resource == "/*" {
			g.Broad = "It can reach any file of the server's user."
		}
	}
	return grants
}

// secondChecks describes the permissions that a call may need beside the one for its tool.
var secondChecks = map[string]string{
	permission.ExternalDirectory: "Reach outside the directory",
	permission.PrivateNetwork:    "Reach this machine or a private network",
}

// verbs says what each built-in tool does.
var verbs = map[string]string{
	"http.get": "Fetch", "http.post": "Send data to", "shell.run": "Run",
	"fs.read": "Read", "fs.stat": "See the size and date of", "fs.glob": "List",
	"net.connect": "Connect to", "dns.lookup": "Look up",
}

func describeAction(ask permission.Ask) grant {
	g := grant{Grant: ask.Action + " " + ask.Resource, Words: verbs[ask.Action] + secondChecks[ask.Action], Scope: ask.Resource, Asked: true}
	if ask.Action == permission.ActionRecipe {
		g.Words = "Use the recipe"
	}
	g.addReason(ask)
	if g.Words == "" {
		g.Words = "Use the tool " + ask.Action + " on"
	}
	return g
}

// addReason says so if it is the policy that asks.
func (g *grant) addReason(ask permission.Ask) {
	if ask.Reason != "" && !slices.Contains(g.Notes, ask.Reason) {
		g.Notes = append(g.Notes, ask.Reason)
	}
}

func describeGrant(entry, directory string) grant {
	parsed, err := permission.ParseGrant(entry)
	if err != nil {
		return grant{Grant: entry, Words: "Use", Scope: entry}
	}
	g := grant{Grant: entry, Words: verbs[parsed.Tool], Scope: parsed.Scope}
	family, tool, _ := strings.Cut(parsed.Tool, ".")
	switch {
	case hasWildcard(parsed.Tool):
		g.Words = "Use every tool that matches"
		g.Scope = entry
		g.Broad = "It covers several tools."
	case g.Words == "":
		g.Words = "Call, with any arguments, this tool of the MCP server " + family + ":"
		g.Scope = tool
	case family == "http":
		g.describeURLs()
	case family == "net" || family == "dns":
		g.describeProbes(family)
	case family == "fs":
		g.describeFiles(directory)
	default:
		g.describeCommands()
	}
	return g
}

func hasWildcard(text string) bool { return strings.ContainsAny(text, "*?") }

// describeURLs completes the words of a grant for an http tool.
func (g *grant) describeURLs() {
	address := g.Scope
	scheme, rest, hasScheme := strings.Cut(g.Scope, "://")
	if hasScheme && !strings.Contains(scheme, "/") {
		address = rest
	}
	host, _, _ := strings.Cut(address, "/")
	_, err := netip.ParsePrefix(address)
	isNetwork := err == nil && !hasScheme
	switch {
	case g.Scope == "":
		g.Words += " any public address"
		g.Broad = "Whatever the script reads, it can send anywhere."
	case hasWildcard(host) || isNetwork:
		g.Words += " any address that matches"
		g.Broad = "It is not tied to one site."
	case strings.Contains(g.Scope, "*") || !hasScheme:
		g.Words += " any address that matches"
	}
}

// describeProbes completes the words of a grant for net.connect or dns.lookup.
func (g *grant) describeProbes(family string) {
	_, err := netip.ParsePrefix(g.Scope)
	isNetwork := err == nil
	withoutType, _, _ := strings.Cut(g.Scope, "?type=")
	switch {
	case g.Scope == "":
		g.Words += " any host"
		g.Broad = "What the script reads can leave in a host's name."
		g.Notes = []string{"If the config has an MCP server called " + family + ", this is that server's tool instead, with any arguments."}
	case hasWildcard(withoutType) || isNetwork:
		g.Words += " anything that matches"
		g.Broad = "It is not tied to one host and port."
	}
}

// describeFiles completes the words of a grant for an fs tool.
func (g *grant) describeFiles(directory string) {
	pattern := g.Scope
	switch {
	case pattern == "":
		g.Words += " any file in the directory"
		g.Broad = "That includes secrets kept there, such as .env."
		return
	case strings.HasSuffix(pattern, "/"):
		g.Words += " any file under"
		pattern += "*"
	case hasWildcard(pattern):
		g.Words += " any file that matches"
	default:
		g.Words += " the file"
		return
	}
	if coversWholeTree(pattern, directory) {
		g.Broad = "That is a whole tree of folders, with any secrets in it."
	}
}

// coversWholeTree reports whether a pattern with a wildcard searches all of the home folder
// or of the directory's parent, or matches every file of the directory or of /home.
func coversWholeTree(pattern, directory string) bool {
	// The root is the folder in which the first wildcard stands.
	root, _ := path.Split(pattern[:strings.IndexAny(pattern, "*?")])
	matchesEveryName := strings.Trim(pattern[len(root):], "*?/.") == ""
	place := condition.NewPlace(cmp.Or(directory, "/directory")) // without one, any name will do for relative paths
	if !path.IsAbs(root) && !strings.HasPrefix(root, "~/") {
		root = place.Directory + "/" + root
	}
	root = strings.TrimSuffix(place.Resolve(root), "/") + "/"
	contains := func(folder string) bool { return strings.HasPrefix(place.Resolve(folder)+"/", root) }
	if contains("~") || contains(path.Dir(place.Directory)) {
		return true
	}
	return matchesEveryName && (contains(place.Directory) || contains("/home"))
}

// describeCommands replaces the words of a grant for shell.run.
func (g *grant) describeCommands() {
	switch {
	case g.Scope == "" || g.Scope == "@"+string(permission.ClassReadOnly):
		g.Words = "Run any read-only command, such as cat or git log"
		g.Scope = ""
		g.Broad = "It can read any file in the directory."
	case g.Scope == "@"+string(permission.ClassVerify):
		g.Words = "Run tests, linters and read-only commands"
		g.Scope = ""
		g.Broad = "Tests run the project's own code, which can do anything."
	case g.Scope == "@"+string(permission.ClassNetwork):
		g.Words = "Run read-only commands, and those that read from the network, such as gh pr view or dig"
		g.Scope = ""
		g.Broad = "It reads with the logins of the server's user, and can send what it has read to any host."
	case g.Scope == "*":
		g.Words = "Run any command"
		g.Scope = ""
		g.Broad = "It can do all that the server's user can."
	case hasWildcard(g.Scope):
		g.Words = "Run any command that matches"
		g.Broad = "The script chooses the rest, flags included."
	default:
		g.Words = "Run the command"
	}
}
