package terminal

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/scheduler/scheduler/condition"
	"github.com/scheduler/scheduler/internal/term"
)

const (
	maxCommand     = 4096
	maxArguments   = 128
	maxCommandLine = 64 << 10
	maxLabel       = 1000
	maxPattern     = 500
	maxTimeout     = 3600
)

// Spec is what to run, with the names that the tool gives its arguments.
type Spec struct {
	Command        string   `json:"command" suggest:"cmd,program"`
	Args           []string `json:"args" suggest:"arguments,argv"`
	Description    string   `json:"description"`
	Workdir        string   `json:"workdir" suggest:"cwd,directory"`
	Title          string   `json:"title" suggest:"name"`
	NotifyOnExit   bool     `json:"notifyOnExit"`
	NotifyOnMatch  string   `json:"notifyOnMatch"`
	TimeoutSeconds *float64 `json:"timeoutSeconds" suggest:"timeout"`
}

// Plan is a valid Spec whose names have been resolved.
type Plan struct {
	Spec
	// Directory is the real path of the workdir.
	Directory string

	project, program string
	match            *regexp.Regexp
}

// Line is the command as a shell would be given it. A relative program in another workdir
// is spelt out, so that it cannot pass for the project's own of that name.
func (p Plan) Line() string {
	command := p.Command
	if strings.Contains(command, "/") && p.Directory != p.project {
		command = p.program
	}
	return term.ShellLine(append([]string{command}, p.Args...))
}

func (s Spec) timeout() time.Duration {
	if s.TimeoutSeconds == nil {
		return 0
	}
	return time.Duration(*s.TimeoutSeconds * float64(time.Second))
}

// Plan checks s. Relative paths start in the project.
func (s Spec) Plan(project string) (p Plan, err error) {
	p = Plan{Spec: s, project: project}
	if err := s.validate(); err != nil {
		return p, err
	}
	if p.match, err = compile("notifyOnMatch", s.NotifyOnMatch, false); err != nil {
		return p, err
	}
	if p.Directory, err = p.directory(); err != nil {
		return p, err
	}
	name := s.Command
	if strings.Contains(name, "/") && !filepath.IsAbs(name) {
		name = p.Directory + "/" + strings.TrimPrefix(name, "./")
	}
	if p.program, err = exec.LookPath(name); err != nil {
		return p, fmt.Errorf(`command %.200q: %w; name one program and put its arguments in args, or for a pipeline use "sh" with ["-c", "…"]`,
			s.Command, cmp.Or(errors.Unwrap(err), err))
	}
	return p, nil
}

func (s Spec) validate() error {
	words := append([]string{s.Command}, s.Args...)
	switch size := len(strings.Join(words, "")); {
	case strings.TrimSpace(s.Command) == "":
		return errors.New(`command: missing; name a program, such as "npm"`)
	case strings.TrimSpace(s.Description) == "":
		return errors.New("description: missing; say in a few words what it is for")
	case len(s.Command) > maxCommand:
		return fmt.Errorf("command: %d bytes; the limit is %d", len(s.Command), maxCommand)
	case len(s.Args) > maxArguments:
		return fmt.Errorf("args: %d of them; the limit is %d, so put a longer command in a script", len(s.Args), maxArguments)
	case size > maxCommandLine:
		return fmt.Errorf("command and args: %d bytes; the limit is %d (64 KB), so put a longer command in a script", size, maxCommandLine)
	case max(len(s.Description), len(s.Title)) > maxLabel:
		return fmt.Errorf("description or title: more than %d bytes; shorten it", maxLabel)
	case s.TimeoutSeconds != nil && (*s.TimeoutSeconds <= 0 || *s.TimeoutSeconds > maxTimeout):
		return fmt.Errorf("timeoutSeconds %v: want more than 0 and at most %d, or leave it out for no limit", *s.TimeoutSeconds, maxTimeout)
	case slices.ContainsFunc(append(words, s.Workdir, s.Description, s.Title), func(text string) bool { return strings.Contains(text, "\x00") }):
		return errors.New("command, args, workdir, description and title cannot hold a NUL; remove it")
	}
	return nil
}

func (p Plan) directory() (string, error) {
	name := p.Workdir
	if !filepath.IsAbs(name) && name != "~" && !strings.HasPrefix(name, "~/") {
		name = p.project + "/" + name
	}
	resolved, err := condition.RealPath(name)
	if err != nil {
		return "", fmt.Errorf("workdir: %w", err)
	}
	if info, err := os.Stat(resolved); err != nil || !info.IsDir() {
		return "", fmt.Errorf("workdir %.200q: there is no such folder; give one that exists, or leave it out for %s", p.Workdir, p.project)
	}
	return resolved, nil
}

// compile gives nil for no pattern.
func compile(field, pattern string, ignoreCase bool) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, nil
	}
	if n := utf8.RuneCountInString(pattern); n > maxPattern {
		return nil, fmt.Errorf("%s: %d characters; the limit is %d", field, n, maxPattern)
	}
	compiled, err := regexp.Compile(pattern)
	if err == nil && ignoreCase {
		compiled, err = regexp.Compile("(?i)" + pattern)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %q: %w; write RE2, which has no lookaround or backreferences", field, pattern, err)
	}
	return compiled, nil
}
