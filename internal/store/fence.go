package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Fence is one server's right to work on one revision of a schedule. A write that
// carries it changes nothing once the schedule has been edited or claimed again.
type Fence struct {
	Key      int64
	Lease    int64 // the token of the claim; see [Holder]
	Revision int
}

// WriteStatus is what came of a fenced write to one schedule. No such write waits for a row.
type WriteStatus int

const (
	// Locked means that someone else holds one of the schedule's rows. Nothing was written, and it may be tried again.
	Locked WriteStatus = iota
	// Written means that all of it was.
	Written
	// Overtaken means that the fence no longer stands.
	Overtaken
)

const (
	// fenceRows takes its arguments from fenceColumns. A place counts from 1.
	fenceRows   = `unnest($1::bigint[], $2::bigint[], $3::int[]) WITH ORDINALITY f (key, lease, revision, place)`
	leaseStands = `key = f.key AND lease = f.lease`
	fenceStands = leaseStands + ` AND revision = f.revision`
)

func fenceColumns(fences []Fence) []any {
	return []any{
		column(fences, func(h *Fence) int64 { return h.Key }),
		column(fences, func(h *Fence) int64 { return h.Lease }),
		column(fences, func(h *Fence) int32 { return int32(h.Revision) }),
	}
}

// statuses completes the answer of a write, which gave the places of the fences that it wrote.
// Each of the others is locked if it still passes the test stands.
func (s *Store) statuses(ctx context.Context, fences []Fence, written []int, stands string) []WriteStatus {
	statuses := make([]WriteStatus, len(fences))
	for _, place := range written {
		statuses[place-1] = Written
	}
	var unwritten []int
	for i, status := range statuses {
		if status != Written {
			unwritten = append(unwritten, i)
		}
	}
	if len(unwritten) == 0 {
		return statuses
	}
	sql := `SELECT place FROM ` + fenceRows + ` WHERE (SELECT true FROM scheduler.queue WHERE ` + stands + `) IS NULL`
	// If this fails they count as locked, and the next try will tell.
	overtaken, _ := s.places(ctx, sql, fenceColumns(column(unwritten, func(i *int) Fence { return fences[*i] })))
	for _, place := range overtaken {
		statuses[unwritten[place-1]] = Overtaken
	}
	return statuses
}

func (s *Store) places(ctx context.Context, sql string, args []any) ([]int, error) {
	rows, _ := s.db.Query(ctx, sql, args...)
	return pgx.CollectRows(rows, pgx.RowTo[int])
}

const renewSQL = `
UPDATE scheduler.queue q SET lease_until = now() + $4::interval
FROM ` + fenceRows + `, LATERAL (SELECT ctid FROM scheduler.queue WHERE ` + fenceStands + ` FOR NO KEY UPDATE SKIP LOCKED) held
WHERE q.ctid = held.ctid RETURNING f.place`

// Renew extends leases, and gives a status for each.
func (s *Store) Renew(ctx context.Context, fences []Fence, lease time.Duration) ([]WriteStatus, error) {
	written, err := s.places(ctx, renewSQL, append(fenceColumns(fences), lease))
	if err != nil {
		return nil, wrap("renew leases", err)
	}
	return s.statuses(ctx, fences, written, fenceStands), nil
}

// A slot that was begun in time becomes owed, so that maxLate is not held
// against it for the restart.
const releaseSQL = `
UPDATE scheduler.queue q SET lease = NULL, lease_until = NULL, slow = q.slow OR ($4::bool[])[f.place],
  owed_at = coalesce(q.owed_at, CASE WHEN q.revision = f.revision AND q.active AND q.due_at <= now() THEN q.due_at END)
FROM ` + fenceRows + `, LATERAL (SELECT ctid FROM scheduler.queue WHERE ` + leaseStands + ` FOR NO KEY UPDATE SKIP LOCKED) held
WHERE q.ctid = held.ctid RETURNING f.place`

// Release hands claims back unfinished, for any server to take at once, and gives a status for each.
// It reads only their Fence and Slow. An edit is no reason to keep a lease, so it overtakes none.
func (s *Store) Release(ctx context.Context, claims []FencedResult) ([]WriteStatus, error) {
	fences := fencesOf(claims)
	slow := column(claims, func(r *FencedResult) bool { return r.Slow })
	written, err := s.places(ctx, releaseSQL, append(fenceColumns(fences), slow))
	if err != nil {
		return nil, wrap("hand back claims", err)
	}
	return s.statuses(ctx, fences, written, leaseStands), nil
}
