package tool

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/scheduler/scheduler/condition"
	"github.com/scheduler/scheduler/sandbox"
	"github.com/scheduler/scheduler/schedule"
)

var pool *sandbox.Pool

func TestMain(m *testing.M) {
	sandbox.Main()
	pool = sandbox.NewPool(sandbox.Options{})
	code := m.Run()
	pool.Close()
	os.Exit(code)
}

// bench runs scripts as a schedule does whose grants were approved.
type bench struct {
	*testing.T
	condition.Evaluator
	check condition.Check
}

func newBench(t *testing.T, o Options, directory string, allow ...string) bench {
	t.Helper()
	box := New(o)
	t.Cleanup(box.Close)
	return bench{t, condition.Evaluator{Sandbox: pool, Tools: box}, condition.Check{Directory: directory}}.allow(allow...)
}

func (b bench) allow(grants ...string) bench {
	b.Helper()
	review, err := b.Review(b.Context(), schedule.Condition{Code: "return true", Allow: grants}, b.check.Directory, b.check.Policy)
	must(b.T, err)
	b.check.Grants = review.Approved()
	return b
}

// want checks the JSON of an expression, or part of its error if want starts with "!".
func (b bench) want(expression, want string) condition.Verdict {
	b.Helper()
	b.check.Condition.Code = "return {wake: false, state: await (" + expression + ")}"
	v, err := b.Evaluate(b.Context(), b.check)
	part, fails := strings.CutPrefix(want, "!")
	if err != nil || fails && !strings.Contains(v.Error, part) || !fails && (v.Error != "" || string(v.State) != want) {
		b.Errorf("%s\n got %s\nwant %s (%v)", expression, cmp.Or(v.Error, string(v.State)), want, err)
	}
	return v
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tree makes files, and links for contents that start with "->".
func tree(t *testing.T, files map[string]string) string {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for name, content := range files {
		name = filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if target, link := strings.CutPrefix(content, "->"); link {
			must(t, os.Symlink(target, name))
		} else {
			must(t, os.WriteFile(name, []byte(content), 0o600))
		}
	}
	return root
}

func TestFiles(t *testing.T) {
	t.Parallel()
	root := tree(t, map[string]string{
		"project": "->real", "secret": "s", "real/data/token": "t", "real/.env": "e",
		"real/logs/a.log": "a\r\n", "real/logs/old/b.log": "b", "real/logs/out.log": "->../../secret",
		"real/gone": "->../nothing", "real/loop": "->loop", "real/old": "->logs/old",
		"real/bom": "\xef\xbb\xbfé", "real/utf16": "\xff\xfeh\x00\xe9\x00", "real/latin": "a\xe9",
		"real/full": strings.Repeat("a", condition.MaxResult), "real/over": strings.Repeat("a", condition.MaxResult+1),
	})
	must(t, unix.Mkfifo(root+"/real/pipe", 0o600))
	b := newBench(t, Options{}, root+"/project", "fs.*")
	b.check.Policy.Protected = []string{root + "/real/data"}
	must(t, json.Unmarshal([]byte(`{"read":{"*.env":"deny"}}`), &b.check.Policy.Config))
	for expression, want := range map[string]string{
		`tools.fs.read({path: "logs/a.log"})`:                               `"a\r\n"`,
		`tools.fs.read("old/../a.log")`:                                     `"a\r\n"`,
		`Promise.all(["bom", "utf16", "latin"].map(p => tools.fs.read(p)))`: "[\"é\",\"hé\",\"a\uFFFD\"]",
		`tools.fs.read("full").then(s => s.length)`:                         "8388608",
		`tools.fs.read("over")`:                                             "!limit of 8 MB",
		`tools.fs.read("pipe")`:                                             "!only regular files",
		`tools.fs.read("logs")`:                                             "!it is a folder",
		`tools.fs.read("loop")`:                                             "!in a circle",
		`tools.fs.read("nope")`:                                             "!no such file",
		`tools.fs.read("a\0")`:                                              "!no NUL",
		`tools.fs.read()`:                                                   "!path is missing",
		`tools.fs.read({pth: "x"})`:                                         `!"path"`,
		`tools.fs.read(".env")`:                                             `!resource: "*.env"`,
		`tools.fs.read("data/token")`:                                       "!protected_path",
		`tools.fs.read("logs/out.log")`:                                     "!external_directory",
		`tools.fs.read("nope/../../secret")`:                                "!external_directory",
		`tools.fs.stat("gone")`:                                             "!external_directory",
		`tools.fs.stat("bom/nope")`:                                         `{"exists":false}`,
		`tools.fs.stat("pipe").then(s => s.type)`:                           `"other"`,
		`tools.fs.stat("bom").then(s => [s.exists, s.size, Date.parse(s.modifiedAt) > 0])`: "[true,5,true]",
		`tools.fs.glob("**/*.log")`:          `["logs/a.log","logs/old/b.log"]`,
		`tools.fs.glob("./logs/*")`:          `["logs/a.log","logs/old"]`,
		`tools.fs.glob("{logs/old,data}/*")`: `["logs/old/b.log"]`,
		`tools.fs.glob("*/*/?.log")`:         `["logs/old/b.log"]`,
		`tools.fs.glob("old/*")`:             `["old/b.log"]`,
		`tools.fs.glob("bom")`:               `["bom"]`,
		`tools.fs.glob("nope/*")`:            `[]`,
		`tools.fs.glob("pipe/*")`:            `[]`,
		`tools.fs.glob("../*")`:              "!external_directory",
		`tools.fs.glob("[a")`:                "!not closed",
		`tools.fs.glob("{a,b}".repeat(30))`:  "!too involved",
	} {
		b.want(expression, want)
	}
	b.allow("fs.read "+root+"/secret").want(`tools.fs.read("../secret")`, `"s"`)
	b.allow("fs.glob logs/*").want(`tools.fs.glob("*")`, "!within no grant")
	newBench(t, Options{}, "", "fs.read").want(`tools.fs.read("a")`, "!the schedule has no directory")
}

func TestSwappedForALink(t *testing.T) {
	t.Parallel()
	root := tree(t, map[string]string{"p/logs/a": "a", "p/file": "f", "p/private/a": "secret"})
	b := newBench(t, Options{}, root+"/p", "fs.read logs/*", "fs.read file")
	b.want(`tools.fs.read("logs/a")`, `"a"`)
	for name, target := range map[string]string{"/p/logs": "private", "/p/file": "private/a"} {
		must(t, os.RemoveAll(root+name))
		must(t, os.Symlink(target, root+name))
	}
	for _, name := range []string{"logs/a", "file"} {
		b.want(`tools.fs.read("`+name+`")`, "!within no grant") // swapped after the approval
		_, readErr := ReadFile(root + "/p/" + name)             // swapped after the gate
		_, statErr := statReal(root + "/p/" + name)
		if !errors.Is(readErr, errSwapped) || !errors.Is(statErr, errSwapped) {
			t.Errorf("%s: read %v, stat %v", name, readErr, statErr)
		}
	}
}
