package opencode

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/scheduler/scheduler/internal/mask"
	"github.com/scheduler/scheduler/internal/target/driver"
	"github.com/scheduler/scheduler/schedule"
)

const (
	// turnPoll is the time between two looks at a running turn.
	turnPoll = 500 * time.Millisecond
	// cleanupTimeout bounds what is done for a turn that has been given up, which may be during a shutdown.
	cleanupTimeout = 3 * time.Second
)

// turnRunner is a [driver.TurnRunner]. The turn runs in opencode's server and outlives
// ours. So a retry takes up the turn of an earlier attempt, unless that has failed.
type turnRunner struct {
	host     *host
	settings driver.TurnSettings
	masker   *mask.Masker
}

// Probe implements [driver.Prober].
func (r *turnRunner) Probe(ctx context.Context) driver.Finding { return r.host.Probe(ctx) }

// RunTurn implements [driver.TurnRunner].
func (r *turnRunner) RunTurn(ctx context.Context, d driver.Delivery) (schedule.Turn, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(r.settings.Timeout), driver.TimeLimitError(r.settings.Timeout))
	defer cancel()
	s, err := r.conversationFor(ctx, d)
	if err != nil {
		return schedule.Turn{}, keepingTheWake(err)
	}
	got, err := r.runIn(ctx, s, d.Wake)
	turn := schedule.Turn{ConversationID: s.ID, Usage: got.usage}
	switch {
	case err != nil:
		return turn, keepingTheWake(err)
	case got.failure != "":
		return turn, fmt.Errorf("opencode: the turn failed: %s", driver.Excerpt(got.failure, r.masker))
	}
	turn.Answer = driver.TurnAnswer(got.answer, r.masker)
	return turn, nil
}

// keepingTheWake makes a missing session an ordinary failure, which removes nothing.
func keepingTheWake(err error) error {
	reply, ok := errors.AsType[*driver.Error](err)
	if ok && reply.Deleted {
		return reply.Err
	}
	return err
}

func (r *turnRunner) runIn(ctx context.Context, s *session, w schedule.Wake) (transcript, error) {
	busy, err := s.isBusy(ctx)
	if err != nil {
		return transcript{}, err
	}
	earlier, err := s.readTranscript(ctx, messageID(s.ID, w.ID))
	if err != nil {
		return transcript{}, err
	}
	running := busy && earlier.prompt != "" && !earlier.ended
	answered := earlier.ended && earlier.failure == ""
	if busy && !running && !answered {
		return transcript{}, driver.ErrOpenElsewhere
	}

	defer s.liftReadOnly(ctx)
	if answered {
		return earlier, nil
	}
	prompt := earlier.prompt
	if !running {
		prompt, err = r.start(ctx, s, w)
	}
	var got transcript
	if err == nil {
		got, err = s.awaitTurn(ctx, prompt)
	}
	if err != nil && ctx.Err() != nil {
		s.interrupt(ctx, prompt)
		return got, fmt.Errorf("opencode: %w", context.Cause(ctx))
	}
	return got, err
}

// start posts the wake, and returns the message's id. That differs for each
// attempt, since opencode would take a repeated one for the turn that failed.
func (r *turnRunner) start(ctx context.Context, s *session, w schedule.Wake) (string, error) {
	if r.settings.Model != "" {
		if err := r.switchModel(ctx, s); err != nil {
			return "", err
		}
	}
	if r.settings.Role == driver.RolePlan {
		if err := s.makeReadOnly(ctx); err != nil {
			return "", err
		}
	}
	id := messageID(s.ID, w.ID) + "_" + rand.Text()[:8]
	w.Text = driver.TurnPrompt(w)
	return id, s.promptAs(ctx, id, w)
}

// awaitTurn waits for the end of the turn that a message starts, and refuses whatever it asks of a person.
func (s *session) awaitTurn(ctx context.Context, prompt string) (transcript, error) {
	lastBusy := time.Now()
	for sleep(ctx, turnPoll) {
		busy, err := s.isBusy(ctx)
		if err != nil {
			return transcript{}, err
		}
		if busy {
			lastBusy = time.Now()
			s.refusePrompts(ctx)
			continue
		}
		got, err := s.readTranscript(ctx, prompt)
		if err != nil || got.ended {
			return got, err
		}
		if time.Since(lastBusy) > operationTimeout {
			return got, errors.New("opencode is idle and has not answered; see its log, and that the session's model and agent exist")
		}
	}
	return transcript{}, ctx.Err()
}

// interrupt ends the turn that a message starts, even if ctx has ended.
func (s *session) interrupt(ctx context.Context, prompt string) {
	if prompt == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	if !s.server.v1 {
		_ = s.call(ctx, http.MethodDelete, "/inbox/"+url.PathEscape(prompt), nil, nil) // it is there only if the turn has not begun
	}
	_ = s.call(ctx, http.MethodPost, s.server.byVersion("/abort", "/interrupt"), nil, nil) // if it runs on, the retry takes it up
}
