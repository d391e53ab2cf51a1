package jsrt

import (
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// modules are what require gives: the modules of Node whose usual exports are globals here, with those exports.
// The module crypto is the global crypto itself.
var modules = map[string][]string{
	"crypto":     nil,
	"buffer":     {"Buffer", "atob", "btoa"},
	"url":        {"URL", "URLSearchParams"},
	"util":       {"TextEncoder", "TextDecoder"},
	"perf_hooks": {"performance"},
}

// requireCall matches a call of require, and captures the module's name.
var requireCall = lazyregexp.New("require\\(\\s*[\"'`](?:node:)?([^\"'`]+)")

// requiresAModule reports whether code asks for one of the modules by name. Other code has no require, so that
// a bundle which tests `typeof require` does not take the sandbox for Node.
func requiresAModule(code string) bool {
	return slices.ContainsFunc(requireCall().FindAllStringSubmatch(code, -1), func(call []string) bool {
		_, exists := modules[call[1]]
		return exists
	})
}

// require is the global of that name.
func (r *Runtime) require(name string) goja.Value {
	name = strings.TrimPrefix(name, "node:")
	exports, exists := modules[name]
	if !exists {
		r.throw("Error", "%s", missingModuleAdvice(name))
	}
	if name == "crypto" {
		return r.cryptoModule()
	}
	module := r.vm.NewObject()
	for _, export := range exports {
		defineProperty(module, export, r.vm.GlobalObject().Get(export))
	}
	return module
}
