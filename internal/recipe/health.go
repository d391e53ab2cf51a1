package recipe

import (
	"errors"
	"strings"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/strict"
	"github.com/scheduler/scheduler/schedule"
)

var (
	// propertyUp matches a property named up, as in {up: true} and {up, message}.
	propertyUp  = lazyregexp.New(`\bup["']?\s*[:,}]|\.up\b`)
	commentLine = lazyregexp.New(`(?m)^\s*(//|/?\*).*`)
)

// SaysUpOrDown reports whether the header declares that each check returns up.
func (h *Header) SaysUpOrDown() bool { return h.FailAfter != nil || h.RecoverAfter != nil }

// checkHealthDefaults holds the header's counts to the limits of a condition's own.
func (r *Recipe) checkHealthDefaults() error {
	err := schedule.Condition{Recipe: "any", FailAfter: r.FailAfter, RecoverAfter: r.RecoverAfter}.Validate()
	if fault, ok := errors.AsType[*schedule.FieldError](err); ok {
		return &strict.Error{Field: strings.TrimPrefix(fault.Field, "if."), Value: fault.Value, Problem: fault.Problem}
	}
	return err
}

// ValidateHealth refuses a condition's fields of health if the recipe cannot return up. Its error is a [*schedule.FieldError].
func (r *Recipe) ValidateHealth(c *schedule.Condition) error {
	if !c.SaysUpOrDown() || r.SaysUpOrDown() || propertyUp().MatchString(commentLine().ReplaceAllString(r.Source, "")) {
		return nil
	}
	return &schedule.FieldError{Field: "if.recipe", Value: r.Name, Problem: "it wakes for news and does not say up or down; remove failAfter, recoverAfter, wakeOn and repeat"}
}
