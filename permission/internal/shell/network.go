package shell

import (
	"slices"
	"strings"
	"sync"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// Flags that several rows of gh share. "-w" is left out wherever it opens a browser.
const (
	ghRepoFlags   = "-R: --repo: "
	ghOutputFlags = "-qt: --json: --jq: --template: "
	ghFlags       = ghRepoFlags + ghOutputFlags
	ghListFlags   = ghFlags + "-aAlLsS: --app: --assignee: --author: --label: --limit: --search: --state: "
)

// networkParents lead to the subcommands in networkReaders.
var networkParents = map[string]program{
	"git":                  parentPrograms["git"],
	"gh,gh repo,gh search": {},
	"gh pr,gh issue,gh run,gh release,gh workflow,gh label": {flags: ghRepoFlags},
}

// networkReaders ask another machine, and change nothing there. Their table decides only
// the class. Their paths are checked as those of a [Full] command are.
var networkReaders = map[string]program{
	"gh pr view,gh issue view":        {flags: ghFlags + "-c --comments"},
	"gh pr list":                      {flags: ghListFlags + "-d -BH: --draft --base: --head:"},
	"gh issue list":                   {flags: ghListFlags + "-m: --mention: --milestone:"},
	"gh pr status":                    {flags: ghFlags + "-c --conflict-status"},
	"gh pr checks":                    {flags: ghFlags + "-i: --required --watch --fail-fast --interval:"},
	"gh pr diff":                      {flags: ghRepoFlags + "--name-only --patch --color:"},
	"gh issue status,gh release view": {flags: ghFlags},
	"gh run list":                     {flags: ghFlags + "-a -bceLsuw: --all --branch: --commit: --created: --event: --limit: --status: --user: --workflow:"},
	"gh run view":                     {flags: ghFlags + "-v -aj: --attempt: --exit-status --job: --log --log-failed --verbose"},
	"gh release list":                 {flags: ghFlags + "-LO: --exclude-drafts --exclude-pre-releases --limit: --order:"},
	"gh workflow list":                {flags: ghFlags + "-a -L: --all --limit:"},
	"gh label list":                   {flags: ghFlags + "-LS: --limit: --order: --search: --sort:"},
	"gh repo view":                    {flags: ghOutputFlags + "-b: --branch:"},
	"gh repo list":                    {flags: ghOutputFlags + "-lL: --archived --fork --language: --limit: --no-archived --source --topic: --visibility:"},
	"gh search issues,gh search prs,gh search repos": {
		flags: ghFlags + "-L: --assignee: --author: --created: --label: --language: --limit: --order: --owner: --review-requested: --sort: --state: --updated:"},
	// A field would turn the request into a POST.
	"gh api": {flags: "-i -qtHX: --include --paginate --slurp --silent --jq: --template: --header: --method:",
		accepts: ghCallsItsOwnAPI, acceptsValue: ghOnlyGets},

	"git ls-remote": {flags: "-qtb --quiet --heads --branches --tags --refs --symref --exit-code --get-url --sort:", accepts: gitNamesNoHelper},

	"dig":      {flags: "-46ru -cpqtx:", flagsAfterDashes: true, accepts: digOpensNoFile},
	"host":     {flags: "-46aCrsTUv -cNpRtW:"},
	"nslookup": {singleDash: true, flags: "-type? -query? -querytype? -q? -port? -timeout? -retry? -vc", flagsAfterDashes: true, accepts: nslookupHasAQuestion},
}

// networkPrograms is like [programs], for the class [Network].
var networkPrograms = sync.OnceValue(func() programTable {
	return programTable{}.with("", networkParents).with(Network, networkReaders)
})

// readsNetwork reports whether a command is of the class [Network].
func readsNetwork(args []string) bool {
	if args[0] == "aws" {
		return awsOnlyReads(args[1:])
	}
	p := networkPrograms()[args[0]]
	if p == nil || strings.Contains(args[0], " ") {
		return false
	}
	s := argScanner{table: networkPrograms(), args: args, next: 1, name: args[0], program: p, understood: true}
	s.scan()
	return s.keepsClass()
}

// mayGoOnToReadNetwork reports whether further words could make a command of the class [Network].
func mayGoOnToReadNetwork(start []string) bool {
	if start[0] == "aws" {
		endings := [][]string{{"ec2", "describe-regions"}, {"describe-regions"}}
		return slices.ContainsFunc(endings, func(end []string) bool { return awsOnlyReads(slices.Concat(start[1:], end)) })
	}
	return networkPrograms()[strings.Join(start, " ")] != nil
}

// ghCallsItsOwnAPI refuses a full URL, with which gh would fetch from any host.
func ghCallsItsOwnAPI(operands, _ []string) bool {
	return len(operands) == 1 && !strings.Contains(operands[0], "://")
}

// ghHarmlessHeader leaves out headers such as X-HTTP-Method-Override.
var ghHarmlessHeader = lazyregexp.New(`(?i)^(accept|x-github-api-version):`)

func ghOnlyGets(flag, value string) bool {
	switch flag {
	case "-X", "--method":
		return value == "GET"
	case "-H", "--header":
		return ghHarmlessHeader().MatchString(value)
	}
	return true
}

// gitHelperAddress matches a remote such as "ext::COMMAND", which git hands to another program.
var gitHelperAddress = lazyregexp.New(`^[\w+.-]*::`)

func gitNamesNoHelper(operands, _ []string) bool {
	return !slices.ContainsFunc(operands, gitHelperAddress().MatchString)
}

// digPlainOption matches an option of dig that has no value but a number. Others may name a file.
var digPlainOption = lazyregexp.New(`^\+[\w-]+(=\d+)?$`)

func digOpensNoFile(operands, _ []string) bool {
	return !slices.ContainsFunc(operands, func(word string) bool {
		return strings.HasPrefix(word, "+") && !digPlainOption().MatchString(word)
	})
}

// nslookupHasAQuestion rules out the mode in which it reads commands from its input.
func nslookupHasAQuestion(operands, _ []string) bool { return len(operands) > 0 && operands[0] != "-" }

// remoteGit is a "git ls-remote" in a line's script.
type remoteGit struct {
	command    *Command
	start, end int    // its place in the script
	hardened   string // what may stand there instead
}

// hardenRemoteGit takes the quoted words of a "git ls-remote", and adds the settings that keep
// a repository's own config from starting programs. A credential helper is such a program.
func hardenRemoteGit(words []string) string {
	const (
		environment = "GIT_ALLOW_PROTOCOL=git:http:https:ssh GIT_SSH_COMMAND=ssh GIT_PROXY_COMMAND= GIT_ASKPASS= GIT_TERMINAL_PROMPT=0"
		gitOptions  = "--no-pager -c core.fsmonitor= -c core.hooksPath=/dev/null -c credential.helper= -c http.saveCookies=false"
	)
	return strings.Join(slices.Concat([]string{environment, words[0], gitOptions}, words[1:]), " ")
}

// HardenedScript returns Script with a hardened form of each "git ls-remote" that is not trusted.
func (l *Line) HardenedScript(trusted func(*Command) bool) string {
	if l.Opaque {
		return l.Script
	}
	script := l.Script
	for _, git := range slices.Backward(l.remoteGits) {
		if !trusted(git.command) {
			script = script[:git.start] + git.hardened + script[git.end:]
		}
	}
	return script
}
