package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/budget"
	"github.com/scheduler/scheduler/internal/delivery"
	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/notify"
	"github.com/scheduler/scheduler/internal/secrets"
	"github.com/scheduler/scheduler/internal/service/admission"
	"github.com/scheduler/scheduler/internal/settings"
	"github.com/scheduler/scheduler/internal/store"
	"github.com/scheduler/scheduler/schedule"
)

// maxOpenApprovals bounds the questions with which one agent can flood the operator.
const maxOpenApprovals = 500

// Approvals serves the requests that are about approvals and saved allows.
type Approvals struct {
	store    *store.Store
	settings *settings.Current
	notifier *notify.Notifier
	log      *zap.Logger
	running  *budget.Semaphore // see maxRequestChecks

	shown   sync.Map       // the ids of the approvals that a host is showing to a person
	showing sync.WaitGroup // the goroutines that wait for those people
}

// List lists the open approvals, oldest first.
func (s *Approvals) List(ctx context.Context, c apitype.Caller, session string, limit int, cursor string) (page apitype.Page[apitype.Approval], err error) {
	size, after, err := parsePaging(limit, cursor)
	if err != nil {
		return page, err
	}
	rows, err := s.store.OpenApprovalsPage(ctx, store.ApprovalFilter{SessionID: session, Agent: agentFilter(c), After: after, Limit: size})
	return pageView(rows, approvalView, func(a store.Approval) string { return fmt.Sprint(a.Seq) }), err
}

// Get reads one approval, waiting up to wait for it to be settled.
func (s *Approvals) Get(ctx context.Context, c apitype.Caller, id string, wait time.Duration) (apitype.Approval, error) {
	a, err := s.await(ctx, c, id, wait)
	return approvalView(a), err
}

// await returns an approval once it is settled or the wait is over.
func (s *Approvals) await(ctx context.Context, c apitype.Caller, id string, wait time.Duration) (store.Approval, error) {
	var a store.Approval
	err := s.notifier.AwaitApproval(ctx, id, wait, func() (settled bool, err error) {
		a, err = s.read(ctx, c, id)
		return a.Status != apitype.Open, err
	})
	if err != nil {
		return store.Approval{}, err
	}
	return a, nil
}

// read expires an approval that is overdue, so that no caller sees one as open.
func (s *Approvals) read(ctx context.Context, c apitype.Caller, id string) (store.Approval, error) {
	a, err := s.store.Approval(ctx, id)
	hidden := err == nil && !c.Sees(a.Agent)
	if hidden || errors.Is(err, store.ErrNotFound) {
		return store.Approval{}, apitype.Errorf(apitype.NotFound, "approval %q: no such approval; `scheduler approvals` lists the open ones", id).WithField("id")
	}
	if err != nil || a.Status != apitype.Open || !a.Overdue {
		return a, err
	}
	if err := s.settleIfOpen(ctx, a, settlement{status: apitype.Expired}); err != nil {
		return a, err
	}
	return s.store.Approval(ctx, id)
}

// openForSchedule opens the approval of a pending schedule, or of an edit of any other, and returns its id.
func openForSchedule(ctx context.Context, tx store.Tx, req admission.Request, r *lifecycle.Record, draft admission.Draft) (string, error) {
	a := store.Approval{
		Kind:       apitype.AboutSchedule,
		ScheduleID: r.ID,
		SessionID:  r.Spec.SessionID,
		Agent:      r.Spec.Agent,
		Question:   store.Question{Edit: draft.Edit, Asks: draft.Asks, LaterGrants: draft.LaterGrants},
	}
	a.Save = admission.RecipeToSave(&a.Question)
	if r.Status != schedule.Pending {
		a.Kind = apitype.AboutEdit
		a.Previous = &r.Spec
	}
	a, err := openApproval(ctx, tx, req, a)
	return a.ID, err
}

// openApproval stores an approval, and with it the alert that tells the operator.
func openApproval(ctx context.Context, tx store.Tx, req admission.Request, a store.Approval) (store.Approval, error) {
	if !req.Caller.Operator {
		open, err := tx.CountOpenApprovals(ctx, a.Agent)
		if err != nil {
			return a, err
		}
		if open >= maxOpenApprovals {
			return a, apitype.Errorf(apitype.Conflict, "agent %q has %d approvals waiting, the most allowed; have the operator answer them first", a.Agent, open)
		}
	}
	a.ID = newID("apr")
	a, err := tx.InsertApproval(ctx, a, req.Settings.Config.ApprovalTimeout)
	if err != nil {
		return a, err
	}
	text := fmt.Sprintf("%s needs approval (agent %q, session %q) for %.500q.\nTo see it in full and answer: scheduler approve %s",
		subject(a), a.Agent, a.SessionID, listMaskedAsks(a), a.ID)
	return a, tx.QueueWakes(ctx, delivery.ApprovalAlert(req.Settings.Config, a, text))
}

// hintAlert says that the alert of a new approval has been committed.
func (s *Approvals) hintAlert() {
	s.notifier.WakeQueued(delivery.OperatorSession, s.settings.Config().AlertTarget)
}

func listAsks(a store.Approval) string { return strings.Join(admission.DescribeAsks(a.Asks), ", ") }

// listMaskedAsks is listAsks for an alert. Whoever answers the approval is shown the asks as they are.
func listMaskedAsks(a store.Approval) string {
	hidden := secrets.Of(&a.Spec)
	a.Asks = slices.Clone(a.Asks)
	for i, ask := range a.Asks {
		a.Asks[i].Resource = hidden.Resource(ask.Action, ask.Resource)
		a.Asks[i].Reason = hidden.Error(ask.Reason)
	}
	return listAsks(a)
}

// subject starts a sentence about an approval.
func subject(a store.Approval) string {
	switch a.Kind {
	case apitype.AboutSchedule:
		return "Schedule " + lifecycle.LabelOf(a.ScheduleID, &a.Spec)
	case apitype.AboutEdit:
		return "An edit of schedule " + lifecycle.LabelOf(a.ScheduleID, &a.Spec)
	case apitype.AboutTry:
		return "A trial of a condition"
	}
	return "A request"
}

// rejectionText says that an approval was rejected, has expired or was withdrawn by the operator.
func rejectionText(a store.Approval) string {
	text := subject(a) + " was rejected by the operator."
	switch a.Status {
	case apitype.Withdrawn:
		text = subject(a) + " was not approved, since the operator withdrew the request."
	case apitype.Expired:
		timeout := schedule.Duration(a.ExpiresAt.Sub(a.CreatedAt))
		text = fmt.Sprintf("%s was not approved within %s, so the request has expired.", subject(a), timeout)
	}
	if a.Message != "" {
		text += " Feedback: " + a.Message
	}
	return text
}

// refusal is the error for a request whose approval came to nothing. It is nil for one that is open or approved.
func refusal(a store.Approval) error {
	switch a.Status {
	case apitype.Rejected, apitype.Expired:
		return apitype.Errorf(apitype.Forbidden, "%s", rejectionText(a))
	case apitype.Withdrawn:
		return apitype.Errorf(apitype.Conflict, "%s was changed or removed before approval %s was answered", subject(a), a.ID)
	}
	return nil
}
