package store

import (
	"context"
	"time"
)

const addPassSQL = `
WITH stale AS (DELETE FROM scheduler.passes WHERE expires_at <= now())
INSERT INTO scheduler.passes VALUES ($1, now() + $2::interval)`

// AddPass keeps a hash for a time.
func (q queries) AddPass(ctx context.Context, hash []byte, life time.Duration) error {
	_, err := q.db.Exec(ctx, addPassSQL, hash, life)
	return wrap("store a sign-in", err)
}

// HasPass reports whether a hash is kept.
func (q queries) HasPass(ctx context.Context, hash []byte) (has bool, err error) {
	err = q.db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM scheduler.passes WHERE hash = $1 AND expires_at > now())`, hash).Scan(&has)
	return has, wrap("look up a sign-in", err)
}

// TakePass deletes a hash, and reports whether it was still kept. Of several callers, one gets true.
func (q queries) TakePass(ctx context.Context, hash []byte) (bool, error) {
	tag, err := q.db.Exec(ctx, `DELETE FROM scheduler.passes WHERE hash = $1 AND expires_at > now()`, hash)
	return tag.RowsAffected() > 0, wrap("end a sign-in", err)
}
