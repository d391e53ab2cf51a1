package shell

import (
	"strings"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// The environments of other processes hold their secrets, and ps shows them for BSD's
// option "e" or macOS's "-E". Linux's ps also gets there by a detour: if the arguments
// make no sense as dashed options, it reads them all again as BSD options.

var (
	// psOption matches the usual options of ps, but neither "e" nor "-E".
	psOption = lazyregexp.New(`^([auxwf]+|-[Aefl]+|-A?[ef]?[opuC]|-[Aw]+|--no-headers|--sort=[-+%\w,]+)$`)
	// psEnvironmentOptions matches a word that has "e" among its options, if it is read as BSD options.
	psEnvironmentOptions = lazyregexp.New(`^[HLMSTXZacfghjlmnrsuvwx]*e[HLMSTXZacefghjlmnrsuvwx]*([OUkopqt\d].*)?$`)
)

// classifyPs refuses whatever could show the environment of a process.
func classifyPs(args []string) classification {
	var dashed, undashed string // the letters of the options
	for i := 0; i < len(args); i++ {
		option := args[i]
		switch {
		case !psOption().MatchString(option):
			return classification{class: Full}
		case strings.HasPrefix(option, "--"):
			continue
		case option[0] != '-':
			undashed += option
			continue
		}
		dashed += option[1:]
		if strings.ContainsAny(option, "opuC") && i+1 < len(args) {
			i++
			if psValueShowsEnvironment(option, args[i]) {
				return classification{class: Full}
			}
		}
	}
	// An unknown user or a second format causes the second reading, in which -e is "e".
	hasTwoFormats := strings.Contains(dashed, "o") && strings.ContainsAny(dashed, "fl")
	mayBeReadAgain := hasTwoFormats || strings.Contains(dashed+undashed, "u")
	showsEnvironment := mayBeReadAgain && strings.Contains(dashed, "e")
	return classification{class: readOnlyIf(!showsEnvironment)}
}

// psValueShowsEnvironment judges the word after an option. On macOS -C takes no value,
// and in Linux's second reading -u takes none, so the word may be options itself.
func psValueShowsEnvironment(option, value string) bool {
	namesColumn := strings.Contains(strings.ToLower(value), "env")
	mayBeBSDOptions := strings.HasSuffix(option, "u") && psEnvironmentOptions().MatchString(value)
	return namesColumn || mayBeBSDOptions || isFlag(value)
}
