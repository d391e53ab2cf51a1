package schedule

import (
	"github.com/scheduler/scheduler/internal/fieldinfo"
	"github.com/scheduler/scheduler/internal/lazyregexp"
)

const recipeGroup fieldGroup = "recipe"

// recipeName is also the name of a file, so it cannot lead out of a folder.
var recipeName = lazyregexp.New(`^\w[\w.-]{0,99}$`)

// recipeKind is a ready-made script, which the server looks up by name. So only the server knows its grants.
var recipeKind = &conditionKind{
	name:          "recipe",
	groups:        []fieldGroup{recipeGroup, argsGroup, repeatGroup, healthGroup, grantGroup},
	normalize:     func(name string) string { return name },
	grants:        func(c Condition, _ string) []string { return c.Allow },
	usesDirectory: true,
	forms:         []fieldinfo.Form{{Name: "recipe", Label: "When a recipe says so", Position: 6}},
}

func validateRecipeName(name string) error {
	if !recipeName().MatchString(name) {
		return invalid("recipe", name, `not a recipe's name; write one like "github-pr", without a folder`)
	}
	return nil
}
