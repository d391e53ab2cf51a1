package schedule

import (
	"slices"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// HealthStatus says whether a checked thing is up.
type HealthStatus string

// The statuses of health.
const (
	Up      HealthStatus = "up"
	Down    HealthStatus = "down"
	Unknown HealthStatus = "unknown" // its checks fail, have not begun or have stopped
)

// Health is what a condition that says up or down has found.
type Health struct {
	Status HealthStatus `json:"status" enum:"up,down,unknown"`
	Since  Time         `json:"since"`
	Cause  string       `json:"cause" doc:"Why it is down or unknown; empty while it is up. It may quote outside text."`
}

// Incident is one stretch of being down.
type Incident struct {
	StartedAt Time   `json:"startedAt" doc:"The first of the bad checks that made it count as down."`
	EndedAt   Time   `json:"endedAt" doc:"The first of the good checks that made it count as up; null while it lasts."`
	Cause     string `json:"cause" doc:"What the check that made it count as down found."`
}

// The groups of the fields that apply to every condition that says up or down.
const (
	healthGroup fieldGroup = "health" // says when it counts as up or down, and what wakes
	repeatGroup fieldGroup = "repeat" // wakes again while a test holds or the thing is down
)

var mentionsUp = lazyregexp.New(`\bup\b`)

// SaysUpOrDown reports whether the condition's fields show that it has health. A script or a recipe
// without any of them has health too, from its first check that returns up.
func (c Condition) SaysUpOrDown() bool {
	if c.IsWatch() {
		return slices.Contains(testsOfHealth, c.test())
	}
	return c.firstHealthSetting() != nil
}

// IsWatch reports whether the condition is made of fields, and is neither a script nor a recipe.
func (c Condition) IsWatch() bool { return c.kind().defaultTest != nil }

func (c *Condition) firstHealthSetting() *setting {
	for _, field := range conditionFields {
		isOfHealth := field.group == healthGroup || field.group == repeatGroup
		if isOfHealth && c.has(field) {
			return &setting{field, entriesOf(c.valueOf(field))[0]} // none of these is a list
		}
	}
	return nil
}

// validateScriptHealth checks the fields of health that a script or a recipe has.
func (c *Condition) validateScriptHealth() error {
	first := c.firstHealthSetting()
	if first == nil {
		return nil
	}
	if c.kind() == codeKind && !mentionsUp().MatchString(c.Code) {
		return invalid(first.name, first.value, "applies only to a script that says up or down; return {up} in place of {wake}, or remove it")
	}
	return c.validateFields()
}

func validateWakeOn(c Condition) error {
	wakeOn := foldKeyword(c.WakeOn)
	switch {
	case !slices.Contains([]string{"", "both", "up", "down"}, wakeOn):
		return invalid("wakeOn", c.WakeOn, `unknown value; write "both", "up" or "down"`)
	case wakeOn == "up" && c.Repeat != "":
		return invalid("repeat", string(c.Repeat), `repeats while it is down, but wakeOn is "up"; remove one of them`)
	}
	return nil
}
