package contextfiles

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/scheduler/scheduler/internal/document"
	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// frontMatter is the YAML at the top of a file. Other tools may keep keys of their own beside ours.
type frontMatter struct {
	tasks    []string
	depends  []string
	priority float64
	parseErr error // why some or all of it could not be read
}

var (
	openingFence = lazyregexp.New(`\A\s*---[ \t]*\n`)
	closingFence = lazyregexp.New(`(?m)^(?:---|\.\.\.)[ \t]*$`)
	// startsLikeYAML tells front matter from text that merely follows a horizontal rule.
	startsLikeYAML = lazyregexp.New(`\A(?:\s*#.*\n)*\s*(?:["']?[\w-]+["']?[ \t]*:|\{|---)`)

	namedPriorities = map[string]float64{"critical": 100, "high": 50, "medium": 0, "normal": 0, "low": -50}
)

// splitFrontMatter returns a file's front matter and the rest of its text. Front
// matter that is not valid YAML stays in the body, so that no text is lost.
func splitFrontMatter(text string) (m frontMatter, body string) {
	opening := openingFence().FindString(text)
	rest := text[len(opening):]
	if opening == "" || !startsLikeYAML().MatchString(rest) {
		return frontMatter{}, text
	}
	closing := closingFence().FindStringIndex(rest)
	if closing == nil {
		return frontMatter{parseErr: errors.New(`its front matter has no closing "---"`)}, text
	}
	// Blank lines in place of the opening keep the line numbers in errors right.
	padding := strings.Repeat("\n", strings.Count(opening, "\n"))
	m, err := parseFrontMatter(padding + rest[:closing[0]])
	if err != nil {
		return frontMatter{parseErr: err}, text
	}
	return m, rest[closing[1]:]
}

// parseFrontMatter fails only if source is no YAML map. It keeps the first bad value as parseErr, and reads the other keys.
func parseFrontMatter(source string) (frontMatter, error) {
	var m frontMatter
	documents, err := document.Parse("front matter", []byte(source))
	if err != nil || len(documents) == 0 {
		return m, err
	}
	var fields map[string]any
	if err := json.Unmarshal(documents[0].JSON, &fields); err != nil {
		return m, err
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		err := m.set(key, fields[key])
		if err != nil && m.parseErr == nil {
			m.parseErr = documents[0].Locate(key, fmt.Errorf("%s: %w", key, err))
		}
	}
	return m, nil
}

// set ignores a key that is not ours.
func (m *frontMatter) set(key string, value any) (err error) {
	switch strings.ToLower(key) {
	case "tasks", "task":
		m.tasks, err = parseNames(value)
	case "depends":
		m.depends, err = parseNames(value)
	case "priority":
		m.priority, err = parsePriority(value)
	}
	return err
}

// parseNames reads a list of names, a text with commas between them, or a single value.
func parseNames(value any) ([]string, error) {
	var items []any
	switch value := value.(type) {
	case []any:
		items = value
	case string:
		for part := range strings.SplitSeq(value, ",") {
			items = append(items, part)
		}
	default:
		items = []any{value}
	}
	var names []string
	for _, item := range items {
		switch item.(type) {
		case nil:
			continue
		case []any, map[string]any:
			return nil, errors.New("want a list of names, such as [one, two]")
		}
		name := strings.TrimSpace(fmt.Sprint(item))
		if name != "" {
			names = append(names, name)
		}
	}
	return names, nil
}

// parsePriority reads a finite number, or one of namedPriorities. No value means 0.
func parsePriority(value any) (float64, error) {
	if value == nil {
		return 0, nil
	}
	text := strings.ToLower(strings.TrimSpace(fmt.Sprint(value)))
	if priority, ok := namedPriorities[text]; ok {
		return priority, nil
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, fmt.Errorf("%.40q is neither a number nor one of critical, high, normal and low", text)
	}
	return number, nil
}
