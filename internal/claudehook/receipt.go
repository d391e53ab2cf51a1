package claudehook

import (
	"context"
	"time"

	"github.com/scheduler/scheduler/schedule"
)

const (
	// contextRoom is what may be added to a prompt. Claude Code moves more than 10,000 characters to a file.
	contextRoom = 9_500
	// joinTimeout bounds how long a turn is held up for the wakes that could join it.
	joinTimeout = 2 * time.Second
)

// takeReceipt looks for a handover in a prompt, which is how Claude Code shows that it is taking one up.
// A prompt without one, as a person's is, passes untouched and costs no request.
func (h Hook) takeReceipt(ctx context.Context, e Event) (a answer, err error) {
	c, code, found := h.findHandover(e.Prompt)
	if !found {
		return a, nil
	}
	err = c.update(func(s *state) {
		if c.id != e.Session {
			// The host kept it queued through /clear or /resume.
			s.withdraw(code)
			a = block("That scheduled wake is for the conversation " + c.id + ", and keeps until it is resumed.")
			return
		}
		if repeat := s.prompt(code); repeat {
			a = block("This conversation has had that scheduled wake already.")
			return
		}
		a.Specific = h.joinWaitingWakes(ctx, c.id, s)
	})
	return a, err
}

func block(reason string) answer { return answer{Decision: "block", Reason: reason} }

// findHandover returns the handover in a prompt, if the host had yet to show it. Any other
// receipt is only quoted, by a wake's own text or by a person.
func (h Hook) findHandover(prompt string) (c conversation, code string, found bool) {
	for _, match := range receiptPattern().FindAllStringSubmatch(prompt, -1) {
		c = h.conversation(match[1])
		code = match[2]
		s, _ := c.read() // one that cannot be read has no handovers
		if s.indexOf(code) >= 0 {
			return c, code, true
		}
	}
	return c, "", false
}

// joinWaitingWakes adds to a handover's prompt the wakes that came while it was queued, so that
// they need no turn of their own. What it cannot fetch or fit is left to the waiter.
// The state stays locked meanwhile, so that the waiter cannot hand the same wakes over.
func (h Hook) joinWaitingWakes(ctx context.Context, session string, s *state) *specific {
	if s.awaitsHost(time.Now()) {
		return nil
	}
	inbox, err := h.peek(ctx, session)
	wakes := fitting(s.news(inbox), contextRoom)
	if err != nil || len(wakes) == 0 {
		return nil
	}
	code := s.hand(wakes, time.Now())
	return &specific{Event: promptSubmit, AdditionalContext: handoverText(wakes, session, code)}
}

func (h Hook) peek(ctx context.Context, session string) ([]schedule.Wake, error) {
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	api, err := h.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return api.Inbox(ctx, session, 0, maxWakes)
}
