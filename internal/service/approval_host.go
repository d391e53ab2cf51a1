package service

import (
	"context"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/document"
	"github.com/scheduler/scheduler/internal/loop"
	"github.com/scheduler/scheduler/internal/service/admission"
	"github.com/scheduler/scheduler/internal/store"
	"github.com/scheduler/scheduler/internal/target"
)

// answerGrace is how long a person's answer is still recorded after its question was taken down.
const answerGrace = 5 * time.Second

// showInSession puts an open approval to the person in its session, if the request
// came from a host that can. It returns how long the request is to wait for the
// answer, which for such a request is zero if nobody is there to give one.
func (s *Approvals) showInSession(ctx context.Context, consent apitype.Consent, host admission.SessionHost, id string) time.Duration {
	if !consent.Hosted {
		return consent.Wait
	}
	_, shown := s.shown.Load(id)
	guard, canAsk := host.Host.(target.Guard)
	if shown || canAsk && s.show(ctx, guard, id) {
		return consent.Wait
	}
	return 0
}

// show reports whether the host shows the approval to a person. The question
// outlives the request, and is taken down when the approval is settled in any way.
func (s *Approvals) show(ctx context.Context, host target.Guard, id string) bool {
	a, err := s.store.Approval(ctx, id)
	if err != nil || a.Status != apitype.Open {
		return false
	}
	showing, takeDown := context.WithCancel(context.WithoutCancel(ctx))
	tooSlow := time.AfterFunc(admission.HostTimeout, takeDown)
	answers, err := host.Confirm(showing, a.SessionID, hostQuestion(a))
	tooSlow.Stop()
	if answers == nil {
		takeDown()
		if err != nil {
			s.log.Warn("could not ask inside the session", zap.String("approval", id), zap.Error(err))
		}
		return false
	}

	s.shown.Store(id, true)
	s.showing.Go(func() {
		defer takeDown()
		s.awaitThroughOutages(showing, a)
	})
	s.showing.Go(func() {
		defer takeDown()
		defer s.shown.Delete(id)
		if answer, answered := <-answers; answered {
			s.takeAnswer(showing, id, answer)
		}
	})
	return true
}

// Wait returns once every question that a host shows has been taken down. Call it
// after [notify.Notifier.EndWaits], which starts that.
func (s *Approvals) Wait() { s.showing.Wait() }

func hostQuestion(a store.Approval) target.Question {
	q := target.Question{
		ID:        a.ID,
		Title:     subject(a),
		Summary:   a.Summary,
		Directory: a.Spec.Directory,
		Grants:    apitype.WithLaterGrants(approvalView(a).Grants, a.LaterGrants),
		Asks:      admission.DescribeAsks(a.Asks),
	}
	for _, allow := range approvalView(a).SavedRecipes() {
		q.Saves = append(q.Saves, allow.Action+" "+allow.Resource)
	}
	if a.Previous != nil {
		q.Changes = document.ChangeLines(*a.Previous, a.Spec)
	}
	if check := a.Spec.Check(); check != nil {
		q.Code = check.Describe()
	} else if a.Kind == apitype.AboutAsk {
		q.Act = strings.TrimSpace(listAsks(a) + ". " + a.Description)
	}
	return q
}

// awaitThroughOutages returns when the approval is settled, ctx ends or the server stops.
func (s *Approvals) awaitThroughOutages(ctx context.Context, a store.Approval) {
	for {
		_, err := s.await(ctx, operator, a.ID, time.Until(a.ExpiresAt))
		if !store.IsUnavailable(err) || s.notifier.WaitsEnded() || !loop.Sleep(ctx, loop.Poll) {
			return
		}
	}
}

// takeAnswer records the answer of the person in a session as the operator's.
func (s *Approvals) takeAnswer(ctx context.Context, id string, answer target.Answer) {
	ctx, cancel := loop.WithGrace(ctx, answerGrace)
	defer cancel()
	reply := apitype.Answer{Reply: apitype.Reject, Message: answer.Feedback[:min(len(answer.Feedback), maxFeedback)]}
	if answer.Approved {
		reply.Reply = apitype.Once
	}
	_, err := s.Reply(ctx, operator, id, reply)
	for store.IsUnavailable(err) && loop.Sleep(ctx, loop.Poll) {
		_, err = s.Reply(ctx, operator, id, reply)
	}
	if err != nil {
		s.log.Warn("could not take the answer given inside the session", zap.String("approval", id), zap.Error(err))
	}
}
