// Package recipe reads recipes, and turns one and its args into an ordinary script and its grants.
//
// A recipe has no privilege: all that it comes to is what a user could have written by hand.
// No argument widens a grant, since each is escaped for the place where its template has it.
package recipe

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/scheduler/scheduler/internal/document"
	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/strict"
	"github.com/scheduler/scheduler/schedule"
)

// Recipe is one recipe's file, read and checked. It does not change.
type Recipe struct {
	Header
	Name   string
	Folder string // empty for a built-in one
	Source string // the file's text

	script string // the source, with the helpers that it requires
	args   map[string]*jsonschema.Resolved
	grants []grantTemplate
}

// Header is the YAML at the top of a recipe's file.
type Header struct {
	Description string            `json:"description"`
	Summary     string            `json:"summary"` // a template for one schedule's purpose, in words
	Service     string            `json:"service"`
	URLs        []Shape           `json:"urls"`
	Args        json.RawMessage   `json:"args"` // a JSON Schema
	Allow       []string          `json:"allow" suggest:"grants"`
	Every       schedule.Duration `json:"every" suggest:"interval"`
	Prompt      string            `json:"prompt"`
	// Either of these says that the recipe returns up, and is the default for the condition's field.
	FailAfter    *int `json:"failAfter"`
	RecoverAfter *int `json:"recoverAfter"`

	schema jsonschema.Schema
}

var (
	// headerBlock captures what comes before the first line of dashes, and the comments up to the second.
	headerBlock = lazyregexp.New(`\A((?:[ \t]*(?://.*)?\n)*?)// ?---[ \t]*\n((?://.*\n)*?)// ?---[ \t]*(?:\n|\z)`)
	commentMark = lazyregexp.New(`(?m)^// ?`)
)

// parse reads a recipe from the bytes of its file. Errors start with file.
func parse(name, file string, raw []byte) (*Recipe, error) {
	text, err := document.Text(raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	header, err := headerOf(file, text)
	if err != nil {
		return nil, err
	}
	r := &Recipe{Name: name, Source: text}
	err = r.readHeader(header.JSON)
	if fault, ok := errors.AsType[*strict.Error](err); ok {
		return nil, header.Locate(fault.Field, err)
	}
	if err != nil {
		return nil, header.Locate("", err)
	}
	r.script, err = Link(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return r, nil
}

// headerOf returns the header as a document whose lines are those of the file.
func headerOf(file, text string) (document.Document, error) {
	noHeader := fmt.Errorf(`%s:1: no header; start the file with YAML in comments, between two lines "// ---"`, file)
	match := headerBlock().FindStringSubmatch(text)
	if match == nil {
		return document.Document{}, noHeader
	}
	linesAbove := strings.Repeat("\n", strings.Count(match[1], "\n")+1)
	documents, err := document.Parse(file, []byte(linesAbove+commentMark().ReplaceAllString(match[2], "")))
	if err != nil {
		return document.Document{}, err
	}
	if len(documents) == 0 {
		return document.Document{}, noHeader
	}
	return documents[0], nil
}

func (r *Recipe) readHeader(header []byte) error {
	if err := strict.Decode(header, &r.Header); err != nil {
		return err
	}
	if strings.TrimSpace(r.Description) == "" {
		return &strict.Error{Field: "description", Problem: "missing; say in a sentence what the recipe wakes for"}
	}
	if r.Service != "" && ServiceNamed(r.Service) == nil {
		return &strict.Error{Field: "service", Value: r.Service, Problem: "unknown; leave it out, or write one of " + strings.Join(ServiceNames(), ", ")}
	}
	if err := cmp.Or(r.checkHealthDefaults(), r.readArgsSchema()); err != nil {
		return err
	}
	if len(r.URLs) > 0 && r.args[urlArg] == nil {
		return &strict.Error{Field: "urls", Problem: "needs an arg named url; add it under args.properties"}
	}
	return r.readTemplates()
}

// readTemplates checks that each placeholder of the header names a value that the recipe can have.
func (r *Recipe) readTemplates() error {
	if err := r.checkPlaceholders(r.Summary); err != nil {
		return &strict.Error{Field: "summary", Problem: err.Error()}
	}
	for i, text := range r.Allow {
		grant, err := parseGrantTemplate(text)
		if err == nil {
			err = r.checkPlaceholders(text)
		}
		if err != nil {
			return &strict.Error{Field: fmt.Sprintf("allow[%d]", i), Value: text, Problem: err.Error()}
		}
		r.grants = append(r.grants, grant)
	}
	return nil
}

// Script returns the code that a check runs. Its lines are numbered as those of the file.
func (r *Recipe) Script() string { return r.script }
