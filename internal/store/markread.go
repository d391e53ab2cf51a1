package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Freed is what follows from wakes having been read.
type Freed struct {
	Slots, Held bool     // last slots or held wakes may have come due; see [Store.AfterRead]
	Outages     []Outage // these are over
}

// readMark is one wake of a call of [Store.MarkRead].
type readMark struct {
	wake  QueuedWake
	freed Freed
}

// This needs no fence: the receiver has the wakes, whoever holds their lanes now. It leaves any that has been read or moved.
const markReadSQL = `
UPDATE scheduler.wakes SET ` + setDelivered + `, read_at = now(), attempt_at = NULL
WHERE seq = ANY ($1) AND (read_at IS NULL AND (seq, session_id, target) IN (SELECT * FROM unnest($1::bigint[], $2::text[], $3::text[]))) IS TRUE`

func markReadArgs(wakes ...QueuedWake) []any {
	return []any{
		queuedSeqs(wakes),
		column(wakes, func(w *QueuedWake) string { return w.SessionID }),
		column(wakes, func(w *QueuedWake) string { return w.Target }),
	}
}

// MarkRead records that one or more wakes of a lane have reached their reader, and then does [Store.AfterRead] for them.
func (s *Store) MarkRead(ctx context.Context, wakes ...QueuedWake) (Freed, error) {
	marks := column(wakes, func(w *QueuedWake) *readMark { return &readMark{wake: *w} })
	err := s.readMarks.do(ctx, marks...)
	var freed Freed
	for _, r := range marks {
		freed.Slots = freed.Slots || r.freed.Slots
		freed.Held = freed.Held || r.freed.Held
		freed.Outages = r.freed.Outages
	}
	return freed, wrap("record a delivery", err)
}

func (s *Store) sendReadMarks(ctx context.Context, marks []*readMark) error {
	wakes := column(marks, func(r **readMark) QueuedWake { return (*r).wake })
	var over []Outage
	err := s.sendPrepared(ctx, promptBatch(func(batch *pgx.Batch) {
		batch.Queue(markReadSQL, markReadArgs(wakes...)...)
		batch.Queue(outagesSQL, outagesArgs(wakes...)...).Query(collectInto(&over, scanOutage))
	}))
	if err != nil {
		return err
	}
	// This comes after the commit, or a wake that is held for an unread one meanwhile would be passed over.
	slots, held, err := s.AfterRead(ctx, wakes...)
	for _, r := range marks {
		r.freed = Freed{Slots: slots, Held: held}
		for _, o := range over {
			if o.covers(r.wake) {
				r.freed.Outages = append(r.freed.Outages, o)
			}
		}
	}
	return err
}

// MarkAnswered marks a wake as read, and reports false if it has been read, moved or deleted already.
func (tx Tx) MarkAnswered(ctx context.Context, w QueuedWake) (bool, error) {
	tag, err := tx.db.Exec(ctx, markReadSQL, markReadArgs(w)...)
	return tag.RowsAffected() > 0, wrap("record an answer", err)
}
