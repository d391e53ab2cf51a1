package target

import (
	"reflect"
	"slices"

	"github.com/scheduler/scheduler/internal/target/claude"
	"github.com/scheduler/scheduler/internal/target/codex"
	"github.com/scheduler/scheduler/internal/target/command"
	"github.com/scheduler/scheduler/internal/target/desktop"
	"github.com/scheduler/scheduler/internal/target/driver"
	"github.com/scheduler/scheduler/internal/target/opencode"
	"github.com/scheduler/scheduler/internal/target/webhook"
)

// The names of the targets that every server has. Each is also the name of its type.
const (
	Inbox    = "inbox"
	Stdout   = "stdout"
	Opencode = "opencode"
)

// Codex is the type of target that wakes Codex's threads. No server has one unless its config does.
const Codex = "codex"

// types has a row for each type of target. Errors list the fields in this order.
var types = []targetType{
	{name: Inbox, settings: (*inboxSettings)(nil), builtIn: true, single: true, ignoresDirectory: true},
	{name: Stdout, settings: (*stdoutSettings)(nil), builtIn: true, ignoresDirectory: true, oneWay: true},
	{name: "webhook", settings: (*webhook.Settings)(nil), ignoresDirectory: true, oneWay: true},
	{name: Opencode, settings: (*opencode.Settings)(nil), builtIn: true},
	{name: "command", settings: (*command.Settings)(nil), oneWay: true},
	{name: "desktop", settings: (*desktop.Settings)(nil), ignoresDirectory: true, oneWay: true},
	{name: Codex, settings: (*codex.Settings)(nil)},
	{name: "claude", settings: (*claude.Settings)(nil)},
	{name: "all", settings: (*allSettings)(nil)},
	{name: "first", settings: (*firstSettings)(nil)},
}

// targetType is a row of [types].
type targetType struct {
	name     string          // the value of "type" in the config
	settings driver.Settings // a nil pointer; its Go type gives the fields, their checks and the target
	builtIn  bool            // every server has a target of this name and type, with no field set
	single   bool            // the config cannot add another target of this type
	// ignoresDirectory lets wakes with different directories share a digest.
	ignoresDirectory bool
	// oneWay says that a wake is done with once it is accepted: no read is awaited, no answer kept and no copy queued.
	oneWay bool
}

// settingsStruct returns the struct that declares the type's config fields.
func (t targetType) settingsStruct() reflect.Type { return reflect.TypeOf(t.settings).Elem() }

// newSettings returns settings with no field set.
func (t targetType) newSettings() driver.Settings {
	return reflect.New(t.settingsStruct()).Interface().(driver.Settings)
}

func findType(name string) (targetType, bool) {
	i := slices.IndexFunc(types, func(t targetType) bool { return t.name == name })
	if i < 0 {
		return targetType{}, false
	}
	return types[i], true
}

// isBuiltIn reports whether every server has a target of this name.
func isBuiltIn(name string) bool {
	row, _ := findType(name)
	return row.builtIn
}

// addableTypes returns the types that a new target may have, sorted.
func addableTypes() []string {
	var names []string
	for _, row := range types {
		if !row.single {
			names = append(names, row.name)
		}
	}
	slices.Sort(names)
	return names
}

// BuiltIn returns the targets of a server without a config file, by name.
func BuiltIn() map[string]Spec {
	specs := map[string]Spec{}
	for _, row := range types {
		if row.builtIn {
			specs[row.name] = Spec{Type: row.name}
		}
	}
	return specs
}
