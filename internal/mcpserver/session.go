package mcpserver

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/claudehook"
	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/schedule"
)

const (
	// opencodeMeta is where opencode v2 names the calling session.
	opencodeMeta = "ai.opencode/sessionID"
	// sessionArgument is where the plugin for opencode v1 names it. No schema
	// lists it, since it is not the model's to set.
	sessionArgument = "_opencodeSessionID"

	// The built-in targets for which the model gets instructions of their own.
	inboxTarget    = "inbox"
	opencodeTarget = "opencode"

	// hostPromptWait is how long a call waits while opencode shows a question. Hosts
	// commonly give up on a call after a minute; the question outlives the call.
	hostPromptWait = 45 * time.Second
)

// Plugin is the source of the plugin for opencode v1.
//
//go:embed plugin.js
var Plugin string

// session is who calls, and how its wakes travel.
type session struct {
	id, target   string
	hosted       bool            // opencode supplied the id
	claude       claudehook.Kind // empty unless the Claude Code plugin supplied it
	subagent     bool            // the call itself says so; otherwise the server asks the host
	threadTarget string          // for a Codex thread, the target that wakes it while it is open
}

// callingSession returns the session that opencode or Claude Code names, else the
// configured one, else Codex's thread, else the directory's.
func (c *call) callingSession(ctx context.Context) (session, error) {
	id, err := c.opencodeSessionID()
	if err != nil {
		return session{}, err
	}
	if s, named, err := c.claudeSession(); named || err != nil {
		return s, err
	}
	switch {
	case id != "":
		return session{id: id, target: c.Target, hosted: true}, nil
	case c.Session != "":
		return session{id: c.Session, target: c.Target}, nil
	}
	thread, found, err := c.codexSession(ctx)
	if found || err != nil {
		return thread, err
	}
	return session{id: directorySession(c.Directory), target: inboxTarget}, nil
}

// opencodeSessionID returns the session that opencode names, or "".
func (c *call) opencodeSessionID() (string, error) {
	id, _ := c.request.Params.Meta[opencodeMeta].(string)
	raw := c.args.take(sessionArgument)
	if raw == nil || id != "" {
		return id, nil
	}
	// In these hosts no plugin overwrites the argument, so it is the model's choice of a session.
	host := c.request.ClientInfo()
	fromModel := host != nil && (host.Name == claudeClient || host.Name == codexClient)
	if fromModel || json.Unmarshal(raw, &id) != nil {
		return "", invalid(sessionArgument, "%s: the opencode plugin sets this; leave it out", sessionArgument)
	}
	return id, nil
}

var unsafeInID = lazyregexp.New(`[^A-Za-z0-9_]+`)

// directorySession returns a session id for a directory: one that people recognise, and a shell need not quote.
func directorySession(directory string) string {
	digest := sha256.Sum256([]byte(directory))
	return fmt.Sprintf("dir-%.40s-%x", unsafeInID().ReplaceAllString(filepath.Base(directory), "_"), digest[:4])
}

// consent says how a request waits for approval. Only opencode can show the question meanwhile.
func (s session) consent() apitype.Consent {
	if s.hosted {
		return apitype.Consent{Hosted: true, Wait: hostPromptWait}
	}
	return apitype.Consent{}
}

// inDirectory sends a request with the process's directory. If the agent may not take
// that, as when its host started in the home folder, it sends the request again with
// none. The notes then tell the model so.
func inDirectory[T any](c *call, send func(directory string) (T, error)) (result T, notes []string, err error) {
	result, err = send(c.Directory)
	if !apitype.RefusesDirectory(err) {
		return result, nil, err
	}
	note := fmt.Sprintf("It has no directory (%v). So paths must be absolute, and shell.run works only if the user starts you in such a folder.", err)
	result, err = send("")
	// A grant, a path or a context file may be refused only for want of the directory.
	code := apitype.CodeOf(err)
	if code == apitype.Invalid || code == apitype.Forbidden {
		err = fmt.Errorf("%w\n%s", err, note)
	}
	return result, []string{note}, err
}

// howWakesArrive tells the model what it must do to receive wakes through a target.
func (c *call) howWakesArrive(target string) string {
	const rest = " Do not poll or sleep: finish your turn."
	hookReadsInbox := c.session.claude == claudehook.Interactive && target == inboxTarget
	hostTakesWakes := c.session.hosted && target == opencodeTarget || target == c.session.threadTarget
	if hookReadsInbox || hostTakesWakes {
		return "Wakes arrive in this conversation by themselves." + rest
	}
	if target != inboxTarget {
		return fmt.Sprintf("Wakes are delivered through the target %q.", target) + rest
	}
	wait := c.CommandLine(true, "wait", "--session", c.session.id)
	if c.session.claude == claudehook.Headless {
		return "Wakes cannot start a turn in this run. They keep until someone resumes this conversation. " +
			"Only if you need one before you finish, this command blocks until it is there:\n  " + wait
	}
	return "Wakes go to an inbox, and reach you only through this command, which blocks until one is there, prints it and ends:\n  " + wait +
		"\nRun it now, in the background if you are told when a background command ends, and again after each wake. Wakes keep until they are read."
}

// schedules lists the session's own.
func (c *call) schedules(ctx context.Context, filter apitype.Filter) ([]schedule.Schedule, error) {
	filter.SessionID = c.session.id
	return c.client.List(ctx, filter)
}

// find returns the session's schedule with an id or a name. Another session's is reported as not found.
func (c *call) find(ctx context.Context, ref string) (schedule.Schedule, error) {
	if !strings.HasPrefix(ref, "sch_") {
		return c.findByName(ctx, ref)
	}
	s, err := c.client.Get(ctx, ref)
	notOwn := err == nil && s.SessionID != c.session.id
	if notOwn || apitype.CodeOf(err) == apitype.NotFound {
		return schedule.Schedule{}, noSuchSchedule(ref)
	}
	return s, err
}

// findByName returns the live schedule of that name, or else the newest one that is done.
func (c *call) findByName(ctx context.Context, name string) (newest schedule.Schedule, err error) {
	named, err := c.schedules(ctx, apitype.Filter{Name: name})
	if err != nil {
		return newest, err
	}
	if len(named) == 0 {
		return newest, noSuchSchedule(name)
	}
	for _, s := range named {
		if s.Status != schedule.Done {
			return s, nil
		}
		if s.CreatedAt.After(newest.CreatedAt.Time) {
			newest = s
		}
	}
	return newest, nil
}

func noSuchSchedule(ref string) error {
	return apitype.Errorf(apitype.NotFound, "id %.100q: this session has no schedule with that id or name; schedule_list shows them", ref).WithField("id")
}
