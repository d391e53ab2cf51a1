package jsrt

import (
	"slices"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/file"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/sandbox/internal/wire"
)

// toolNamespace is the object `tools`, or one inside it such as `tools.http`. It builds each member on first use.
type toolNamespace struct {
	readOnly
	runtime *Runtime
	prefix  string // such as "http.", or empty for `tools` itself
	members map[string]goja.Value
}

// Keys implements goja.DynamicObject.
func (n *toolNamespace) Keys() []string {
	var keys []string
	for _, tool := range n.runtime.start.Tools {
		rest, inside := strings.CutPrefix(tool, n.prefix)
		key, _, _ := strings.Cut(rest, ".")
		if inside && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// Has implements goja.DynamicObject.
func (n *toolNamespace) Has(key string) bool {
	name := n.prefix + key
	return slices.ContainsFunc(n.runtime.start.Tools, func(tool string) bool {
		rest, ok := strings.CutPrefix(tool, name)
		return ok && (rest == "" || rest[0] == '.')
	})
}

// Get implements goja.DynamicObject.
func (n *toolNamespace) Get(key string) goja.Value {
	if member, ok := n.members[key]; ok {
		return member
	}
	r := n.runtime
	name := n.prefix + key
	if !n.Has(key) {
		r.noteMissingTool(name, key)
		return nil
	}
	if n.members == nil {
		n.members = map[string]goja.Value{}
	}
	if slices.Contains(r.start.Tools, name) {
		n.members[key] = r.vm.ToValue(func(c goja.FunctionCall) goja.Value { return r.callTool(name, c.Argument(0)) })
	} else {
		n.members[key] = r.vm.NewDynamicObject(&toolNamespace{runtime: r, prefix: name + "."})
	}
	return n.members[key]
}

// membersThenCall matches source such as `.get(` or `(`, and captures the members before the bracket.
var membersThenCall = lazyregexp.New(`^((?:\s*\.\s*[\w$]+)*)\s*\(`)

// These match goja's messages for a use of undefined. Its errors carry no code, so the text is all there is to go by.
var (
	readOfUndefined = lazyregexp.New(`^TypeError: Cannot read property '(.*)' of undefined`)
	callOfUndefined = lazyregexp.New(`^TypeError: (Object has no member|Value is not an object: undefined|Value is not object coercible)`)
)

// noteMissingTool is called when the script looks up a tool that it was not granted. name is the whole
// name so far, and key is its last part. The look-up has to give undefined, so that a script can test
// for a tool. But if the source goes straight on to call it, this throws a clearer error than goja would.
func (r *Runtime) noteMissingTool(name, key string) {
	inherited := r.vm.NewObject().Get(key) != nil
	probedByEngine := key == "toJSON" || key == "then"
	if inherited || probedByEngine {
		return
	}
	r.missingTool = name

	_, source := r.program.splitAt(scriptPosition(r.vm.CaptureCallStack(1, nil)))
	afterKey, ok := strings.CutPrefix(source, key)
	if !ok {
		return
	}
	match := membersThenCall().FindStringSubmatch(afterKey)
	if match != nil {
		members := strings.Join(strings.Fields(match[1]), "")
		r.refusedCall = name + members
		r.throw("TypeError", "%s", wire.NotGranted(r.refusedCall))
	}
}

// missingToolBehind returns the tool whose absence explains an uncaught error, or "" if none does.
// It covers the calls that noteMissingTool cannot foresee, such as `const {post} = tools.http; await post()`.
func (r *Runtime) missingToolBehind(message string, at file.Position) string {
	if r.missingTool == "" {
		return ""
	}
	if callOfUndefined().MatchString(message) {
		return r.missingTool
	}
	match := readOfUndefined().FindStringSubmatch(message)
	if match == nil {
		return ""
	}
	// Reading a property of some other undefined value is a common mistake, and has nothing to do with tools.
	before, _ := r.program.splitAt(at)
	aboutTools := strings.Contains(before, "tools") || strings.HasSuffix(before, r.missingTool+".")
	if !aboutTools {
		return ""
	}
	return r.missingTool + "." + match[1]
}
