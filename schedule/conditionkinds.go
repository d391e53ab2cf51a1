package schedule

import (
	"slices"

	"github.com/scheduler/scheduler/internal/fieldinfo"
)

// conditionKinds is the table of kinds. Each is defined in a file of its own.
// A condition that sets the subjects of two kinds is taken for the earlier, and refused.
var conditionKinds = []*conditionKind{
	codeKind,
	shellKind,
	httpKind,
	netKind,
	fileKind,
	recipeKind,
	heartbeatKind,
}

// conditionKind is one value of a condition's "type": a script, a recipe, or a kind of watch.
type conditionKind struct {
	name string
	// groups are the groups of fields that the kind takes. One of them holds its subject.
	groups []fieldGroup
	// defaultTest applies when no field chooses a test. A script and a recipe have none.
	defaultTest *watchTest

	// claimsURL, if set, tells whether a url is this kind's, since two kinds have that field.
	claimsURL func(url string) bool
	// validateSubject checks a watch's subject, which is trimmed, not blank and not too long.
	validateSubject func(field, subject string) error
	// normalize turns a watch's subject as written into what its tool is given.
	normalize func(written string) string
	// grants returns all that a check needs. The subject is normalized.
	grants func(c Condition, subject string) []string
	// validateGrant, if set, limits what an entry of allow may be.
	validateGrant func(c *Condition, field, grant string) error

	// These are described at [fieldinfo.Kind].
	usesDirectory bool
	toolHelp      string
	command       *fieldinfo.Command
	forms         []fieldinfo.Form

	// These follow from groups, and are filled in at start. They keep the table's order.
	fields, subjects, tests []*conditionField
}

func init() {
	for _, kind := range conditionKinds {
		for _, field := range conditionFields {
			if !slices.Contains(kind.groups, field.group) {
				continue
			}
			kind.fields = append(kind.fields, field)
			if field.subject {
				kind.subjects = append(kind.subjects, field)
			}
			if field.chooses != nil {
				kind.tests = append(kind.tests, field)
			}
		}
	}
}

// kindNamed returns nil if there is no such kind.
func kindNamed(name string) *conditionKind {
	for _, kind := range conditionKinds {
		if kind.name == name {
			return kind
		}
	}
	return nil
}

// kind returns the first kind whose subject is set. With none set, the condition is an empty script.
func (c *Condition) kind() *conditionKind {
	for _, kind := range conditionKinds {
		if slices.ContainsFunc(kind.subjects, c.has) && (kind.claimsURL == nil || kind.claimsURL(c.URL)) {
			return kind
		}
	}
	return codeKind
}

// subjectField returns the first subject that is set, or else code.
func (c *Condition) subjectField() *conditionField {
	subjects := c.kind().subjects
	for _, field := range subjects {
		if c.has(field) {
			return field
		}
	}
	return subjects[0]
}
