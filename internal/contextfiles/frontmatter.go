package contextfiles

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/scheduler/scheduler/internal/document"
)

// frontMatter is what a file says of itself. Other tools may keep keys of their own beside ours.
type frontMatter struct {
	tasks, depends []string
	priority       float64
	fault          error // some or all of it could not be read
}

var (
	opening = regexp.MustCompile(`\A\s*---[ \t]*\n`)
	closing = regexp.MustCompile(`(?m)^(?:---|\.\.\.)[ \t]*$`)
	// keyed tells front matter from text that merely starts with a rule.
	keyed = regexp.MustCompile(`\A(?:\s*#.*\n)*\s*(?:["']?[\w-]+["']?[ \t]*:|\{|---)`)

	priorities = map[string]float64{"critical": 100, "high": 50, "medium": 0, "normal": 0, "low": -50}
)

// splitFrontMatter leaves front matter that it cannot read in the body.
func splitFrontMatter(text string) (m frontMatter, body string) {
	start := len(opening.FindString(text))
	if start == 0 || !keyed.MatchString(text[start:]) {
		return m, text
	}
	end := closing.FindStringIndex(text[start:])
	if end == nil {
		return frontMatter{fault: errors.New(`its front matter has no closing "---"`)}, text
	}
	// Blank lines in place of the opening keep the line numbers of errors.
	head := strings.Repeat("\n", strings.Count(text[:start], "\n")) + text[start:start+end[0]]
	var fields map[string]any
	documents, err := document.Parse("front matter", []byte(head))
	if err == nil && len(documents) > 0 {
		err = json.Unmarshal(documents[0].JSON, &fields)
	}
	if err != nil {
		return frontMatter{fault: err}, text
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		var err error
		switch value := fields[key]; strings.ToLower(key) {
		case "tasks", "task":
			m.tasks, err = words(value)
		case "depends":
			m.depends, err = words(value)
		case "priority":
			m.priority, err = priorityOf(value)
		}
		if err != nil && m.fault == nil {
			m.fault = documents[0].Locate(key, fmt.Errorf("%s: %w", key, err))
		}
	}
	return m, text[start+end[1]:]
}

// words takes a list, or one text with commas.
func words(value any) (list []string, err error) {
	items, isList := value.([]any)
	if text, isText := value.(string); isText {
		for part := range strings.SplitSeq(text, ",") {
			items = append(items, part)
		}
	} else if !isList {
		items = []any{value}
	}
	for _, item := range items {
		switch item.(type) {
		case []any, map[string]any:
			return nil, errors.New("want a list of names, such as [one, two]")
		}
		if word := strings.TrimSpace(fmt.Sprint(item)); item != nil && word != "" {
			list = append(list, word)
		}
	}
	return list, nil
}

func priorityOf(value any) (float64, error) {
	text := strings.ToLower(strings.TrimSpace(fmt.Sprint(value)))
	if named, known := priorities[text]; known || value == nil {
		return named, nil
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, fmt.Errorf("%.40q is neither a number nor one of critical, high, normal and low", text)
	}
	return number, nil
}
