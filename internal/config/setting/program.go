package setting

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// Folder is the absolute path of the folder that holds the config file.
type Folder string

// Resolve makes a path that the file gives absolute. A relative path starts at
// the folder, and ~ is the home folder.
func (f Folder) Resolve(path string) (string, error) {
	switch {
	case strings.TrimSpace(path) == "" || strings.ContainsRune(path, 0):
		return "", errors.New("not a path; write one such as ~/projects")
	case path == "~" || strings.HasPrefix(path, "~/"):
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("%w; write an absolute path", err)
		}
		return filepath.Join(home, path[1:]), nil
	case path[0] == '~':
		return "", errors.New("only ~ and ~/ stand for a home folder; write an absolute path")
	case filepath.IsAbs(path):
		return filepath.Clean(path), nil
	}
	return filepath.Join(string(f), path), nil
}

// CheckCommand checks a field named "command": a program and its arguments. If
// the program's path starts with ~, it replaces command[0] with the full path.
func CheckCommand(command []string, folder Folder) error {
	switch {
	case len(command) == 0:
		return Invalid("command", "", "missing; write [program, argument]")
	case strings.TrimSpace(command[0]) == "":
		return Invalid("command", "", "the program's name is empty; write [program, argument]")
	case strings.ContainsRune(strings.Join(command, ""), 0):
		return Invalid("command", "", "holds a NUL character; remove it")
	}
	underHome := strings.HasPrefix(command[0], "~") && strings.Contains(command[0], "/")
	if !underHome {
		return nil
	}
	program, err := folder.Resolve(command[0])
	if err != nil {
		return Invalid("command", "", "%s", err)
	}
	command[0] = program
	return nil
}

var variableName = lazyregexp.New(`^[A-Za-z_][A-Za-z0-9_]*$`)

// IsVariableName reports whether an environment variable may have this name.
func IsVariableName(name string) bool { return variableName().MatchString(name) }

// CheckEnv checks a field named "env", whose entries are added to a program's environment.
func CheckEnv(env map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if !IsVariableName(name) {
			// The name is not shown: written as NAME=value, it holds the value too.
			return Invalid("env", "", "a variable's name is not valid; write each as NAME: value")
		}
		if strings.ContainsRune(env[name], 0) {
			return Invalid("env."+name, "", "holds a NUL character; remove it")
		}
	}
	return nil
}
