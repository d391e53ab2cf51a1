package service

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/service/admission"
	"github.com/scheduler/scheduler/internal/store"
	"github.com/scheduler/scheduler/schedule"
)

// Create stores a new schedule, given as JSON. If it needs approval it is pending, and has an ApprovalID.
func (s *Schedules) Create(ctx context.Context, c apitype.Caller, body []byte, consent apitype.Consent) (schedule.Schedule, error) {
	spec, err := schedule.Parse(body)
	if err != nil {
		return schedule.Schedule{}, err
	}
	req := s.approvals.newRequest(c, consent)
	host := req.FindHost(ctx, &spec)
	made, err := s.create(ctx, req, host, spec, body, nil)
	if err != nil {
		return schedule.Schedule{}, err
	}
	return s.finishCreate(ctx, req, host, made)
}

// newSchedule is a schedule with what only the reply to its creation tells.
type newSchedule struct {
	store.Listed
	reply  store.FirstReply
	secret string // of a heartbeat's URL
}

// create admits and stores a schedule. Once is nil if the request has no idempotency key.
func (s *Schedules) create(ctx context.Context, req admission.Request, host admission.SessionHost, spec schedule.Spec, body []byte, once *keyedRequest) (newSchedule, error) {
	now, err := s.store.Now(ctx)
	if err != nil {
		return newSchedule{}, err
	}
	id := newID("sch")
	draft, err := req.NewSchedule(ctx, host, id, spec, now)
	if err != nil {
		return newSchedule{}, err
	}
	if err := checkFirst(ctx, s.running, req, &draft, time.Now()); err != nil {
		return newSchedule{}, err
	}
	written := lifecycle.WrittenIn(body)
	draft.ChosenEnd = written.ChoseDefaultEnd(spec)

	made := newSchedule{Listed: store.Listed{Record: lifecycle.New(id, draft.Edit, now)}}
	made.reply = store.FirstReply{
		Warnings:   slices.Concat(draft.ContextWarnings, admission.DirectoryWarnings(&draft.Definition), host.Warnings(), heartbeatWarnings(spec, written)),
		FirstCheck: draft.FirstMessage,
		Grants:     draft.RecipeUse().Grants,
	}
	var creation *store.Creation
	if once != nil {
		creation = &once.Creation
		creation.FirstReply = made.reply
	}
	switch {
	case !spec.IsHeartbeat():
	case once != nil:
		made.secret = once.heartbeatSecret(once.Salt)
	default:
		made.secret = newSecret()
	}
	if err := s.storeNew(ctx, req, &made, draft, creation); err != nil {
		return newSchedule{}, err
	}
	s.notifier.Claims.RingWithin(made.DueAt.Sub(now))
	return made, nil
}

// finishCreate waits for the approval of a stored schedule if the request says to, and returns the reply.
func (s *Schedules) finishCreate(ctx context.Context, req admission.Request, host admission.SessionHost, made newSchedule) (schedule.Schedule, error) {
	view, err := s.awaitApproval(ctx, req, host, scheduleView(made.Listed))
	view.Warnings = slices.Concat(view.Warnings, made.reply.Warnings)
	view.FirstCheck = made.reply.FirstCheck
	if made.secret != "" {
		view.Trigger = &schedule.Trigger{Path: apitype.TriggersPath + made.secret}
	}
	if view.Status == schedule.Pending {
		view.Granted = made.reply.Grants // those that it waits for, as with a script
	}
	return view, err
}

// storeNew inserts a schedule, with its URL if it is a heartbeat. If it needs approval, it opens that and sets the ApprovalID.
func (s *Schedules) storeNew(ctx context.Context, req admission.Request, made *newSchedule, draft admission.Draft, creation *store.Creation) error {
	r := &made.Record
	needsApproval := len(draft.Asks) > 0
	if needsApproval {
		r.AwaitApproval(draft.Definition)
	} else if req.Caller.Operator && made.secret == "" {
		// With no quota to count and no approval to open, one statement will do.
		return explainNameTaken(s.store.InsertOnce(ctx, r, creation), r.Spec)
	}
	return s.store.Atomically(ctx, func(tx store.Tx) (err error) {
		if err := tx.InsertOnce(ctx, r, creation); err != nil {
			return explainNameTaken(err, r.Spec)
		}
		if err := checkQuota(ctx, tx, req, r); err != nil {
			return err
		}
		if made.secret != "" {
			if err := tx.SetTrigger(ctx, r.Key, hashSecret(made.secret)); err != nil {
				return err
			}
		}
		if needsApproval {
			made.ApprovalID, err = openForSchedule(ctx, tx, req, r, draft)
		}
		return err
	})
}

// checkQuota fails the transaction if r, which it has stored, is one live schedule too many for an agent.
func checkQuota(ctx context.Context, tx store.Tx, req admission.Request, r *lifecycle.Record) error {
	left, err := quotaLeft(ctx, tx, req, &r.Spec)
	if err == nil && left < 0 {
		return quotaError(req, r.Spec.SessionID)
	}
	return err
}

// quotaLeft returns how many more live schedules the agent of spec may have in its session. It is negative past the quota.
func quotaLeft(ctx context.Context, tx store.Tx, req admission.Request, spec *schedule.Spec) (int, error) {
	limit := req.Settings.Config.SchedulesPerSession
	if req.Caller.Operator {
		return limit, nil // nothing counts
	}
	live, err := tx.CountLive(ctx, spec.SessionID, spec.Agent)
	return limit - live, err
}

func quotaError(req admission.Request, session string) error {
	return apitype.Errorf(apitype.Conflict, "session %q has %d live schedules, the most that an agent may have (limits.schedulesPerSession); delete some first",
		session, req.Settings.Config.SchedulesPerSession)
}

// explainNameTaken passes on any other error as it is.
func explainNameTaken(err error, spec schedule.Spec) error {
	if errors.Is(err, store.ErrNameTaken) {
		return apitype.Errorf(apitype.Conflict, "name %q: session %q already has a schedule of that name; edit or remove it, or choose another name",
			spec.Name, spec.SessionID).WithField("name")
	}
	return err
}

// awaitApproval waits for the approval that a stored schedule or its edit needs, if the
// request says to. It returns the schedule as it then stands.
func (s *Schedules) awaitApproval(ctx context.Context, req admission.Request, host admission.SessionHost, stored schedule.Schedule) (schedule.Schedule, error) {
	if stored.ApprovalID == "" {
		return stored, nil
	}
	s.approvals.hintAlert()
	wait := s.approvals.showInSession(ctx, req.Consent, host, stored.ApprovalID)
	if wait == 0 {
		return stored, nil
	}
	a, err := s.approvals.await(ctx, req.Caller, stored.ApprovalID, wait)
	switch {
	case store.IsUnavailable(err):
		return stored, nil // it is stored, and an error would invite a second copy
	case err != nil:
		return stored, err
	case a.Status == apitype.Approved:
		return s.Get(ctx, req.Caller, stored.ID)
	}
	return stored, refusal(a)
}
