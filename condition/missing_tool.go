package condition

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/permission"
	"github.com/scheduler/scheduler/sandbox"
)

// explainTimeout bounds the listing of tools for an error message. Listing may have to start an MCP server.
const explainTimeout = 5 * time.Second

var (
	// missingMember matches the engine's two messages for a property that is not there.
	missingMember = lazyregexp.New(`(?:Cannot read property|Object has no member) '([\w$-]+)'`)
	// memberAccess matches a.b and a?.b. Its groups are a "tools." in front, if any, then a and b.
	memberAccess = lazyregexp.New(`(tools\s*\.)?([\w$]+(?:-[\w$]+)*)\s*\??\.([\w$]+(?:-[\w$]+)*)`)
	// bracketAccess matches ["b"], which is rewritten as .b before memberAccess is applied.
	bracketAccess = lazyregexp.New(`\[\s*["']([\w$-]+)["']\s*\]`)
)

// describeFailure returns the error text of a script that failed. If the script used a tool that it
// does not have, the text says which and why: the sandbox cannot tell denied from not granted or misspelt.
func (e *Evaluator) describeFailure(ctx context.Context, c *Check, fault *sandbox.Error) string {
	if fault.MissingTool != "" {
		why := e.whyMissing(ctx, c, fault.MissingTool, true)
		if why != "" {
			return cut(fault.ExplainMissingTool(why).Error(), maxError)
		}
	}
	text := cut(fault.Error(), maxError)
	// JavaScript's own error names only the last property, so look in the source for the rest.
	missing := missingMember().FindStringSubmatch(text)
	if missing == nil || fault.Cause != nil {
		return text
	}
	source := bracketAccess().ReplaceAllString(c.Condition.Code, ".$1")
	for _, match := range memberAccess().FindAllStringSubmatch(source, -1) {
		object := match[2]
		property := match[3]
		if property != missing[1] {
			continue
		}
		underTools := match[1] != ""
		why := e.whyMissing(ctx, c, object+"."+property, underTools)
		if why != "" {
			return text + "; " + why
		}
	}
	return text
}

// whyMissing says why the script does not have the named tool, or returns "" if it does.
// A name that no tool has is explained only if meantAsTool: otherwise it may be any property.
func (e *Evaluator) whyMissing(ctx context.Context, c *Check, name string, meantAsTool bool) string {
	granted := grantsTool(c.Grants, name)
	if !granted {
		ctx, cancel := context.WithTimeout(ctx, explainTimeout)
		defer cancel()
		names, err := e.toolNames(ctx)
		if err != nil {
			return ""
		}
		if !slices.Contains(names, name) {
			if meantAsTool {
				return noSuchTool(name, names)
			}
			return ""
		}
	}
	if err := c.Policy.Withholds(name); err != nil {
		return fmt.Sprintf("tools.%s is absent because %v", name, err)
	}
	if granted {
		return ""
	}
	return fmt.Sprintf("the tool %s is not granted; add %q to allow", name, name)
}

func grantsTool(grants []permission.Grant, name string) bool {
	return slices.ContainsFunc(grants, func(g permission.Grant) bool { return g.Tool == name })
}
