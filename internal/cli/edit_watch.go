package cli

import (
	"encoding/json"
	"slices"

	"github.com/scheduler/scheduler/schedule"
)

// watchEditFlags returns the flags of watch by which edit changes a watch's condition. It leaves out those that edit has already.
func watchEditFlags() []fieldFlag {
	var flags []fieldFlag
	for _, field := range flaggedFields(schedule.ConditionTable()) {
		flag := conditionFlag(field)
		isTaken := slices.ContainsFunc(scheduleFlags, func(other fieldFlag) bool { return other.name == flag.name })
		if !isTaken {
			flags = append(flags, flag)
		}
	}
	return flags
}

// isWatchField reports whether a flag of edit sets the field of that name in a watch's condition.
func (f editFlags) isWatchField(name string) bool {
	return slices.ContainsFunc(f.watchFlags, func(flag fieldFlag) bool { return flag.field == name })
}

// editWatch adds the watch's condition to the patch, if a flag sets a field of it or unset names one.
func (f editFlags) editWatch(patch object, old schedule.Spec, unset []string) error {
	changes := object{}
	for _, flag := range f.watchFlags {
		if f.given(flag.name) {
			changes[flag.field] = f.value(flag)
		}
	}
	for _, name := range unset {
		if err := unsetField(changes, name); err != nil {
			return err
		}
	}
	if len(changes) == 0 {
		return nil
	}

	key, _ := conditionKeys(old.Until != nil)
	_, isReplaced := patch[key]
	switch {
	case old.Check() == nil || !old.Check().IsWatch():
		return usagef("this schedule is not a watch, so it has no field such as select, ignore or expect; \"scheduler show\" gives its condition")
	case isReplaced:
		return usagef("one flag changes the watch, and another replaces it; give one of the two")
	}
	edited, err := withFields(old, key, changes)
	patch[key] = edited.Check()
	return err
}

// withFields returns a spec in which some fields of the condition under key are changed. A nil value removes its field.
func withFields(old schedule.Spec, key string, changes object) (schedule.Spec, error) {
	fields, err := asObject(old)
	if err != nil {
		return schedule.Spec{}, err
	}
	condition, _ := fields[key].(object)
	for name, value := range changes {
		condition[name] = value
		if value == nil {
			delete(condition, name)
		}
	}
	patch, err := json.Marshal(object{key: condition})
	if err != nil {
		return schedule.Spec{}, err
	}
	return old.Patch(patch)
}
