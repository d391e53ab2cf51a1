// Package agentfile reads the permission rules in the front matter of an opencode agent file:
// permission and tools, which v1 has, and permissions, which v2 has. It reads nothing else of the file.
package agentfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/document"
	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/permission"
)

const maxFile = 1 << 20 // bytes

var (
	openingFence = lazyregexp.New(`\A\s*---(?:yaml)?[ \t]*\n`)
	closingFence = lazyregexp.New(`(?m)^---[ \t]*$`)
	// topLevelKey captures a key at the start of a line, and the sign of an anchor if its value has one.
	topLevelKey = lazyregexp.New(`^["']?(\w[\w-]*)["']?[ \t]*:[ \t]*(&?)`)

	ruleKeys = []string{"tools", "permission", "permissions"}
)

// Read returns a file's rules in our spelling, each with its file and line. An error starts with those too.
// mcpServers are the names of the config's MCP servers, whose tools opencode spells SERVER_TOOL.
func Read(path string, mcpServers []string) (permission.Ruleset, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	header, err := frontMatter(text)
	if err != nil {
		return nil, fmt.Errorf("%s:1: %w", path, err)
	}
	docs, err := document.Parse(path, []byte(withoutOtherKeys(header)))
	if err != nil || len(docs) == 0 {
		return nil, err
	}
	rules, err := rulesIn(docs[0])
	return translate(rules, mcpServers), err
}

func readText(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFile {
		return "", fmt.Errorf("%s: want one agent's Markdown file, of at most %d MB", path, maxFile>>20)
	}
	raw, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, err := document.Text(raw)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// frontMatter returns the YAML between the fences, on the lines that it has in the file.
func frontMatter(text string) (string, error) {
	opening := openingFence().FindString(text)
	if opening == "" {
		return "", errors.New(`no front matter; start the file with YAML between two lines "---"`)
	}
	rest := text[len(opening):]
	closing := closingFence().FindStringIndex(rest)
	if closing == nil {
		return "", errors.New(`the front matter does not end; put a line "---" below it`)
	}
	return strings.Repeat("\n", strings.Count(opening, "\n")) + rest[:closing[0]], nil
}

// withoutOtherKeys blanks the entries that hold no rules, unless an alias may need them. opencode
// accepts some that are no YAML, such as a description with a colon in it.
func withoutOtherKeys(header string) string {
	lines := strings.Split(header, "\n")
	keep := true
	for i, line := range lines {
		if match := topLevelKey().FindStringSubmatch(line); match != nil {
			keep = slices.Contains(ruleKeys, match[1]) || match[2] != ""
		}
		if !keep {
			lines[i] = ""
		}
	}
	return strings.Join(lines, "\n")
}

// rulesIn returns the rules in the order in which opencode applies them.
func rulesIn(doc document.Document) (permission.Ruleset, error) {
	var values map[string]json.RawMessage
	if json.Unmarshal(doc.JSON, &values) != nil {
		return nil, doc.Locate("", errors.New("the front matter has no keys; write them like `permission: {bash: deny}`"))
	}
	sets := map[string]permission.Ruleset{}
	for _, key := range ruleKeys {
		rules, err := decode(key, values[key])
		if err != nil {
			return nil, doc.Locate(key, fmt.Errorf("%s: %w", key, err))
		}
		for i, r := range rules {
			rules[i].Source = doc.WhereIs(key + "." + r.Field)
		}
		sets[key] = rules
	}
	return append(merge(sets["tools"], sets["permission"]), sets["permissions"]...), nil
}

func decode(key string, value json.RawMessage) (rules permission.Ruleset, err error) {
	if value == nil || string(value) == "null" {
		return nil, nil
	}
	if key == "tools" {
		value, err = toolsAsRules(value)
		if err != nil {
			return nil, err
		}
	}
	err = json.Unmarshal(value, &rules)
	return rules, err
}

// toolsAsRules rewrites a map of booleans as one of effects, in the same order.
func toolsAsRules(tools json.RawMessage) (json.RawMessage, error) {
	var enabled map[string]bool
	if json.Unmarshal(tools, &enabled) != nil {
		return nil, errors.New("want each tool's name with true or false, like `bash: false`")
	}
	var members []string
	tokens := json.NewDecoder(bytes.NewReader(tools))
	for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
		name, isKey := token.(string)
		if !isKey {
			continue
		}
		effect := permission.EffectDeny
		if enabled[name] {
			effect = permission.EffectAllow
		}
		members = append(members, document.Quote(name)+":"+document.Quote(effect))
	}
	return json.RawMessage("{" + strings.Join(members, ",") + "}"), nil
}

// merge puts the rules of permission after those of tools. Where both name an action, opencode
// keeps the place that it has in tools, and the rules that it has in permission.
func merge(tools, rules permission.Ruleset) (merged permission.Ruleset) {
	for _, tool := range tools {
		var same, others permission.Ruleset
		for _, r := range rules {
			if r.Action == tool.Action {
				same = append(same, r)
			} else {
				others = append(others, r)
			}
		}
		if same == nil {
			same = permission.Ruleset{tool}
		}
		merged = append(merged, same...)
		rules = others
	}
	return append(merged, rules...)
}
