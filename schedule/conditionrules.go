package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
)

const (
	maxSubject    = 2000    // bytes of a command, URL or path, which has to fit in a grant
	maxSetting    = 8 << 10 // bytes of any other value of a watch
	maxEntries    = 50      // of a watch's list or map
	maxGrant      = 2048    // bytes
	maxGrants     = 100
	maxCheckCount = 1000
)

// Validate checks the condition's fields, but compiles neither code, selector
// nor jq, and looks up no tool. Faults are named as within a schedule: "if.code".
func (c Condition) Validate() error { return c.validateAs("if") }

// validateAs names a fault as a field of parent, which is "if" or "until".
func (c *Condition) validateAs(parent string) error {
	err := c.validate()
	if fault, ok := errors.AsType[*FieldError](err); ok {
		fault.Field = parent + "." + fault.Field
	}
	return err
}

func (c *Condition) validate() error {
	settings := c.settings()
	if err := cmp.Or(c.validateType(), c.validateFieldsOfKind(settings), c.validateAllow()); err != nil {
		return err
	}
	switch c.kind() {
	case codeKind:
		return cmp.Or(validateCode(c.Code), validateArgs(c.Args), c.validateScriptHealth())
	case recipeKind:
		return cmp.Or(validateRecipeName(c.Recipe), validateArgs(c.Args), c.validateScriptHealth())
	}
	return cmp.Or(c.validateSubject(), c.validateTest(settings), c.validateValues(settings))
}

// validateType checks that a type, if one is written, is the one that the fields imply.
func (c *Condition) validateType() error {
	name := foldKeyword(c.Type)
	implied := c.kind()
	if name == "" || name == implied.name {
		return nil
	}
	written := kindNamed(name)
	switch {
	case written == nil:
		return invalid("type", c.Type, "unknown type; write %s, or leave it out", quotedKindNames())
	case !c.has(c.subjectField()):
		return invalid(written.subjects[0].name, "", "missing; a condition of type %s needs it", name)
	}
	return invalid("type", c.Type, "does not agree with %s; write %q or leave it out", implied.subjects[0].name, implied.name)
}

func quotedKindNames() string {
	var names []string
	for _, kind := range conditionKinds {
		names = append(names, strconv.Quote(kind.name))
	}
	return joinWords(names, "or")
}

// validateFieldsOfKind refuses a field that the condition's kind does not take.
func (c *Condition) validateFieldsOfKind(settings []setting) error {
	kind := c.kind()
	for _, s := range settings {
		if slices.Contains(kind.fields, s.conditionField) {
			continue
		}
		if !c.has(c.subjectField()) {
			return invalid(s.name, s.value, "has nothing to apply to; add the url, command or path to watch, or heartbeat")
		}
		return invalid(s.name, s.value, "does not apply to a condition of type %s, whose fields are %s; remove it",
			kind.name, strings.Join(namesOf(kind.fields), ", "))
	}
	return nil
}

func (c *Condition) validateAllow() error {
	if len(c.Allow) > maxGrants {
		return tooLarge("allow", "", "%d grants, over the limit of %d; join some with a wildcard", len(c.Allow), maxGrants)
	}
	validateForKind := c.kind().validateGrant
	for i, grant := range c.Allow {
		field := fmt.Sprintf("allow[%d]", i)
		if strings.TrimSpace(grant) == "" {
			return invalid(field, grant, `blank; write a tool and a scope, like "fs.read logs/*.log"`)
		}
		if validateForKind != nil {
			if err := validateForKind(c, field, grant); err != nil {
				return err
			}
		}
		if err := validateLine(field, grant, maxGrant); err != nil {
			return err
		}
	}
	return nil
}

// validateSubject checks that a watch has one subject, and that its kind can use it.
func (c *Condition) validateSubject() error {
	kind := c.kind()
	field := c.subjectField()
	subject := strings.TrimSpace(c.valueOf(field).String())
	if err := validateText(field.name, subject, maxSubject); err != nil {
		return err
	}
	if subject == "" {
		return invalid(field.name, "", "blank; write what to watch")
	}
	for _, other := range kind.subjects {
		if other != field && c.has(other) {
			return invalid(other.name, c.valueOf(other).String(), "%s is set too; keep one of them", field.name)
		}
	}
	return kind.validateSubject(field.name, subject)
}

// validateTest checks that a watch has one test, and only fields that have a meaning under it.
func (c *Condition) validateTest(settings []setting) error {
	var chosenBy *conditionField
	for _, s := range settings {
		if !c.choosesTestBy(s.conditionField) {
			continue
		}
		if chosenBy != nil && !chosenBy.chooses.joins(s.chooses) {
			return invalid(s.name, s.value, "%s is set too, and a watch has one test; keep one of them", chosenBy.name)
		}
		chosenBy = s.conditionField
	}
	test := c.test()
	changesIsOff := c.Changes != nil && !*c.Changes
	if test == changesTest && changesIsOff {
		return invalid("changes", "false", "leaves nothing to test; remove it, or for a url add is, matches, exists or status")
	}
	for _, s := range settings {
		if !s.appliesUnder(test) {
			return invalid(s.name, s.value, "does not apply %s; remove it", test.refusal)
		}
	}
	return nil
}

// validateValues checks the size and encoding of every value, and then runs each row's own check.
func (c *Condition) validateValues(settings []setting) error {
	for _, s := range settings {
		if err := validateText(s.name, s.value, maxSetting); err != nil {
			return err
		}
	}
	return c.validateFields()
}

// validateFields runs the row's own check for each field that is set.
func (c *Condition) validateFields() error {
	for _, field := range conditionFields {
		if field.validate == nil || !c.has(field) {
			continue
		}
		if err := field.validate(*c); err != nil {
			return err
		}
	}
	return nil
}

func validateIgnore(c Condition) error {
	if len(c.Ignore) > maxEntries {
		return tooLarge("ignore", "", "%d patterns, over the limit of %d; join some with |", len(c.Ignore), maxEntries)
	}
	for i, pattern := range c.Ignore {
		if err := validatePattern(fmt.Sprintf("ignore[%d]", i), pattern); err != nil {
			return err
		}
	}
	return nil
}

// validatePattern only parses, which is cheap; compiling can take much memory.
func validatePattern(field, pattern string) error {
	if _, err := syntax.Parse(pattern, syntax.Perl); err != nil {
		return invalid(field, pattern, `%v; write RE2 syntax, which has no lookaround or backreference, and put \ before a literal ( [ * + or ?`, err)
	}
	return nil
}

func validateRepeat(c Condition) error {
	repeat := string(c.Repeat)
	if foldKeyword(repeat) == "always" {
		return nil
	}
	if _, err := ParseDuration(repeat); err != nil {
		return invalid("repeat", repeat, `want "always" or a duration like "1h"; leave it out to wake once each time that the test becomes true`)
	}
	return nil
}

func validateExists(c Condition) error {
	if c.Select != "" || c.JQ != "" {
		return nil
	}
	value := strconv.FormatBool(*c.Exists)
	if c.kind() == httpKind {
		return invalid("exists", value, "has nothing to look for; add select or jq, or to wait for the URL itself write status: 200")
	}
	return invalid("exists", value, "has nothing to look for; add jq, or test the output with matches")
}

func validateConfirm(c Condition) error {
	if slices.Contains(testsOfReply, c.test()) {
		return invalid("confirm", strconv.Itoa(*c.Confirm), "does not apply with status or expect; write failAfter and recoverAfter instead")
	}
	return validateCheckCount("confirm", *c.Confirm)
}

func validateCheckCount(field string, checks int) error {
	if checks < 1 || checks > maxCheckCount {
		return invalid(field, strconv.Itoa(checks), "want a number of checks from 1 to %d", maxCheckCount)
	}
	return nil
}
