package shell

import (
	"path"
	"slices"
	"strings"
)

// PathUse is a word that names a file, and what the command does with that file.
type PathUse struct {
	Name        string
	Guess       bool // the word may as well be a search pattern or an address
	NameOnly    bool // the file's content is not read
	Recursive   bool // everything below it is read
	FollowLinks bool // links below it are followed
	ChangesDir  bool // the command's later paths are relative to it
}

// classification is what the words of a simple command say about it.
type classification struct {
	class   Class
	paths   []PathUse
	name    string // the key in programs, such as "git log"
	nameEnd int    // the index, among the words, of name's last word
}

// classify decides what a simple command can do. It is the only place that does.
// piped says that the command's input comes from a pipe.
func classify(args []string, piped bool) classification {
	if len(args) == 0 {
		return classification{class: Full}
	}
	found := classifyLocally(args, piped)
	if found.class == Full && readsNetwork(args) {
		found.class = Network
	}
	return found
}

// classifyLocally is classify for all classes but [Network].
func classifyLocally(args []string, piped bool) classification {
	name := path.Base(args[0])
	p := programs()[name]
	if p == nil {
		return classification{class: Full, paths: guessPaths(args[1:], slices.Contains(fileCreators, name))}
	}
	// "./ls" could be any program, but its paths are still read as those of ls.
	fromPATH := name == args[0]
	if p.classify != nil {
		found := p.classify(args[1:])
		if !fromPATH {
			found.class = Full
		}
		return found
	}
	s := argScanner{table: programs(), args: args, next: 1, name: name, program: p, understood: fromPATH}
	s.scan()
	return s.classification(piped)
}

// guessPaths returns whatever could be a path among words whose meaning is unknown.
// arePaths says that the words and the values of name=value are paths for certain.
func guessPaths(args []string, arePaths bool) []PathUse {
	var paths []PathUse
	for _, arg := range args {
		paths = append(paths, PathUse{Name: arg, Guess: !arePaths})
		if _, value, ok := strings.Cut(arg, "="); ok {
			arg = value
			paths = append(paths, PathUse{Name: value, Guess: !arePaths})
		}
		for _, prefix := range []string{"@", "file://"} {
			if value, ok := strings.CutPrefix(arg, prefix); ok {
				paths = append(paths, PathUse{Name: value, Guess: true})
			}
		}
		paths = appendAttachedValues(paths, arg)
	}
	return paths
}

// appendAttachedValues adds each ending of a bundle of short flags, since any
// of them may take the rest as its value, as in "-xvf/etc/hosts".
func appendAttachedValues(paths []PathUse, arg string) []PathUse {
	const maxBundle = 12
	isBundle := len(arg) > 2 && arg[0] == '-' && arg[1] != '-'
	if !isBundle {
		return paths
	}
	for i := 2; i < min(len(arg), maxBundle); i++ {
		if arg[i-1] == '/' || arg[i-1] == '.' {
			break // that was no flag, so the value has begun already
		}
		paths = append(paths, PathUse{Name: arg[i:], Guess: true})
	}
	return paths
}

// lowestClassStartingWith returns the lowest class of any command that starts with these words.
func lowestClassStartingWith(start []string) Class {
	lowest := lowestLocalClassStartingWith(start)
	if lowest == Full && (readsNetwork(start) || mayGoOnToReadNetwork(start)) {
		return Network
	}
	return lowest
}

func lowestLocalClassStartingWith(start []string) Class {
	found := classifyLocally(start, false)
	if found.name == "" {
		return found.class
	}
	endsWithName := found.name == strings.Join(start, " ")
	startsWithFlag := len(start) > 1 && strings.HasPrefix(start[1], "-")
	if !endsWithName && !startsWithFlag {
		return found.class
	}
	// A subcommand may still follow.
	lowest := found.class
	for name, p := range programs() {
		isSameOrSubcommand := strings.HasPrefix(name+" ", found.name+" ")
		if isSameOrSubcommand && p.class != "" && lowest.Exceeds(p.class) {
			lowest = p.class
		}
	}
	return lowest
}
