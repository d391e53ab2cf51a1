package shell

import (
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/permission/internal/wildcard"
)

// This file holds what the tables of programs cannot say with a list of flags:
// the functions for program.accepts, program.acceptsValue and program.classify.

var (
	// jqModule matches a filter that loads a module or data from a path of its own.
	jqModule = lazyregexp.New(`\b(import|include)\s*["#@]|\bmodulemeta\b`)
	// assigningFormat matches printf's %n, with which bash sets a variable.
	assigningFormat = lazyregexp.New(`%[-+ #'*.\dhjlLtz]*n`)
	// socketFilter matches a filter of ss that has no host name, which ss would look up.
	socketFilter = lazyregexp.New(`^((state|exclude|all|connected|established|listening|(time|close)-wait|syn-(sent|recv)|[sd]port|src|dst|and|or|not|[=!<>()\d.:/]*) )*$`)
	// harmlessOptions matches the options of set that change only when a line stops, and with what code.
	harmlessOptions = lazyregexp.New(`^([-+]([eu]+|[eu]*o\x00(errexit|nounset|pipefail))\x00)+$`)
	// zoneFile matches a date for GNU tools that names a zone by a path, which they would open.
	zoneFile    = lazyregexp.New(`TZ="(:?/|[^"]*\.\.)`)
	wholeNumber = lazyregexp.New(`^\s*[-+]?\d+$`)

	// The harmless words of find, by the value that each takes.
	findWithoutValue = strings.Fields(`( ) ! , -P -a -o -and -or -not -print -print0 -prune -quit -empty -depth -xdev -mount -ls -readable -writable -executable -true -false -daystart`)
	findWithText     = strings.Fields(`-name -iname -path -ipath -wholename -regex -iregex -regextype -type -size -perm -user -group -links -maxdepth -mindepth -mtime -mmin -atime -amin -ctime -cmin -newermt -printf`)
	findWithPath     = strings.Fields(`-newer -anewer -cnewer -samefile`)
)

// noArgumentFile refuses "@file", from which a program would read more flags.
func noArgumentFile(operands, _ []string) bool {
	return !slices.ContainsFunc(operands, func(operand string) bool { return strings.HasPrefix(operand, "@") })
}

// uniqWritesNothing refuses a second operand, which is the file that uniq writes.
func uniqWritesNothing(operands, flags []string) bool {
	return len(operands) <= 1 && !slices.Contains(flags, flagAfterOperand)
}

// dateOnlyPrints accepts only formats, since any other operand sets the clock.
func dateOnlyPrints(operands, _ []string) bool {
	return !slices.ContainsFunc(operands, func(operand string) bool { return !strings.HasPrefix(operand, "+") })
}

// dateValueIsHarmless refuses a number after -d, with which macOS sets the kernel's
// daylight saving flag, and a date that names a file.
func dateValueIsHarmless(flag, value string) bool {
	setsDaylightSaving := flag == "-d" && wholeNumber().MatchString(value)
	return !setsDaylightSaving && !zoneFile().MatchString(value)
}

// base64WritesNothing refuses a second operand, which some versions write to.
func base64WritesNothing(operands, _ []string) bool { return len(operands) <= 1 }

// shasumHasNoPlusFlag refuses words such as "+c", which Perl reads as flags.
func shasumHasNoPlusFlag(operands, _ []string) bool {
	return !slices.ContainsFunc(operands, func(operand string) bool { return strings.HasPrefix(operand, "+") })
}

// kubectlOpensNoTemplate refuses an output format that names a file, as "-o go-template-file=x" does.
func kubectlOpensNoTemplate(flag, value string) bool {
	isOutputFlag := flag == "-o" || flag == "--output"
	format, _, _ := strings.Cut(strings.TrimPrefix(value, "="), "=")
	return !isOutputFlag || !strings.HasSuffix(strings.ToLower(format), "file")
}

func jqLoadsNothing(operands, _ []string) bool {
	return !slices.ContainsFunc(operands, jqModule().MatchString)
}

func ssLooksUpNothing(operands, _ []string) bool {
	return socketFilter().MatchString(strings.Join(operands, " ") + " ")
}

// tscEmitsNothing requires --noEmit, which a following "false" or "null" would turn off again.
func tscEmitsNothing(operands, flags []string) bool {
	turnsOff := func(operand string) bool {
		return strings.EqualFold(operand, "false") || strings.EqualFold(operand, "null")
	}
	return slices.Contains(flags, "--noEmit") && noArgumentFile(operands, flags) && !slices.ContainsFunc(operands, turnsOff)
}

func readOnlyIf(harmless bool) Class {
	if harmless {
		return ReadOnly
	}
	return Full
}

func classifyEcho([]string) classification { return classification{class: ReadOnly} }

// classifyPrintf refuses the two ways in which printf sets a variable: -v and %n.
func classifyPrintf(args []string) classification {
	if len(args) == 0 {
		return classification{class: ReadOnly}
	}
	mayAssign := strings.HasPrefix(args[0], "-") || assigningFormat().MatchString(args[0])
	return classification{class: readOnlyIf(!mayAssign)}
}

func classifySet(args []string) classification {
	options := strings.Join(args, wildcard.Separator) + wildcard.Separator
	return classification{class: readOnlyIf(harmlessOptions().MatchString(options))}
}

// classifyTest finds the files that test or "[" looks at.
func classifyTest(args []string) classification {
	var paths []PathUse
	for i, arg := range args {
		if arg == "-v" || arg == "-R" { // bash evaluates the subscript in a variable's name
			return classification{class: Full}
		}
		comparesFiles := i > 0 && (arg == "-nt" || arg == "-ot" || arg == "-ef")
		testsFile := len(arg) == 2 && arg[0] == '-' && arg != "-n" && arg != "-z"
		if comparesFiles {
			paths = append(paths, PathUse{Name: args[i-1], NameOnly: true})
		}
		if (comparesFiles || testsFile) && i+1 < len(args) {
			paths = append(paths, PathUse{Name: args[i+1], NameOnly: true})
		}
	}
	return classification{class: ReadOnly, paths: paths}
}

// classifyFind accepts only tests and printing, so -exec and -delete are full.
func classifyFind(args []string) classification {
	follows := slices.Contains(args, "-L") || slices.Contains(args, "-follow")
	understood := true
	hasStartingPoint := false
	var paths []PathUse
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case slices.Contains(findWithoutValue, arg):
		case slices.Contains(findWithText, arg):
			i++
			if arg == "-newermt" && i < len(args) && zoneFile().MatchString(args[i]) {
				understood = false
			}
		case slices.Contains(findWithPath, arg) && i+1 < len(args):
			i++
			paths = append(paths, PathUse{Name: args[i], NameOnly: true})
		case strings.HasPrefix(arg, "-"):
			understood = false
		default:
			hasStartingPoint = true
			paths = append(paths, PathUse{Name: arg, NameOnly: understood, FollowLinks: follows})
		}
	}
	if !hasStartingPoint {
		paths = append(paths, PathUse{Name: ".", NameOnly: true, FollowLinks: follows})
	}
	return classification{class: readOnlyIf(understood), paths: paths}
}
