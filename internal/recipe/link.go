package recipe

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/recipes"
)

const helperPrefix = "scheduler/"

// requireHelper matches a call such as require("scheduler/quote"), and captures the helper's name.
var requireHelper = lazyregexp.New(`\brequire\(\s*["']` + helperPrefix + `([\w-]+)["']\s*\)`)

// loader is a CommonJS require over the helpers, which stand in place of %s. A function declaration
// is hoisted, so it can follow the script and leave that its line numbers.
const loader = `
;function require(name) {
const helpers = {%s}
if (!Object.hasOwn(helpers, name)) return globalThis.require(name)
require.cache ??= {}
if (!require.cache[name]) helpers[name](require.cache[name] = {exports: {}})
return require.cache[name].exports
}
`

// Link returns a script with the helpers that it requires, and those that they require in turn.
func Link(code string) (string, error) {
	if !strings.Contains(code, helperPrefix) {
		return code, nil
	}
	var linked []string
	var helpers strings.Builder
	for wanted := requiredBy(code); len(wanted) > 0; wanted = wanted[1:] {
		name := wanted[0]
		if slices.Contains(linked, name) {
			continue
		}
		source, err := recipes.FS.ReadFile("lib/" + name + extension)
		if err != nil {
			return "", fmt.Errorf("there is no helper %q; the helpers are %s", helperPrefix+name, strings.Join(helperNames(), ", "))
		}
		fmt.Fprintf(&helpers, "%q(module) {\n%s\n},\n", helperPrefix+name, source)
		linked = append(linked, name)
		wanted = append(wanted, requiredBy(string(source))...)
	}
	if linked == nil {
		return code, nil
	}
	return code + fmt.Sprintf(loader, &helpers), nil
}

func requiredBy(code string) (helpers []string) {
	for _, call := range requireHelper().FindAllStringSubmatch(code, -1) {
		helpers = append(helpers, call[1])
	}
	return helpers
}

func helperNames() (names []string) {
	files, _ := fs.Glob(recipes.FS, "lib/*"+extension) // the pattern is well formed
	for _, file := range files {
		names = append(names, helperPrefix+strings.TrimSuffix(path.Base(file), extension))
	}
	return names
}
