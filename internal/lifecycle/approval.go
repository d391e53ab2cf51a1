package lifecycle

import (
	"time"

	"github.com/scheduler/scheduler/internal/secrets"
	"github.com/scheduler/scheduler/schedule"
)

// AwaitApproval makes the schedule pending, with a definition that is shown but
// has no grants. On approval, [Record.Apply] gives it those.
func (r *Record) AwaitApproval(d Definition) {
	r.Status = schedule.Pending
	r.Definition = d
	r.Grants = nil
	r.ContextGrant = nil
	r.DueAt = d.Timing.First()
}

// start makes a pending schedule active. A repeating one starts afresh, so that
// the wait for approval makes no slot late and uses none of its time.
func (r *Record) start(now time.Time) {
	r.Status = schedule.Active
	if !r.Timing.Repeats() {
		return
	}
	timing, _, err := schedule.NewTiming(r.Spec, r.ID, r.Timing.TZ, now)
	if err != nil {
		return // its end has passed meanwhile, so it keeps its timing and its last slot runs late
	}
	r.Timing = timing
	r.DueAt = timing.First()
}

// lateApprovalNotices tells of an if whose end passed while it was pending, and which so watched nothing.
// An until tells of its own end.
func (r *Record) lateApprovalNotices(now time.Time) []Envelope {
	if r.Spec.If == nil || !r.Timing.Repeats() || !reached(r.Timing.End, now) {
		return nil
	}
	r.NoticeCount++
	return []Envelope{r.notice(r.NoticeCount, expiredNotice, now, "was approved only after its end. It checks once, and will not run again.")}
}

// ApprovalNotice gives the session the feedback that came with an approval. Without feedback it is told nothing.
func (r *Record) ApprovalNotice(approvalID string, askedAt time.Time, text string) Envelope {
	return r.newWake(KindNotice, approvalID, Prefix+text, schedule.Origin{DueAt: askedAt.UnixMilli(), Notice: approvedNotice})
}

// RequestFeedback is [Record.ApprovalNotice] for a trial or an ask, which has a session and a target but no schedule.
func RequestFeedback(asker *schedule.Spec, approvalID, text string) Envelope {
	return Envelope{
		Wake:      schedule.Wake{ID: "msg_" + approvalID, SessionID: asker.SessionID, Text: Prefix + secrets.Of(asker).Text(text)},
		Kind:      KindDirect,
		Agent:     asker.Agent,
		Target:    asker.Target,
		Directory: asker.Directory,
	}
}

// Rejection is an approval that was rejected or has expired.
type Rejection struct {
	ApprovalID string
	AskedAt    time.Time
	Text       string // what was asked, and what became of it
}

// RejectionNotice tells the session of a rejection. A pending schedule is removed
// with it, and any other runs on as it was.
func (r *Record) RejectionNotice(rejection Rejection) Envelope {
	removed := r.Status == schedule.Pending
	consequence := "The schedule runs on as it was."
	if removed {
		consequence = "It has been removed, and watches nothing."
	}
	origin := schedule.Origin{DueAt: rejection.AskedAt.UnixMilli(), Notice: rejectedNotice}
	notice := r.newWake(KindNotice, rejection.ApprovalID, Prefix+rejection.Text+"\n\n"+consequence, origin)
	if removed {
		notice.ScheduleKey = 0 // or it would be deleted with the schedule
	}
	return notice
}

// Request is an open approval of a schedule, or of an edit of it.
type Request struct {
	ApprovalID string
	AskedAt    time.Time
	Spec       schedule.Spec // the schedule as it would be
}

// RemovalNotice tells a session that the operator has deleted the schedule instead of answering its request.
// To the session that is a rejection.
func (r *Record) RemovalNotice(request Request) Envelope {
	what := "while an edit of it waited for approval"
	if r.Status == schedule.Pending {
		what = "before it was approved"
	}
	text := Prefix + "Schedule " + LabelOf(r.ID, &r.Spec) + " was deleted by the operator " + what + ". It watches nothing."
	notice := r.newWake(KindNotice, request.ApprovalID, text, schedule.Origin{DueAt: request.AskedAt.UnixMilli(), Notice: rejectedNotice})
	notice.ScheduleKey = 0 // or it would be deleted with the schedule
	return notice
}

// ReplacementNotice tells a session that the operator has edited the schedule instead of answering its request for an edit.
// To the session that is a rejection.
func (r *Record) ReplacementNotice(request Request) Envelope {
	text := Prefix + "Schedule " + LabelOf(r.ID, &r.Spec) + " was edited by the operator, which withdrew the edit that waited for approval. " +
		"Look at the schedule before you ask again."
	return r.newWake(KindNotice, request.ApprovalID, text, schedule.Origin{DueAt: request.AskedAt.UnixMilli(), Notice: rejectedNotice})
}
