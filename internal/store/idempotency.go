package store

import (
	"context"
	"encoding/json"

	"github.com/scheduler/scheduler/internal/lifecycle"
)

// Creation is what is kept of a request that created a schedule under an idempotency key.
type Creation struct {
	KeyHash    []byte `json:"-"`
	ScheduleID string `json:"-"`
	SpecHash   []byte `json:"specHash"`
	// Salt gives a heartbeat's secret URL together with the key, which is not stored.
	Salt string `json:"salt,omitempty"`
	FirstReply
}

// FirstReply is what only the reply to a schedule's creation tells, and so must be kept for a repeat.
type FirstReply struct {
	Warnings   []string `json:"warnings,omitempty"`
	FirstCheck string   `json:"firstCheck,omitempty"`
	Grants     []string `json:"grants,omitempty"` // a recipe's, which a pending schedule does not have yet
}

const insertOnceSQL = `
WITH keyed AS (
  INSERT INTO scheduler.idempotency_keys (hash, schedule_id, creation) VALUES ($15, $1, $16)
), ` + insertSteps

// InsertOnce is [Store.Insert] that also stores c, unless that is nil. It fails if the key
// has been used, after waiting for any transaction that is using it.
func (q queries) InsertOnce(ctx context.Context, r *lifecycle.Record, c *Creation) error {
	if c == nil {
		return q.Insert(ctx, r)
	}
	args := append(insertArgs(r), c.KeyHash, encode(c))
	return wrap("store the schedule", q.db.QueryRow(ctx, insertOnceSQL, args...).Scan(&r.Key))
}

const creationSQL = `SELECT schedule_id, creation FROM scheduler.idempotency_keys WHERE hash = $1`

// Creation reads what was created under a key.
func (q queries) Creation(ctx context.Context, keyHash []byte) (Creation, error) {
	c := Creation{KeyHash: keyHash}
	var stored []byte
	err := q.db.QueryRow(ctx, creationSQL, keyHash).Scan(&c.ScheduleID, &stored)
	if err == nil {
		err = json.Unmarshal(stored, &c)
	}
	return c, wrap("look up the idempotency key", err)
}
