package integration

import (
	"go/build"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/scheduler/scheduler/"

// layers lists the parts from the top. A part is a folder with the packages below it
// that are not listed themselves. It imports only itself and the rows below its own.
var layers = [][]string{
	{"cmd/scheduler"},
	{"internal/cli"},
	{"internal/server"},
	{"internal/web", "internal/mcpserver"},
	{"internal/api"},
	{"internal/service"},
	{"internal/runner", "internal/delivery", "internal/doctor"},
	{"internal/workdir", "internal/track", "internal/claudehook"},
	{"internal/notify", "internal/metrics", "internal/settings"},
	{"internal/health"},
	{"internal/store", "internal/client", "internal/terminal", "internal/contextfiles", "internal/configfile", "internal/fileset"},
	{"internal/spool"},
	{"internal/lifecycle", "internal/apitype", "internal/tool"},
	{"internal/config"},
	{"internal/config/agentfile"},
	{"internal/target", "internal/pgtest", "internal/opencodetest", "internal/hoststest"},
	{"condition", "internal/policy"},
	{"internal/recipe", "internal/lifecycle/updown"},
	{"internal/document", "internal/config/setting", "internal/localpg", "internal/secrets"},
	{"schedule"},
	{"sandbox", "permission", "migrations", "schemas", "recipes"},
	{
		"internal/datadir", "internal/extract", "internal/fieldinfo", "internal/heap", "internal/loop", "internal/mask", "internal/parallel",
		"internal/nettest", "internal/outbound", "internal/pathglob", "internal/porttest", "internal/procgroup", "internal/promlabel", "internal/proptest", "internal/strict", "internal/term", "internal/version",
	},
	{"internal/budget", "internal/logbuffer", "internal/markup", "internal/pathglob", "internal/weburl"},
	{"internal/lazyregexp"},
}

// confined names the only packages that may import those with a prefix.
var confined = map[string][]string{
	"github.com/dop251/":         {"sandbox/internal/jsrt"},
	"github.com/jackc/pgx":       {"internal/store", "internal/localpg", "internal/pgtest"},
	"github.com/danielgtaylor/":  {"internal/api"},
	"github.com/spf13/":          {"internal/cli"},
	module + "internal/service":  {"internal/server", "internal/api", "internal/web", "internal/service"},
	module + "internal/runner":   {"internal/server"},
	module + "internal/delivery": {"internal/server", "internal/service", "internal/delivery"},
}

// withoutStore are the parts that must not reach the store, even through others.
var withoutStore = []string{"internal/track", "internal/client", "internal/apitype", "internal/mcpserver", "internal/terminal", "internal/lifecycle"}

// The parts in withoutIO import none of doesIO.
var (
	withoutIO = []string{"internal/lifecycle", "internal/lifecycle/updown", "schedule", "permission"}
	doesIO    = []string{"os", "os/exec", "net", "net/http", "syscall"}
)

// partOf returns the part that a package belongs to and its row, or "" and -1.
func partOf(pkg string) (part string, row int) {
	for part = pkg; part != "."; part = path.Dir(part) {
		row = slices.IndexFunc(layers, func(parts []string) bool { return slices.Contains(parts, part) })
		if row >= 0 {
			return part, row
		}
	}
	return "", -1
}

// readImports gives the imports of each package's source, on any platform.
func readImports(t *testing.T) map[string][]string {
	everyPlatform := build.Default
	everyPlatform.UseAllFiles = true
	imports := map[string][]string{}
	must(t, filepath.WalkDir("..", func(dir string, d fs.DirEntry, err error) error {
		if err != nil || !d.IsDir() || dir == ".." {
			return err
		}
		if name := d.Name(); name[0] == '.' || name[0] == '_' || name == "testdata" || name == "node_modules" {
			return filepath.SkipDir
		}
		if dir == "../bench" { // a module of its own, so that it may import its peers
			return filepath.SkipDir
		}
		if pkg, _ := everyPlatform.ImportDir(dir, 0); len(pkg.GoFiles) > 0 { // a folder without Go is an error, and of no interest
			imports[strings.TrimPrefix(dir, "../")] = pkg.Imports
		}
		return nil
	}))
	return imports
}

func TestImportsPointDown(t *testing.T) {
	t.Parallel()
	imports := readImports(t)
	for _, part := range slices.Concat(layers...) {
		if _, exists := imports[part]; !exists {
			t.Errorf("the layers list %s, which is no package", part)
		}
	}
	for pkg, paths := range imports {
		checkImports(t, pkg, paths)
		if part, _ := partOf(pkg); slices.Contains(withoutStore, part) && reaches(imports, pkg, "internal/store") {
			t.Errorf("%s reaches the store", pkg)
		}
	}
}

func checkImports(t *testing.T, pkg string, imports []string) {
	part, row := partOf(pkg)
	if row < 0 {
		t.Errorf("%s is in no layer", pkg)
	}
	for _, path := range imports {
		if own, ok := strings.CutPrefix(path, module); ok {
			if itsPart, itsRow := partOf(own); itsPart != part && itsRow <= row {
				t.Errorf("%s imports %s, which is not below it", pkg, own)
			}
		}
		if slices.Contains(withoutIO, part) && slices.Contains(doesIO, path) {
			t.Errorf("%s does no I/O, but imports %s", pkg, path)
		}
		for prefix, users := range confined {
			if strings.HasPrefix(path, prefix) && !slices.Contains(users, pkg) {
				t.Errorf("%s imports %s, which is only for %v", pkg, path, users)
			}
		}
	}
}

func reaches(imports map[string][]string, from, to string) bool {
	return from == to || slices.ContainsFunc(imports[from], func(path string) bool {
		own, ok := strings.CutPrefix(path, module)
		return ok && reaches(imports, own, to)
	})
}
