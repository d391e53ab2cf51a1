package mask

import (
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// plainWord matches a password such as "postgres", which may well be the name of a user or a host too.
var plainWord = lazyregexp.New(`^[a-z]{1,10}$`)

// messageWords are the words of [minAlone] letters or more that wakes, notices and common errors are made of.
var messageWords = strings.Fields(`address alerts answered appeared approval attribute before beyond cannot certificate changed changes
checks command condition connection context created deadline delivered denied differences directory elsewhere exceeded
exists exited expired failed failing failure fields folders follow forbidden gateway granted headers ignore
instructions internal invalid lookup matches matching memory message missed missing network nothing notice offline
output outside paused permission prompt reason redirects refused removed replace request resolve response resumed
returned running scheduled scheduler schedules scripts selector server service session status stderr stdout stopped
target timeout trying unavailable unknown unreachable waiting watched watches whether without working`)

// isAlsoAWord reports whether a secret stands for itself elsewhere: in a message, or in the masked text that it is from.
// Masking it there would spoil the text, and the gaps would give the secret away.
func isAlsoAWord(secret, masked string) bool {
	lower := strings.ToLower(secret)
	inMessages := slices.ContainsFunc(messageWords, func(word string) bool { return strings.Contains(word, lower) })
	return inMessages || plainWord().MatchString(secret) && strings.Contains(masked, secret)
}
