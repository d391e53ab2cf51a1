package integration

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const surfaceFile = "surface.txt"

func TestReleasedSurfaceIsKept(t *testing.T) {
	t.Parallel()
	today := readSurface(t)
	forEachRelease(t, surfaceFile, func(t *testing.T, file string) {
		if lost := parseSurface(textOf(t, file)).without(today); len(lost) > 0 {
			t.Errorf("the release had these, and today's binary does not:\n%s", lost)
		}
	})
}

// surface is every name that a user's program may depend on: for each subject, such
// as a command or an object in a reply, the set of its members, such as flags or fields.
type surface map[string]map[string]bool

func (s surface) add(subject string, members ...string) {
	for _, member := range members {
		if s[subject] == nil {
			s[subject] = map[string]bool{}
		}
		s[subject][member] = true
	}
}

func (s surface) without(other surface) surface {
	rest := surface{}
	for subject, members := range s {
		for member := range members {
			if !other[subject][member] {
				rest.add(subject, member)
			}
		}
	}
	return rest
}

// String gives a line for each subject, as parseSurface reads it.
func (s surface) String() string {
	var text strings.Builder
	for _, subject := range slices.Sorted(maps.Keys(s)) {
		fmt.Fprintf(&text, "%s: %s\n", subject, strings.Join(slices.Sorted(maps.Keys(s[subject])), " "))
	}
	return text.String()
}

func parseSurface(text string) surface {
	s := surface{}
	for line := range strings.Lines(text) {
		subject, members, _ := strings.Cut(line, ": ")
		s.add(subject, strings.Fields(members)...)
	}
	return s
}

// readSurface asks the binary, and knows nothing of its source.
func readSurface(t *testing.T) surface {
	peer := newPeer(t, http.StatusOK)
	site := newSite(t)
	server := site.serve()
	operator := plainClient{t, server.URL, server.Token}

	s := surface{}
	s.addCommand(site, nil)
	s.addRoutes(operator.call("GET /openapi.json", nil))
	s.addSchema("schedule file", decoded[object](t, site.stdoutOf("schema")))
	s.addMCPTools(t, site.mcpHost(mcpHostOptions{}))
	s.addScriptGlobals(site, operator)
	s.addScriptTools(site, operator, peer.URL)
	s.addMetrics(operator)
	return s
}

var aliasesInHelp = regexp.MustCompile(`\nAliases:\n(.*)`)

// addCommand walks the commands by cobra's completion protocol, which does not change with the layout of the help.
func (s surface) addCommand(site *site, words []string) {
	subject := strings.Join(append([]string{"command scheduler"}, words...), " ")
	complete := func(prefix string) []string {
		out := site.stdoutOf(slices.Concat([]string{"__complete"}, words, []string{prefix})...)
		lines := strings.Split(strings.TrimSpace(out), "\n")
		return lines[:len(lines)-1] // the last is a directive for the shell
	}
	long := ""
	for _, line := range complete("-") {
		name, _, _ := strings.Cut(line, "\t")
		if strings.HasPrefix(name, "--") {
			long = name
			s.add(subject, name)
		} else {
			s.add(subject, name+"="+long) // a shorthand follows its flag
		}
	}
	if aliases := aliasesInHelp.FindStringSubmatch(site.stdoutOf(slices.Concat(words, []string{"--help"})...)); aliases != nil {
		s.add(subject+", also called", strings.Fields(strings.ReplaceAll(aliases[1], ",", ""))...)
	}
	for _, line := range complete("") {
		name, _, isCommand := strings.Cut(line, "\t") // a fixed argument has no description
		s.add(subject, name)
		if isCommand && name != "help" && name != "completion" { // these two are cobra's own
			s.addCommand(site, slices.Concat(words, []string{name}))
		}
	}
}

// dig follows keys through JSON objects. It returns nil if one is missing.
func dig[T any](value any, keys ...string) T {
	for _, key := range keys {
		fields, _ := value.(object)
		value = fields[key]
	}
	found, _ := value.(T)
	return found
}

func (s surface) addRoutes(openAPI object) {
	for path, operations := range dig[object](openAPI, "paths") {
		for method, operation := range dig[object](operations) {
			route := "route " + strings.ToUpper(method) + " " + path
			s.add("routes at "+path, strings.ToUpper(method))
			for _, parameter := range dig[[]any](operation, "parameters") {
				s.add(route, dig[string](parameter, "in")+":"+dig[string](parameter, "name"))
			}
			walk := schemaWalk{surface: s, document: openAPI}
			for _, content := range dig[object](operation, "requestBody", "content") {
				walk.visit(route+" request", "$", dig[object](content, "schema"))
			}
			for status, response := range dig[object](operation, "responses") {
				s.add(route, "reply:"+status)
				for _, content := range dig[object](response, "content") {
					walk.visit(route+" reply "+status, "$", dig[object](content, "schema"))
				}
			}
		}
	}
}

func (s surface) addSchema(subject string, schema object) {
	schemaWalk{surface: s, document: schema}.visit(subject, "$", schema)
}

// schemaWalk adds the fields of a JSON Schema to a surface, by their paths from
// the root, so that it does not matter what a shared definition is called.
type schemaWalk struct {
	surface  surface
	document object   // where references lead
	within   []string // the references being followed, so that a recursive schema ends
}

// visit adds a field as "name:type" for each of its types, or as "name" if it has none, and as "name=value" for each value of an enum.
func (w schemaWalk) visit(parent, name string, schema object) {
	if ref := dig[string](schema, "$ref"); ref != "" && !slices.Contains(w.within, ref) {
		inner := w
		inner.within = slices.Concat(w.within, []string{ref})
		inner.visit(parent, name, dig[object](w.document, strings.Split(ref, "/")[1:]...))
	}
	for _, keyword := range []string{"oneOf", "anyOf", "allOf"} {
		for _, alternative := range dig[[]any](schema, keyword) {
			w.visit(parent, name, dig[object](alternative))
		}
	}
	for _, keyword := range []string{"then", "else"} {
		if branch := dig[object](schema, keyword); branch != nil {
			w.visit(parent, name, branch)
		}
	}
	for _, kind := range append(dig[[]any](schema, "type"), schema["type"]) {
		if kind, ok := kind.(string); ok && kind != "null" {
			w.surface.add(parent, name+":"+kind)
		}
	}
	for _, value := range dig[[]any](schema, "enum") {
		w.surface.add(parent, fmt.Sprint(name, "=", value))
	}
	if items := dig[object](schema, "items"); items != nil {
		w.visit(parent, name+"[]", items)
	}
	if values := dig[object](schema, "additionalProperties"); values != nil {
		w.visit(parent, name+"{}", values)
	}
	for field, property := range dig[object](schema, "properties") {
		w.surface.add(parent+" "+name, field)
		w.visit(parent+" "+name, field, dig[object](property))
	}
}

func (s surface) addMCPTools(t *testing.T, host *mcpHost) {
	for tool, err := range host.Tools(t.Context(), nil) {
		must(t, err)
		text, err := json.Marshal(tool)
		must(t, err)
		fields := decoded[object](t, string(text))
		s.add("mcp tools", tool.Name)
		s.addSchema("mcp tool "+tool.Name+" input", dig[object](fields, "inputSchema"))
		s.addSchema("mcp tool "+tool.Name+" output", dig[object](fields, "outputSchema"))
	}
}

// addFromScript runs code that fills `found` with a list of members for each subject.
func (s surface) addFromScript(site *site, operator plainClient, code string, allow ...string) {
	trial := object{"code": "const found = {};\n" + code + "\nreturn {wake: false, state: found}", "allow": append([]string{}, allow...)}
	result := operator.call("POST /v1/try?approve=true", object{"if": trial, "directory": site.dir})
	if result["ok"] != true {
		site.t.Fatalf("the script that looks at the surface failed: %v", result["error"])
	}
	for subject, members := range dig[object](result, "state") {
		for _, member := range dig[[]any](members) {
			s.add("script "+subject, dig[string](member))
		}
	}
}

var declaredGlobal = regexp.MustCompile(`(?m)^declare \w+ (\w+)`)

// addScriptGlobals also names the declared globals in its script, since some exist only for code that mentions them.
func (s surface) addScriptGlobals(site *site, operator plainClient) {
	var declared []string
	for _, match := range declaredGlobal.FindAllStringSubmatch(site.stdoutOf("schema", "--types"), -1) {
		declared = append(declared, match[1])
	}
	s.addFromScript(site, operator, `
		if (false) require("crypto")
		const names = Object.getOwnPropertyNames
		const globals = {`+strings.Join(declared, ", ")+`}
		for (const name of names(globalThis)) globals[name] = globalThis[name]
		found.globals = names(globals)
		for (const [name, value] of Object.entries(globals)) {
			if (value === globalThis || Object(value) !== value) continue
			found[name] = names(value).filter(key => !names(function () {}).includes(key))
			if (value.prototype) found[name + ".prototype"] = names(value.prototype).filter(key => key !== "constructor")
		}`)
}

func (s surface) addScriptTools(site *site, operator plainClient, url string) {
	for _, tool := range operator.items("/v1/tools") {
		name := dig[string](tool, "name")
		s.add("script tool names", name)
		s.addSchema("script tool "+name+" arguments", dig[object](tool, "arguments"))
	}
	site.write("file", "text")
	s.addFromScript(site, operator, fmt.Sprintf(`
		found["tool http.get result"] = Object.keys(await tools.http.get(%[1]q))
		found["tool http.post result"] = Object.keys(await tools.http.post({url: %[1]q, json: {}}))
		found["tool fs.stat result"] = Object.keys(await tools.fs.stat("file"))
		found["tool shell.run result"] = Object.keys(await tools.shell.run("pwd"))`, url+"/"),
		"http.get "+url+"/*", "http.post "+url+"/*", "fs.stat", "shell.run")
}

var (
	metricSample = regexp.MustCompile(`(?m)^(\w+)(?:\{(.*)\})? `)
	metricLabel  = regexp.MustCompile(`(\w+)="[^"]*"`)
)

func (s surface) addMetrics(operator plainClient) {
	operator.send("POST /v1/sessions/metrics/wakes", object{"text": "Counted.", "target": "stdout"})
	var scrape string
	eventually(operator.t, "a delivery in the metrics", func() bool {
		scrape = operator.send("GET /metrics", nil)
		databaseAnswered := strings.Contains(scrape, "\nscheduler_database_up 1") // or else some are left out
		return databaseAnswered && strings.Contains(scrape, `target="stdout"`)
	})
	for _, sample := range metricSample.FindAllStringSubmatch(scrape, -1) {
		name := sample[1]
		if strings.HasPrefix(name, "scheduler_process_") && name != "scheduler_process_cpu_seconds_total" {
			continue // which of these there are depends on the operating system
		}
		s.add("metrics", name)
		for _, label := range metricLabel.FindAllStringSubmatch(sample[2], -1) {
			s.add("metric "+name, label[1])
			if label[1] != "le" { // buckets may move
				s.add("metric "+name, strings.ReplaceAll(label[0], " ", "%20")) // a space parts the members
			}
		}
	}
}

func TestRemovalsFromASurfaceAreFound(t *testing.T) {
	t.Parallel()
	const released = `{"paths": {"/things": {"get": {
		"parameters": [{"in": "query", "name": "limit"}],
		"responses": {"200": {"content": {"application/json": {"schema": {"items": {"$ref": "#/defs/Thing"}}}}}}}}},
		"defs": {"Thing": {"properties": {"size": {"oneOf": [{"type": "string"}, {"type": "number"}]},
			"status": {"enum": ["on", "off"]}, "parent": {"$ref": "#/defs/Thing"}}}}}`
	read := func(document string) surface {
		s := surface{}
		s.addRoutes(decoded[object](t, document))
		return s
	}
	tests := []struct{ name, from, to, want string }{
		{"a definition renamed", "Thing", "Item", ""},
		{"a field added", `"size"`, `"colour": {}, "size"`, ""},
		{"a route moved", `"get"`, `"post"`, "routes at /things: GET\n"},
		{"a parameter renamed", "limit", "most", "route GET /things: query:limit\n"},
		{"a field renamed", "parent", "owner", "route GET /things reply 200 $[]: parent\n"},
		{"a type narrowed", `, {"type": "number"}`, "", "route GET /things reply 200 $[]: size:number\n"},
		{"a value dropped", `, "off"`, "", "route GET /things reply 200 $[]: status=off\n"},
	}
	for _, test := range tests {
		lost := parseSurface(read(released).String()).without(read(strings.ReplaceAll(released, test.from, test.to))).String()
		if (lost == "") != (test.want == "") || !strings.Contains(lost, test.want) {
			t.Errorf("%s: got %q, want %q", test.name, lost, test.want)
		}
	}
}
