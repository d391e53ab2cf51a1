package command

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/scheduler/scheduler/internal/config/setting"
	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/target/driver"
)

// DefaultTimeout leaves room for an agent's whole turn.
const DefaultTimeout = driver.TurnTimeout

// The placeholders that are filled in in a program's arguments.
const (
	sessionPlaceholder = "{session}"
	idPlaceholder      = "{id}"
)

// likelyPlaceholder matches an argument that the operator probably expects to be filled in.
var likelyPlaceholder = lazyregexp.New(`(?i)^\{(session|session_?id|id|wake|wake_?id|text|prompt|message|dir|directory)\}$`)

// Settings are the config fields of the type "command".
type Settings struct {
	// Command is the program and its arguments. Once checked, the program is a bare name or an absolute path.
	Command []string          `json:"command" suggest:"args,argv,cmd,run"`
	Env     map[string]string `json:"env" suggest:"environment"`
	Timeout setting.Duration  `json:"timeout" public:"true"`
}

// Check implements [driver.Settings].
func (s *Settings) Check(folder setting.Folder) error {
	if err := setting.CheckCommand(s.Command, folder); err != nil {
		return err
	}
	if err := setting.CheckEnv(s.Env); err != nil {
		return err
	}
	program := s.Command[0]
	isPath := strings.Contains(program, "/")
	switch {
	case strings.Contains(program, sessionPlaceholder) || strings.Contains(program, idPlaceholder):
		return setting.Invalid("command[0]", "", "whoever names a session would choose the program; use {session} and {id} only in arguments")
	case !isPath && strings.Contains(program, " "):
		return setting.Invalid("command[0]", "", "no shell splits it into words; write [program, argument]")
	case isPath && !filepath.IsAbs(program):
		// Left relative, it would be looked for in the schedule's directory.
		s.Command[0] = filepath.Join(string(folder), program)
	}
	for i, argument := range s.Command {
		supported := argument == sessionPlaceholder || argument == idPlaceholder
		if likelyPlaceholder().MatchString(argument) && !supported {
			return setting.Invalid(fmt.Sprintf("command[%d]", i), "", "only {session} and {id} are filled in; the text arrives on stdin")
		}
	}
	s.Timeout = cmp.Or(s.Timeout, DefaultTimeout)
	return nil
}

// Secrets implements [driver.Settings].
func (s *Settings) Secrets() []string { return setting.EnvSecrets(s.Env) }

// WithoutSecrets implements [driver.Settings].
func (s *Settings) WithoutSecrets(secrets []string) driver.Settings {
	return &Settings{Command: setting.Strip(s.Command, secrets), Env: setting.NamesOnly(s.Env), Timeout: s.Timeout}
}
