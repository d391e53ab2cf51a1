package document

import (
	"os"
	"path/filepath"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

var (
	caseFile = lazyregexp.New(`(?i)\.case\.(ya?ml|jsonc?)$`)

	// ignoredFile matches hidden files, what editors and merge tools leave behind, and an editor's settings.
	ignoredFile = lazyregexp.New(`(?i)^[.#~]|\.(bak|orig|swp|tmp)\.\w+$|[._](?-i:BACKUP|BASE|LOCAL|REMOTE)[._]\d+\.\w+$` +
		`|\.schema\.json$|^([jt]sconfig|package|package-lock)\.json$`)
)

// scheduleFiles returns path if it is a file, and otherwise the schedule files directly in it, by name.
func scheduleFiles(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	listing, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, item := range listing {
		name := item.Name()
		if !isScheduleFile(name) {
			continue
		}
		file := filepath.Join(path, name)
		info, err := os.Stat(file) // follows links
		if err != nil {
			return nil, err
		}
		if info.Mode().IsRegular() {
			files = append(files, file)
		}
	}
	return files, nil
}

func isScheduleFile(name string) bool {
	isDocument := hasExtension(name, ".yaml", ".yml", ".json", ".jsonc")
	return isDocument && !ignoredFile().MatchString(name) && !IsCaseFile(name)
}
