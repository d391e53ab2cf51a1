package recipe

import (
	"fmt"
	"io/fs"
	"os"
	"path"

	"github.com/scheduler/scheduler/recipes"
)

// CasesFolder is where a folder of recipes has their cases.
const CasesFolder = "cases"

// File is a part of a recipe. Its path starts at the recipe's folder.
type File struct{ Path, Text string }

// Files returns the recipe's script, and then its cases if they are on this machine.
func (r *Recipe) Files() []File {
	var folder fs.FS = recipes.FS
	if r.Folder != "" {
		folder = os.DirFS(r.Folder)
	}
	files := []File{{r.Name + extension, r.Source}}
	cases := path.Join(CasesFolder, r.Name+".case.yaml")
	if text, err := fs.ReadFile(folder, cases); err == nil {
		files = append(files, File{cases, string(text)})
	}
	return files
}

// Faults returns an error for each folder that cannot be read, and for each file that cannot be used.
func Faults(folders []string) (faults []error) {
	for _, folder := range folders {
		if _, err := os.ReadDir(folder); err != nil {
			faults = append(faults, fmt.Errorf("a folder of recipes cannot be read: %w; make it, or take it out of the config's recipes", err))
		}
	}
	_, broken := findAll(folders, namesIn(folders)) // the built-in ones are sound, and stay unparsed
	return append(faults, broken...)
}
