package jsrt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dop251/goja/file"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/sandbox/internal/wire"
)

// What to use in place of something that other JavaScript hosts have.
const (
	useHTTP   = "use `await tools.http.get({url})` and add http.get to `allow`"
	useFiles  = "use `await tools.fs.read({path})`, tools.fs.stat or tools.fs.glob, and add it to `allow`"
	useShell  = "use `await tools.shell.run({command})` and add shell.run to `allow`"
	useParser = "use `new DOMParser().parseFromString(text, \"text/html\")` or \"text/xml\", and querySelector on the result"
	useDates  = "use Date and Intl.DateTimeFormat"
	useReturn = "the code is the body of an async function, and no module; write the statements alone, and `return` the result"
	useCrypto = "use `crypto.createHash(\"sha256\").update(text).digest(\"hex\")`"
	noTimers  = "there are no timers here; return now, and look again on the next run"
	noProcess = "scripts see no process or environment; use `tools`, and the config's `credentials` for a token"
	noModules = "there are no packages here; use `tools` for files, commands and HTTP, and the globals crypto, Buffer, DOMParser, URL and Intl"
)

// adviceFor says what to use in place of a global or a module that scripts lack. It returns "" for any other name.
func adviceFor(name string) string {
	switch name {
	case "fetch", "XMLHttpRequest", "Headers", "Request", "Response", "FormData", "WebSocket", "EventSource",
		"http", "https", "axios", "node-fetch", "got", "undici":
		return useHTTP
	case "AbortController", "AbortSignal":
		return "give the call a timeout, as in `tools.http.get({url, timeout: \"5s\"})`"
	case "fs", "fs/promises", "fs-extra", "glob", "readFileSync":
		return useFiles
	case "path", "__dirname", "__filename":
		return "write a path as a string; a relative one starts at the schedule's directory"
	case "child_process", "execa", "execSync", "shell", "os", "net", "dns", "tls", "zlib":
		return useShell
	case "document", "cheerio", "jsdom", "JSDOM", "node-html-parser", "xml2js", "fast-xml-parser", "xmldom", "@xmldom/xmldom", "rss-parser":
		return useParser
	case "XMLSerializer":
		return "use an element's outerHTML"
	case "Element", "HTMLElement", "Text":
		return "compare a node's nodeType with Node.ELEMENT_NODE or Node.TEXT_NODE"
	case "XPathResult", "NodeFilter":
		return "use querySelectorAll"
	case "moment", "dayjs", "luxon", "date-fns", "Temporal":
		return useDates
	case "CryptoJS", "crypto-js", "createHash", "md5", "sha256":
		return useCrypto
	case "querystring", "qs":
		return "use URLSearchParams"
	case "Blob":
		return "use Buffer; the size of a text is Buffer.byteLength(text)"
	case "module", "exports":
		return useReturn
	case "require":
		return noModules
	case "setTimeout", "setInterval", "setImmediate", "clearTimeout", "clearInterval", "sleep", "timers", "timers/promises":
		return noTimers
	case "queueMicrotask":
		return "use `await`"
	case "process", "Deno", "Bun", "navigator", "dotenv":
		return noProcess
	case "localStorage", "sessionStorage", "indexedDB":
		return "return what you want to keep as `state`, and read the global `state` at the next run"
	case "window", "self", "global":
		return "write the global's name alone, or use globalThis"
	}
	return ""
}

func missingModuleAdvice(name string) string {
	advice := adviceFor(name)
	if advice == "" {
		advice = noModules
	}
	return fmt.Sprintf("there is no module %q: %s", name, advice)
}

// notDefined reads text that goja wrote. Its error gives the name that was undefined in no other form.
var notDefined = lazyregexp.New(`^ReferenceError: (\w+) is not defined$`)

// missingGlobalAdvice says what to use instead, if message is about a global that other JavaScript
// hosts have. Otherwise it returns "". source is the code from where the error was thrown.
func (r *Runtime) missingGlobalAdvice(message, source string) string {
	match := notDefined().FindStringSubmatch(message)
	if match == nil {
		return ""
	}
	name := match[1]
	cameLater := slices.ContainsFunc(builtinGlobals, func(global builtinGlobal) bool { return global.name == name })
	if r.start.FirstEdition && cameLater {
		return "this script was stored before scripts had it; any edit of the code gives it " + name
	}
	source = name + source // goja places the error of a call at its bracket.
	call := requireCall().FindStringSubmatch(source)
	if call != nil && strings.HasPrefix(source, call[0]) {
		return missingModuleAdvice(call[1])
	}
	return adviceFor(name)
}

// fetchMethod matches code that ends in a method which a reply of fetch has, and one of http.get lacks.
var fetchMethod = lazyregexp.New(`\.(?:headers\.(?:get|has)|json|text)\s*$`)

// replyAdvice says how to read a reply, if the code up to a TypeError treats one as fetch's. Otherwise it returns "".
func replyAdvice(message, code string) string {
	if strings.HasPrefix(message, "TypeError") && fetchMethod().MatchString(code) {
		return `a reply has no methods; read reply.json, reply.body or reply.headers["content-type"]`
	}
	return ""
}

// moduleSyntax matches an export or an import that begins on the first line of some code. It captures the module of an import.
var moduleSyntax = lazyregexp.New(`^(?:.*;)?[ \t]*export\s|^.*?\bimport\b[^"';]*["'](?:node:)?([^"']+)`)

// addSyntaxAdvice says what to write instead, if a syntax error is at an import or an export.
func addSyntaxAdvice(fault *wire.Fault, code string) {
	_, fromLine := (&program{code: code}).splitAt(file.Position{Line: fault.Line})
	match := moduleSyntax().FindStringSubmatch(fromLine)
	if fault.Line > 0 && match != nil {
		fault.Message += ": " + importAdvice(match[1])
	}
}

// importAdvice says what to write in place of an import of a module, or of an export if name is empty.
func importAdvice(name string) string {
	if name == "" {
		return useReturn
	}
	if _, exists := modules[name]; exists {
		return fmt.Sprintf("there is no import; write require(%q)", name)
	}
	return missingModuleAdvice(name)
}
