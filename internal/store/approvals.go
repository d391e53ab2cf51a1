package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/permission"
	"github.com/scheduler/scheduler/schedule"
)

// Approval is a stored question for the operator.
type Approval struct {
	Seq        int64
	ID         string
	Kind       string
	Status     string
	ScheduleID string // empty for a trial or an ask
	SessionID  string
	Agent      string
	Digest     string // by which a repeated request finds it; empty once its answer is used
	Question
	Reply     string
	Message   string
	CreatedAt time.Time
	ExpiresAt time.Time
	Overdue   bool // past ExpiresAt, by Postgres's clock
}

// Question is all that the operator is shown, and all that a yes puts in force.
// Its JSON is stored.
type Question struct {
	lifecycle.Edit
	Asks     []permission.Ask `json:"asks"`
	Previous *schedule.Spec   `json:"previous,omitempty"` // what an edit replaces
	Save     []apitype.Allow  `json:"save,omitempty"`

	LaterGrants []string `json:"laterGrants,omitempty"` // see [apitype.Approval]

	// An ask that is not about a condition has these.
	Action      string   `json:"action,omitempty"`
	Resources   []string `json:"resources,omitempty"`
	Description string   `json:"description,omitempty"`
	Workdir     string   `json:"workdir,omitempty"`
}

const approvalColumns = `seq, id, kind, status, schedule_id, session_id, agent, digest, question, reply, message,
  created_at, expires_at, expires_at <= now()`

func scanApproval(row pgx.CollectableRow) (a Approval, err error) {
	var question []byte
	err = row.Scan(&a.Seq, &a.ID, &a.Kind, &a.Status, &a.ScheduleID, &a.SessionID, &a.Agent, &a.Digest, &question,
		&a.Reply, &a.Message, &a.CreatedAt, &a.ExpiresAt, &a.Overdue)
	if err != nil {
		return a, err
	}
	return a, json.Unmarshal(question, &a.Question)
}

func (q queries) oneApproval(ctx context.Context, action, sql string, args ...any) (Approval, error) {
	rows, _ := q.db.Query(ctx, sql, args...)
	a, err := pgx.CollectOneRow(rows, scanApproval)
	return a, wrap(action, err)
}

const insertApprovalSQL = `
INSERT INTO scheduler.approvals (id, kind, schedule_id, session_id, agent, digest, question, expires_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, now() + $8::interval) RETURNING ` + approvalColumns

// InsertApproval stores an open approval that expires after timeout.
func (tx Tx) InsertApproval(ctx context.Context, a Approval, timeout time.Duration) (Approval, error) {
	return tx.oneApproval(ctx, "store the approval", insertApprovalSQL, a.ID, a.Kind, a.ScheduleID, a.SessionID, a.Agent, a.Digest, encode(a.Question), timeout)
}

// Approval reads one approval, open or settled.
func (q queries) Approval(ctx context.Context, id string) (Approval, error) {
	return q.oneApproval(ctx, "read the approval", `SELECT `+approvalColumns+` FROM scheduler.approvals WHERE id = $1`, id)
}

// ApprovalFilter selects open approvals. An empty field matches all.
type ApprovalFilter struct {
	SessionID, Agent string
	Overdue          bool
	After            int64 // a Seq
	Limit            int   // 0 for no limit
}

const openApprovalsSQL = `
SELECT ` + approvalColumns + ` FROM scheduler.approvals
WHERE status = 'open' AND $1 IN ('', session_id) AND $2 IN ('', agent) AND (expires_at <= now()) = $3 AND seq > $4
ORDER BY seq LIMIT nullif($5::int, 0)`

// OpenApprovals lists the approvals that wait, oldest first: either the overdue ones or the others.
func (q queries) OpenApprovals(ctx context.Context, f ApprovalFilter) ([]Approval, error) {
	rows, _ := q.db.Query(ctx, openApprovalsSQL, f.SessionID, f.Agent, f.Overdue, f.After, f.Limit)
	list, err := pgx.CollectRows(rows, scanApproval)
	return list, wrap("list approvals", err)
}

// OpenApprovalsPage is OpenApprovals for a reply, which is bounded in bytes too. It needs a limit.
func (q queries) OpenApprovalsPage(ctx context.Context, f ApprovalFilter) (Page[Approval], error) {
	query := pageQuery{
		sql: openApprovalsSQL, args: []any{f.SessionID, f.Agent, f.Overdue, f.After, f.Limit + 1},
		limit: f.Limit, order: "seq", size: "octet_length(question)",
	}
	page, err := readPage(ctx, q, query, scanApproval)
	return page, wrap("list approvals", err)
}

// CountOpenApprovals counts an agent's approvals that wait.
func (q queries) CountOpenApprovals(ctx context.Context, agent string) (n int, err error) {
	err = q.db.QueryRow(ctx, `SELECT count(*) FROM scheduler.approvals WHERE status = 'open' AND agent = $1`, agent).Scan(&n)
	return n, wrap("count approvals", err)
}

const settleSQL = `
UPDATE scheduler.approvals SET status = $2, reply = $3, message = $4, settled_at = now()
WHERE id = $1 AND status = 'open' AND ($2 <> 'approved' OR expires_at > now()) RETURNING ` + approvalColumns

// SettleApproval closes an approval. It gives [ErrNotFound] if that has been done
// already, or if it is too late for a yes.
func (tx Tx) SettleApproval(ctx context.Context, id, status, reply, message string) (Approval, error) {
	return tx.oneApproval(ctx, "settle the approval", settleSQL, id, status, reply, storable(message))
}

const openRequestsSQL = `
SELECT wanted.id, a.id, a.created_at, a.question FROM unnest($1::text[]) wanted (id), LATERAL (
  SELECT id, created_at, question FROM scheduler.approvals WHERE schedule_id = wanted.id AND schedule_id <> '' AND status = 'open' LIMIT 1) a`

// OpenRequests returns the open approval of each schedule that has one, by the schedule's id.
func (tx Tx) OpenRequests(ctx context.Context, scheduleIDs ...string) (map[string]lifecycle.Request, error) {
	open := map[string]lifecycle.Request{}
	var scheduleID string
	var request lifecycle.Request
	var stored []byte
	rows, _ := tx.db.Query(ctx, openRequestsSQL, scheduleIDs)
	_, err := pgx.ForEachRow(rows, []any{&scheduleID, &request.ApprovalID, &request.AskedAt, &stored}, func() error {
		var question Question
		_ = json.Unmarshal(stored, &question) // one that cannot be read must still be withdrawn
		request.Spec = question.Spec
		open[scheduleID] = request
		return nil
	})
	return open, wrap("find open approvals", err)
}

const withdrawSQL = `
UPDATE scheduler.approvals SET status = 'withdrawn', settled_at = now()
WHERE schedule_id = ANY ($1) AND schedule_id <> '' AND status = 'open'`

// WithdrawApproval closes the question about each locked schedule, if there is one.
func (tx Tx) WithdrawApproval(ctx context.Context, scheduleIDs ...string) error {
	_, err := tx.db.Exec(ctx, withdrawSQL, scheduleIDs)
	return wrap("withdraw the approval", err)
}

const byDigestSQL = `
SELECT ` + approvalColumns + ` FROM scheduler.approvals
WHERE digest = $1 AND digest <> '' AND (status IN ('open', 'approved') OR status = 'rejected' AND kind = 'ask') AND expires_at > now() ORDER BY seq LIMIT 1`

// ApprovalByDigest finds the same question, either open or with an answer that is not yet used.
// A rejected trial is not found, so repeating it asks again.
func (q queries) ApprovalByDigest(ctx context.Context, digest string) (Approval, error) {
	return q.oneApproval(ctx, "find the approval", byDigestSQL, digest)
}

// UseAnswer marks an answer as used, and reports whether it was still unused.
func (q queries) UseAnswer(ctx context.Context, id string) (bool, error) {
	tag, err := q.db.Exec(ctx, `UPDATE scheduler.approvals SET digest = '' WHERE id = $1 AND status <> 'open' AND digest <> ''`, id)
	return tag.RowsAffected() > 0, wrap("use the approval", err)
}
