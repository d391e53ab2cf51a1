package codex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/scheduler/scheduler/internal/target/command"
	"github.com/scheduler/scheduler/internal/target/driver"
	"github.com/scheduler/scheduler/schedule"
)

// planArguments make a turn read-only. The sandbox alone does not: a command leaves it
// if one of the user's rules allows that command, or if an automatic reviewer does.
var planArguments = []string{"--sandbox=read-only", "--ignore-rules", `--config=approvals_reviewer="user"`}

// openElsewhere is in Codex's refusal to resume a thread that another process has loaded. It has no code for that.
const openElsewhere = "already has an active writer"

// turnRunner is a [driver.TurnRunner]. It runs `codex exec`, which rejects every request for an approval.
type turnRunner struct {
	*command.Program
	settings driver.TurnSettings
	open     *host
}

// withTurns returns open, the way into open threads, unless the settings ask for turns of our own.
func (s *Settings) withTurns(env driver.Env, open *host) driver.Target {
	if !s.StartsTurns() {
		return open
	}
	open.resumes = s.Conversation == driver.ConversationResume
	program := &command.Settings{Command: s.Command, Env: s.Env, Timeout: s.Timeout}
	runner := &turnRunner{Program: program.Program(env), settings: s.TurnSettings, open: open}
	return &driver.Starter{TurnRunner: runner, Open: open, ReplyTo: s.ReplyTo}
}

// RunTurn implements [driver.TurnRunner].
func (r *turnRunner) RunTurn(ctx context.Context, d driver.Delivery) (schedule.Turn, error) {
	args := r.arguments()
	resumes := r.settings.Conversation == driver.ConversationResume
	if resumes {
		release, err := driver.TakeConversation(ctx, d.Wake.SessionID)
		if err != nil {
			return schedule.Turn{}, err
		}
		defer release()
		stored := d.Waiting != nil
		if stored && r.open.hasAlready(ctx, d) {
			return schedule.Turn{}, driver.ErrOpenElsewhere // so the host goes on with it, and finds that it has been read
		}
		args = append(args, "resume", d.Wake.SessionID)
	}

	var out execOutput
	err := r.Output(ctx, command.Call{Args: append(args, "-"), Directory: d.Directory, Stdin: driver.TurnPrompt(d.Wake)}, out.read)
	turn := schedule.Turn{ConversationID: out.thread, Usage: out.usage}
	turn.Usage.Cumulative = resumes && out.completed
	switch {
	case out.failure != "":
		return turn, fmt.Errorf("codex: the turn failed: %s", driver.Excerpt(out.failure, r.Masker()))
	case err != nil && out.thread == "" && strings.Contains(err.Error(), openElsewhere):
		return turn, driver.ErrOpenElsewhere
	case err != nil:
		return turn, err
	case !out.completed:
		return turn, errors.New("codex: it ended without completing a turn; see that the target's command is Codex")
	}
	turn.Answer = driver.TurnAnswer(out.answer, r.Masker())
	return turn, nil
}

func (r *turnRunner) arguments() []string {
	args := []string{"exec", "--json", "--skip-git-repo-check"}
	if r.settings.Model != "" {
		args = append(args, "--model="+r.settings.Model)
	}
	if r.settings.Effort != "" {
		args = append(args, fmt.Sprintf("--config=model_reasoning_effort=%q", r.settings.Effort))
	}
	if r.settings.Role == driver.RolePlan {
		args = append(args, planArguments...)
	}
	return args
}

// execEvent is one line of `codex exec --json`.
type execEvent struct {
	Type     string
	ThreadID string `json:"thread_id"`
	Item     struct{ Type, Text string }
	Error    struct{ Message string }
	Usage    struct {
		Input  int64 `json:"input_tokens"`
		Cached int64 `json:"cached_input_tokens"`
		Output int64 `json:"output_tokens"`
	}
}

// execOutput is what matters of those lines.
type execOutput struct {
	thread    string
	answer    string
	usage     schedule.Usage
	completed bool
	failure   string // empty unless the turn failed
}

func (o *execOutput) read(stdout io.Reader) {
	for e := range command.JSONLines[execEvent](stdout) {
		switch e.Type {
		case "thread.started":
			o.thread = e.ThreadID
		case "item.completed":
			if e.Item.Type == "agent_message" {
				o.answer = e.Item.Text
			}
		case "turn.completed":
			o.completed = true
			o.usage = schedule.Usage{InputTokens: e.Usage.Input, CachedTokens: e.Usage.Cached, OutputTokens: e.Usage.Output}
		case "turn.failed":
			o.failure = cmp.Or(e.Error.Message, "no cause was given")
		}
	}
}
