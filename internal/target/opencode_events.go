package target

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/scheduler/scheduler/internal/term"
)

const (
	// opencodeAction starts the permission for which a rule must say ask.
	opencodeAction = "scheduler_approve"
	// No person reads and answers sooner than this. A client set to answer by itself does.
	opencodeReflex = 500 * time.Millisecond
)

// opencodeEvent has v2's fields, then v1's.
type opencodeEvent struct {
	Type    string
	Created int64
	Data    struct{ ID, SessionID, InboxID, RequestID, Reply string }
	Payload struct {
		Type       string
		Properties struct {
			SessionID string
			Info      struct{ SessionID, Role, ParentID string }
		}
	}
}

// opencodeStream is a subscription to events. Its owner must close it.
type opencodeStream struct {
	next  func() (opencodeEvent, error)
	close func()
}

// subscribe returns once the server has said that the subscription stands.
// Only v2 keeps to the types.
func (o *opencode) subscribe(ctx context.Context, s *opencodeServer, types ...string) (*opencodeStream, error) {
	route := "/api/event?" + url.Values{"types": types}.Encode()
	if s.v1 {
		route = "/global/event"
	}
	ctx, cancel := context.WithCancelCause(ctx)
	watchdog := time.AfterFunc(o.silence, func() { cancel(fmt.Errorf("no heartbeat for %s", o.silence)) })
	stop := func() { watchdog.Stop(); cancel(nil) }
	res, err := s.open(ctx, http.MethodGet, route, nil)
	if err != nil {
		stop()
		return nil, err
	}
	lines := bufio.NewScanner(res.Body)
	lines.Buffer(nil, opencodeMaxReply)
	stream := &opencodeStream{
		close: func() { stop(); res.Body.Close() },
		next: func() (opencodeEvent, error) {
			for watchdog.Reset(o.silence); lines.Scan(); watchdog.Reset(o.silence) {
				var event opencodeEvent
				// opencode puts each event on one line. One of another shape is of another type.
				if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok && json.Unmarshal(data, &event) == nil {
					return event, nil
				}
			}
			return opencodeEvent{}, s.failed(ctx, cmp.Or(lines.Err(), errors.New("the event stream ended")))
		},
	}
	if _, err := stream.next(); err != nil {
		stream.close()
		return nil, err
	}
	return stream, nil
}

func (o *opencode) Watch(ctx context.Context, heard func(Event)) error {
	connecting, cancel := opencodeDeadline(ctx)
	defer cancel()
	s, err := o.connect(connecting)
	if err != nil {
		return err
	}
	stream, err := o.subscribe(ctx, s, "session.deleted", "session.inbox.delivered", "session.inbox.cancelled")
	if err != nil {
		return err
	}
	defer stream.close()
	for {
		e, err := stream.next()
		if err != nil {
			return err
		}
		v1 := e.Payload.Properties
		session := cmp.Or(e.Data.SessionID, v1.SessionID, v1.Info.SessionID)
		switch cmp.Or(e.Type, e.Payload.Type) {
		case "session.deleted":
			if session != "" {
				o.prods.Delete(session)
				heard(Event{SessionID: session, Deleted: true})
			}
		case "session.inbox.delivered", "session.inbox.cancelled", "message.updated":
			if wake := opencodeWakeID(session, cmp.Or(e.Data.InboxID, v1.Info.ParentID)); wake != "" {
				heard(Event{SessionID: session, ReadID: wake})
			}
		}
	}
}

func (o *opencode) Confirm(ctx context.Context, session string, q Question) (<-chan Answer, error) {
	if !o.approvals {
		return nil, nil
	}
	s, err := o.session(ctx, session)
	if err != nil || s.server.v1 {
		return nil, err
	}
	// The answer comes only as an event.
	stream, err := o.subscribe(ctx, s.server, "permission.asked", "permission.replied", "session.deleted")
	if err != nil {
		return nil, err
	}
	id := "per_" + rand.Text()
	var raised struct{ Effect string }
	err = s.call(ctx, http.MethodPost, "/permission", map[string]any{
		"id": id, "action": q.opencodeAction(), "resources": []string{q.opencodeText()},
		"metadata": map[string]any{"approval": q.ID, "title": q.Title, "directory": q.Directory, "grants": q.Grants, "asks": q.Asks, "code": q.Code},
	}, &raised)
	if raised.Effect != "ask" {
		if stream.close(); err != nil {
			s.takeDown(ctx, id) // it may have gone up all the same
		}
		return nil, err
	}
	answers := make(chan Answer, 1)
	go func() {
		defer close(answers)
		answer, err := stream.answer(session, id)
		if stream.close(); err != nil {
			s.takeDown(ctx, id)
		} else {
			answers <- answer
		}
	}()
	return answers, nil
}

// answer waits for the person's reply to a prompt. The event has no feedback.
func (stream *opencodeStream) answer(session, id string) (Answer, error) {
	var asked int64
	for {
		e, err := stream.next()
		switch {
		case err != nil:
			return Answer{}, err
		case e.Type == "session.deleted" && e.Data.SessionID == session:
			return Answer{}, io.EOF
		case e.Type == "permission.asked" && e.Data.ID == id:
			asked = e.Created
		case e.Type == "permission.replied" && e.Data.RequestID == id:
			if e.Created-asked < opencodeReflex.Milliseconds() {
				return Answer{}, io.EOF
			}
			return Answer{Approved: e.Data.Reply == "once" || e.Data.Reply == "always"}, nil
		}
	}
}

// takeDown removes a prompt of ours to which nobody listens any more. opencode
// has no way but to answer it, and a rejection would also reject the session's
// other prompts and stop its turn. "once" permits nothing and saves nothing.
func (s *opencodeSession) takeDown(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_ = s.call(ctx, http.MethodPost, "/permission/"+id+"/reply", map[string]string{"decision": "once"}, nil) // it may be gone already
}

// opencodeAction carries the grants, because opencode's terminal shows nothing
// of a request but its action.
func (q Question) opencodeAction() string {
	if q.Act != "" {
		act := term.Line(q.Act)
		if len(act) > 600 {
			act = "more than fits here"
		}
		return opencodeAction + " (`scheduler approvals` shows it in full): let the agent, once, " + act
	}
	grants := term.Line(strings.Join(q.Grants, "; "))
	if len(grants) > 400 {
		grants = "more grants than fit here"
	}
	if q.Code == "" {
		return opencodeAction + " (`scheduler approvals` shows it in full): let a schedule use " + grants
	}
	return opencodeAction + " (`scheduler approvals` shows the code): let a script run unattended with " + grants
}

// opencodeText marks each line of the code, so that it cannot pass for ours.
func (q Question) opencodeText() string {
	lines := []string{q.Title + " (approval " + q.ID + ")"}
	if q.Directory != "" {
		lines = append(lines, "Directory: "+q.Directory)
	}
	for _, grant := range q.Grants {
		lines = append(lines, "Grant: "+grant)
	}
	for _, ask := range q.Asks {
		lines = append(lines, "Needs approval: "+ask)
	}
	for line := range strings.SplitSeq(strings.TrimRight(q.Code+q.Act, "\n"), "\n") {
		lines = append(lines, "| "+line)
	}
	for i, line := range lines {
		lines[i] = term.Line(line)
	}
	return strings.Join(lines, "\n")
}
