package recipe

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/scheduler/scheduler/internal/strict"
	"github.com/scheduler/scheduler/recipes"
	"github.com/scheduler/scheduler/schedule"
)

const (
	extension   = ".js"
	maxFile     = 64 << 10 // bytes, as for any script
	cachedFiles = 256
)

// builtIn gives the recipes of the binary by name. Each is parsed on first use, since all of them take a megabyte.
var builtIn = sync.OnceValue(func() map[string]func() *Recipe {
	found := map[string]func() *Recipe{}
	files, _ := fs.Glob(recipes.FS, "*"+extension) // the pattern is well formed
	for _, file := range files {
		name := strings.TrimSuffix(file, extension)
		found[name] = sync.OnceValue(func() *Recipe { return parseBuiltIn(name, file) })
	}
	return found
})

func parseBuiltIn(name, file string) *Recipe {
	raw, _ := recipes.FS.ReadFile(file) // it is embedded
	r, err := parse(name, file, raw)
	if err != nil {
		panic("recipe: a built-in one is malformed: " + err.Error())
	}
	return r
}

// fileContent is a file's path and all its bytes.
type fileContent struct{ path, content string }

// parsedFiles spares each check the parsing of its recipe. The file is still read, so that an edit counts at once.
var parsedFiles, _ = lru.New[fileContent, *Recipe](cachedFiles) // only a size below 1 is an error

// Find returns the recipe of a name: from the first of the folders that has it, or else the built-in one.
// Its error is a [*schedule.FieldError].
func Find(folders []string, name string) (*Recipe, error) {
	refuse := func(problem string) error {
		return &schedule.FieldError{Field: "if.recipe", Value: name, Problem: problem}
	}
	if err := (schedule.Condition{Recipe: name}).Validate(); err != nil {
		return nil, err
	}
	for _, folder := range folders {
		r, err := readFile(folder, name)
		switch {
		case err == nil:
			return r, nil
		case !errors.Is(err, fs.ErrNotExist):
			return nil, refuse("its file cannot be used: " + err.Error())
		}
	}
	if parsed, found := builtIn()[name]; found {
		return parsed(), nil
	}
	if near := strict.Nearest(name, Names(folders)); near != "" {
		return nil, refuse(fmt.Sprintf("no such recipe; did you mean %q?", near))
	}
	return nil, refuse("no such recipe; `scheduler recipes` lists them")
}

// List returns the recipes that [Find] would, sorted by name, and an error for each file that cannot be used.
func List(folders []string) (list []*Recipe, faults []error) { return findAll(folders, Names(folders)) }

func findAll(folders, names []string) (list []*Recipe, faults []error) {
	for _, name := range names {
		r, err := Find(folders, name)
		if err != nil {
			faults = append(faults, withoutField(err))
			continue
		}
		list = append(list, r)
	}
	return list, faults
}

// withoutField words an error of [Find] for a reader who has written no condition.
func withoutField(err error) error {
	fault, ok := errors.AsType[*schedule.FieldError](err)
	if !ok {
		return err
	}
	return fmt.Errorf("the recipe %q: %s", fault.Value, fault.Problem)
}

// Names lists the recipes, sorted, with any whose file cannot be used.
func Names(folders []string) []string {
	all := slices.AppendSeq(namesIn(folders), maps.Keys(builtIn()))
	slices.Sort(all)
	return slices.Compact(all)
}

// namesIn is [Names] without the built-in recipes.
func namesIn(folders []string) []string {
	var all []string
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder) // a folder that is missing holds no recipe
		for _, entry := range entries {
			name, isScript := strings.CutSuffix(entry.Name(), extension)
			if isScript && !strings.HasPrefix(name, ".") {
				all = append(all, name)
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func readFile(folder, name string) (*Recipe, error) {
	path := filepath.Join(folder, name+extension)
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil, fmt.Errorf("%s: want a file of at most %d KB", path, maxFile>>10)
	}
	raw, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	key := fileContent{path, string(raw)}
	if r, found := parsedFiles.Get(key); found {
		return r, nil
	}
	r, err := parse(name, path, raw)
	if err != nil {
		return nil, err
	}
	r.Folder = folder
	parsedFiles.Add(key, r)
	return r, nil
}

// FromSource reads a recipe whose text a server has sent.
func FromSource(name, folder, source string) (*Recipe, error) {
	r, err := parse(name, filepath.Join(folder, name+extension), []byte(source))
	if err != nil {
		return nil, err
	}
	r.Folder = folder
	return r, nil
}
