package command

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// operatorVariable matches the server's variables with which a program could act as the operator.
var operatorVariable = lazyregexp.New(`^SCHEDULER_\w*(TOKEN|DATABASE_URL)`)

// environment is a set of variables, by name.
type environment map[string]string

func serverEnvironment() environment {
	env := environment{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env
}

// forProgram returns what a program inherits of e, with the target's own variables added.
func (e environment) forProgram(added map[string]string) environment {
	env := maps.Clone(e)
	maps.DeleteFunc(env, func(name, _ string) bool { return operatorVariable().MatchString(name) })
	maps.Copy(env, added)
	env["PATH"] = strings.Join(env.searchPath(), ":")
	return env
}

// searchPath returns the absolute folders of PATH. A relative one would let the
// schedule's directory supply the program or its interpreter.
func (e environment) searchPath() []string {
	folders := slices.DeleteFunc(filepath.SplitList(e["PATH"]), func(folder string) bool { return !filepath.IsAbs(folder) })
	if len(folders) == 0 {
		return []string{"/usr/local/bin", "/usr/bin", "/bin"}
	}
	return folders
}

// entries returns each variable as NAME=value.
func (e environment) entries() []string {
	var entries []string
	for name, value := range e {
		entries = append(entries, name+"="+value)
	}
	return entries
}
