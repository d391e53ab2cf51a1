package store

import (
	"testing"
	"time"

	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/schedule"
)

// fillHeld adds to fillSchedules a held wake for each schedule, and makes each read wake a digest.
const fillHeld = fillSchedules + `;
INSERT INTO scheduler.held (id, schedule_key, kind, session_id, agent, target, directory, body, reason, review_at, held_until)
SELECT 'held-' || i, i, 'run', 'session-' || i / 20, 'default', 'hook', '', '{"text": "Look."}', 'batch', now() + interval '1 day', now() + interval '1 day' FROM numbers;
INSERT INTO scheduler.digest_members (session_id, id, digest, schedule_key, kind)
SELECT session_id, 'member-' || i, seq, i, 'run' FROM numbers JOIN scheduler.wakes ON schedule_key = i WHERE read_at IS NOT NULL`

func TestStatementsOnHeldWakesCostTheSameWhateverTheStatistics(t *testing.T) {
	t.Parallel()
	onAgedTables(t, stored, fillHeld, func(a *aged) {
		ctx := a.t.Context()
		a.exec(`UPDATE scheduler.held SET review_at = now() WHERE seq IN (SELECT seq FROM scheduler.held WHERE session_id = 'session-250' ORDER BY seq LIMIT 6)`)
		a.within(100, "LanesToReview", func() error {
			_, _, err := a.LanesToReview(ctx)
			return err
		})
		lane := Lane{SessionID: "session-250", Target: "hook"}
		a.within(2000, "a review", func() error {
			return a.Atomically(ctx, func(tx Tx) error {
				review, err := tx.BeginReview(ctx, lane, 100)
				ok(a.t, err)
				wakes := review.Wakes
				if len(wakes) != 6 || len(review.Schedules) != 6 || review.Group.Reason != ForBatch {
					a.t.Fatalf("the review is %+v", review)
				}
				wakes[0].ReviewAt = review.Now.Add(time.Hour)
				digest := lifecycle.Envelope{Wake: schedule.Wake{ID: "digest-" + a.t.Name(), SessionID: lane.SessionID}, Kind: lifecycle.KindDirect, Target: "hook"}
				ok(a.t, tx.KeepHeld(ctx, wakes[:1]))
				ok(a.t, tx.SendAlone(ctx, wakes[1:2]))
				ok(a.t, tx.DropHeld(ctx, wakes[2:3]))
				ok(a.t, tx.ReadHeld(ctx, wakes[3:]))
				ok(a.t, tx.SendDigest(ctx, digest, wakes[3:]))
				return tx.SaveBudgetUse(ctx, lane, BudgetUse{SentAt: []time.Time{review.Now}}, time.Hour)
			})
		})
		a.within(100, "Blockers", func() error { return errorOf(a.Blockers(ctx, 5000, 6000)) })
		holdsAfterReadCost(a)
		a.exec(`INSERT INTO scheduler.silences SELECT $1 || i, i, '{}', '', '', now(), now() + interval '1h' FROM generate_series(1, 500) i`, a.t.Name())
		a.within(150, "QueueWakes, among the silences of other schedules", func() error {
			wake := schedule.Wake{ID: "new-" + a.t.Name(), SessionID: "session-300"}
			return a.QueueWakes(ctx, lifecycle.Envelope{Wake: wake, ScheduleKey: 6000, Kind: lifecycle.KindNotice, Target: "hook"})
		})
		a.within(50, "the look for queued wakes that wait for a silence", func() error {
			return a.Atomically(ctx, func(tx Tx) error {
				_, err := tx.WaitingInPlace(ctx)
				return err
			})
		})
		a.within(150, "FindWake", func() error {
			found, err := a.FindWake(ctx, "held-7000", "session-350", AnyAgent)
			if len(found) != 1 {
				a.t.Errorf("found %d wakes", len(found))
			}
			return err
		})
	})
}

func holdsAfterReadCost(a *aged) {
	a.within(100, "AfterRead", func() error {
		_, _, err := a.AfterRead(a.t.Context(), QueuedWake{Envelope: lifecycle.Envelope{ScheduleKey: 5000}, Seq: 5002})
		return err
	})
}

func TestAPlanThatWasKeptFromFewHeldWakesServesMany(t *testing.T) {
	t.Parallel()
	prepare := func(a *aged) {
		_, _, err := a.AfterRead(a.t.Context())
		ok(a.t, err)
	}
	onKeptPlans(t, stored, fillHeld, prepare, holdsAfterReadCost)
}
