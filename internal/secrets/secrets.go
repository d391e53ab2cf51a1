// Package secrets keeps the secrets that are written in a schedule's condition out of what others see.
//
// Package mask says what a secret is. This one knows where a schedule has them. Nothing here
// changes its arguments, so what is checked, hashed and stored stays as its author wrote it.
package secrets

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/mask"
	"github.com/scheduler/scheduler/schedule"
)

// madeUpPrompt matches a prompt such as "URL has changed.", and captures the URL. The watch
// command once wrote it unmasked, and it outlives an edit that takes the secret out of the condition.
var madeUpPrompt = lazyregexp.New(`^((?i:https?)://\S+) (?:now )?has [a-z ]+\.$`)

// Set is the secrets of one schedule. Finding them takes time, which a quiet check does not spend.
type Set struct {
	spec   *schedule.Spec
	finder mask.Finder
	masker *mask.Masker
	check  *schedule.Condition // with stars wherever the finder found a secret; nil if there is no condition
	urls   []string            // from which the watch command may have made the schedule's name

	forViewer bool         // see [ForViewer]
	known     *mask.Masker // the server's own secrets; only for a viewer
}

// Of finds the secrets in a schedule's condition, and in the URLs and commands of the calls that a check of it made.
func Of(spec *schedule.Spec, calls ...schedule.Call) *Set {
	s := &Set{spec: spec}
	if spec.Check() == nil {
		return s
	}
	s.check = s.find(*spec.Check())
	s.urls = []string{spec.Check().URL}
	if match := madeUpPrompt().FindStringSubmatch(spec.Action.Prompt); match != nil {
		s.finder.URL(match[1])
		s.urls = append(s.urls, match[1])
	}
	for _, call := range calls {
		maskResource(&s.finder, call.Tool, call.Resource)
	}
	s.masker = s.finder.Masker()
	return s
}

// find returns a copy of the condition, with stars in the fields where secrets are written.
func (s *Set) find(c schedule.Condition) *schedule.Condition {
	c.URL = s.finder.URL(c.URL)
	c.Command = s.finder.Command(c.Command)
	c.Run = s.finder.Command(c.Run)
	c.Code = s.finder.Script(c.Code)
	c.Body = s.finder.Body(c.Body)
	c.Expect = slices.Clone(c.Expect)
	for i, code := range c.Expect {
		c.Expect[i] = s.finder.Script(code)
	}
	c.Args = maps.Clone(c.Args)
	for _, name := range slices.Sorted(maps.Keys(c.Args)) {
		c.Args[name] = s.findInArg(name, c.Args[name])
	}
	c.Headers = maps.Clone(c.Headers)
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		c.Headers[name] = s.finder.Header(name, c.Headers[name])
	}
	c.Allow = slices.Clone(c.Allow)
	for i, grant := range c.Allow {
		if tool, scope, scoped := strings.Cut(grant, " "); scoped {
			c.Allow[i] = tool + " " + maskResource(&s.finder, tool, scope)
		}
	}
	return &c
}

func maskResource(finder *mask.Finder, tool, resource string) string {
	if strings.HasPrefix(tool, "http.") {
		return finder.Prose(resource)
	}
	return finder.Command(resource)
}

// Text masks the schedule's secrets in a text, also where they are escaped or cut short.
func (s *Set) Text(text string) string {
	if !s.forViewer {
		return s.masker.Message(text)
	}
	return new(mask.Finder).Prose(s.masker.Message(s.known.Message(text)))
}

// Error is [Set.Text], and also masks the secrets of any other URL, such as one that a redirect leads to.
// A page's text is spared that, since a link in it may be what the wake is for.
func (s *Set) Error(text string) string { return new(mask.Finder).Prose(s.Text(text)) }

// Resource masks the URL or command that a tool is called with, or asks approval for.
func (s *Set) Resource(tool, resource string) string {
	return s.Text(maskResource(new(mask.Finder), tool, resource))
}

// Message masks what a check has to say.
func (s *Set) Message(text string) string {
	if s.check != nil && s.check.IsWatch() && s.check.SaysUpOrDown() {
		return s.Error(text) // it quotes no page for its own sake, only errors, redirects and short values
	}
	return s.Text(text)
}

// Name returns the schedule's name, masked. One that was made from a URL is made again from the
// masked URL, since a secret in it has other punctuation and may be cut short.
func (s *Set) Name() string {
	for _, address := range s.urls {
		if s.masker != nil && address != "" && s.spec.Name == nameFrom(address) {
			return WatchName(address)
		}
	}
	return s.Text(s.spec.Name)
}

// Labels returns the schedule's labels, with their values masked.
func (s *Set) Labels() *schedule.Labels {
	labels := s.spec.Labels.Map()
	for key, value := range labels {
		labels[key] = s.Text(value)
	}
	return schedule.NewLabels(labels)
}

// Entry returns a line of the schedule's history, masked. Its case was masked when it was recorded.
func (s *Set) Entry(e schedule.Entry) schedule.Entry {
	e.Text = s.Text(e.Text)
	e.Error = s.Error(e.Error)
	e.Logs = slices.Clone(e.Logs)
	for i, line := range e.Logs {
		e.Logs[i] = s.Error(line)
	}
	e.Calls = slices.Clone(e.Calls)
	for i := range e.Calls {
		call := &e.Calls[i]
		call.Resource = s.Resource(call.Tool, call.Resource)
		call.Result = s.Error(call.Result)
		call.Error = s.Error(call.Error)
		call.Reply = s.Text(call.Reply)
		call.Stderr = s.Text(call.Stderr)
	}
	return e
}

// Condition returns a copy of the schedule's condition with its secrets masked in every field, or nil if it has none.
func (s *Set) Condition() *schedule.Condition {
	if s.check == nil {
		return nil
	}
	return new(Mask(s, *s.check))
}

// Mask returns a copy of a value with [Set.Text] applied to each of its strings.
// It goes by way of JSON, so that a field that the type gains later is masked too.
func Mask[T any](s *Set, value T) T {
	var masked T
	text, _ := json.Marshal(value) // it is one that the API can encode
	var fields any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&fields)
	text, _ = json.Marshal(s.maskValues(fields))
	_ = json.Unmarshal(text, &masked) // at worst a field that no longer parses is left out
	return masked
}

// maskValues masks the strings of decoded JSON, in place.
func (s *Set) maskValues(value any) any {
	switch value := value.(type) {
	case string:
		return s.Text(value)
	case []any:
		for i, item := range value {
			value[i] = s.maskValues(item)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = s.maskValues(item)
		}
	}
	return value
}
