package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/lifecycle/updown"
	"github.com/scheduler/scheduler/schedule"
)

// fillSchedules gives each number an active schedule, with two labels, a line of history and a wake. One wake in two is unread.
const fillSchedules = `
SELECT setval(pg_get_serial_sequence('scheduler.schedules', 'key'), 1000000);
INSERT INTO scheduler.schedules (key, id, session_id, name, agent, status, source, definition, created_at) OVERRIDING SYSTEM VALUE
SELECT i, 'sch_' || i, 'session-' || i / 20, 'name-' || i, 'default', 'active', 'file-' || i / 20, '{}', now() FROM numbers;
INSERT INTO scheduler.queue (key, active, due_at, health_status)
SELECT i, true, now() + interval '1 day', CASE WHEN i % 500 = 0 THEN 'down' ELSE 'up' END FROM numbers;
INSERT INTO scheduler.periods (schedule_key, down, started_at, ended_at, cause) SELECT i, true, now(), now(), '' FROM numbers;
INSERT INTO scheduler.idempotency_keys SELECT i::text::bytea, 'sch_' || i, '{}' FROM numbers;
INSERT INTO scheduler.labels SELECT i, unnest(ARRAY['env=prod', 'team=' || i / 20]) FROM numbers;
INSERT INTO scheduler.history (schedule_key, started_at, count, entry) SELECT i, now(), 1, '{}' FROM numbers;
INSERT INTO scheduler.wakes (id, schedule_key, kind, session_id, agent, target, directory, body, delivered_at, read_at)
SELECT 'wake-' || i, i, 'run', 'session-' || i / 20, 'default', 'inbox', '', '{}', now(), CASE WHEN i % 2 = 0 THEN now() END FROM numbers`

// stored is far more than any of the limits below, so that no statement can pass over a table within one.
const stored = 10000

func TestStatementsOnSchedulesCostTheSameWhateverTheStatistics(t *testing.T) {
	t.Parallel()
	onAgedTables(t, stored, fillSchedules, func(a *aged) {
		holdReads(a)
		holdSearches(a)
		holdLabels(a)
		holdPauses(a)
		holdFiring(a)
		holdPruning(a)
		holdChanges(a)
	})
}

func errorOf[T any](_ T, err error) error { return err }

func holdReads(a *aged) {
	ctx := a.t.Context()
	a.within(60, "Get", func() error { return errorOf(a.Get(ctx, "sch_5000")) })
	a.within(60, "History", func() error { return errorOf(a.History(ctx, 5000, HistoryPosition{}, 10)) })
	a.within(60, "Incidents", func() error { return errorOf(a.Incidents(ctx, 5000, HistoryPosition{}, 10)) })
	a.within(60, "CountIncidents", func() error { return errorOf(a.CountIncidents(ctx, 5000)) })
	a.within(60, "Periods", func() error { return errorOf(a.Periods(ctx, 5000, time.Hour)) })
	a.within(60, "Creation", func() error { return errorOf(a.Creation(ctx, []byte("5000"))) })
	a.within(60, "Named", func() error { return errorOf(a.Named(ctx, []Name{{"session-250", "name-5000"}})) })
	a.within(60, "NamedVersions", func() error { return errorOf(a.NamedVersions(ctx, []Name{{"session-250", "name-5000"}})) })
	for _, f := range []Filter{
		{}, {After: 9000}, {Name: "name-5000"}, {Name: "name-5000", SessionID: "session-250"}, {SessionID: "session-250"},
		{SessionID: "session-250", Agent: "default", Status: schedule.Active}, {Source: "file-250", Agent: "default"},
		{Status: schedule.Active}, {Status: schedule.Pending, Agent: "default"}, {Status: schedule.Active, Agent: "other"},
		{Health: schedule.Down}, {Health: schedule.Up}, {Health: schedule.Unknown},
	} {
		f.Limit = 10
		a.within(600, fmt.Sprintf("List %+v", f), func() error { return errorOf(a.List(ctx, f)) })
		a.within(600, fmt.Sprintf("ListPage %+v", f), func() error { return errorOf(a.ListPage(ctx, f)) })
		a.within(600, fmt.Sprintf("DefinitionPage %+v", f), func() error { return errorOf(a.DefinitionPage(ctx, f)) })
	}
	for _, s := range []Search{
		{}, {After: SearchPosition{Rank: 1, Key: 100}}, {SessionID: "session-250"}, {Statuses: []schedule.Status{schedule.Paused}},
		{Statuses: []schedule.Status{schedule.Pending, schedule.Active}},
	} {
		s.Limit = 10
		a.within(600, fmt.Sprintf("Search %+v", s), func() error { return errorOf(a.Search(ctx, s)) })
	}
	a.within(400, "Damaged", func() error { return errorOf(a.Damaged(ctx, 10)) })
	a.within(400, "Inboxes", func() error { return errorOf(a.Inboxes(ctx, 0, 10)) })

	// These count, so they may look once at each unread wake or each schedule.
	a.within(stored, "Search for the failing", func() error { return errorOf(a.Search(ctx, Search{Failing: true, Limit: 10})) })
	for _, labels := range [][]string{nil, {"team=450"}} {
		a.within(stored, "List of the failing", func() error { return errorOf(a.List(ctx, Filter{Failing: true, Labels: labels, Limit: 10})) })
	}
	a.within(stored, "List of an agent's that are down", func() error {
		return errorOf(a.List(ctx, Filter{Health: schedule.Down, Agent: "default", Limit: 10}))
	})
	a.within(stored*3/2, "Attention", func() error { return errorOf(a.Attention(ctx)) })
	a.within(stored*2, "TargetBacklogs", func() error { return errorOf(a.TargetBacklogs(ctx, []string{"both"})) })
	a.within(stored*3/4, "Backlog", func() error { return errorOf(a.Backlog(ctx)) })
	a.within(stored*3/2, "Totals", func() error { return errorOf(a.Totals(ctx)) })
}

func holdSearches(a *aged) {
	ctx := a.t.Context()
	hold := func(limit int, searches ...Search) {
		for _, s := range searches {
			s.Limit = 10
			a.within(limit, fmt.Sprintf("Search %+v", s), func() error { return errorOf(a.Search(ctx, s)) })
			a.within(limit, fmt.Sprintf("CountMatches %+v", s), func() error { return errorOf(a.CountMatches(ctx, s)) })
		}
	}
	active := []schedule.Status{schedule.Active}
	all := []string{"env=prod"}
	few := []string{"env=prod", "team=450"}
	hold(1500,
		Search{Health: schedule.Down, Statuses: active}, Search{Health: schedule.Unknown, Statuses: active},
		Search{Labels: few}, Search{Labels: few, Health: schedule.Up, Statuses: active}, Search{Labels: all, Health: schedule.Down},
		Search{Labels: all, SessionID: "session-450"}, Search{Words: []string{"name"}, SessionID: "session-450"})
	// These may look at each schedule.
	hold(stored*2, Search{Words: []string{"nowhere"}}, Search{SessionID: "ION-45"}, Search{Statuses: active})
	hold(stored*12, Search{Labels: all}, Search{Health: schedule.Up, Statuses: active})

	a.within(60, "CountHistory", func() error { return errorOf(a.CountHistory(ctx, "sch_5000")) })
	a.within(stored*2, "CountWakes", func() error { return errorOf(a.CountWakes(ctx, WakeFilter{})) })
	a.within(100, "PeriodsOfEach", func() error { return errorOf(a.PeriodsOfEach(ctx, []int64{1, 5000, 9000}, time.Hour)) })
	a.within(100, "LabelKeys", func() error { return errorOf(a.LabelKeys(ctx, 10)) })
	a.within(stored*12, "Groups", func() error { return errorOf(a.Groups(ctx, "team", 10)) })
}

// holdLabels pairs a label that all have with tests that few pass, and the other way round.
func holdLabels(a *aged) {
	ctx := a.t.Context()
	all := []string{"env=prod"}
	few := []string{"env=prod", "team=450"}
	for _, f := range []Filter{
		{Labels: all}, {Labels: all, After: 9000}, {Labels: few}, {Labels: []string{"env=prod", "team=none"}},
		{Labels: all, SessionID: "session-450"}, {Labels: all, Agent: "other"}, {Labels: all, Name: "name-9000"},
		{Labels: all, Status: schedule.Paused}, {Labels: all, Health: schedule.Down},
		{Labels: few, Agent: "default"}, {Labels: few, Status: schedule.Active, Health: schedule.Up},
	} {
		f.Limit = 10
		a.within(2000, fmt.Sprintf("ListPage %+v", f), func() error { return errorOf(a.ListPage(ctx, f)) })
	}
	status := func(f Filter) func() error {
		return func() error {
			_, _, err := a.Status(ctx, f)
			return err
		}
	}
	a.within(2000, "Status of a few", status(Filter{Labels: few, Limit: 10}))
	a.within(stored*16, "Status of a label that all have", status(Filter{Labels: all, Limit: 10}))
	a.within(stored*5, "Status of all, which looks at each", status(Filter{Limit: 10}))
}

func holdPauses(a *aged) {
	ctx := a.t.Context()
	a.exec(`UPDATE scheduler.schedules SET status = 'paused', paused_until = now() - interval '1 minute' WHERE key BETWEEN 9501 AND 9520`)
	a.within(40, "AnyPauseOver", func() error { return errorOf(a.AnyPauseOver(ctx)) })
	a.within(400, "LockPausesOver", func() error {
		return a.Atomically(ctx, func(tx Tx) error { return errorOf(tx.LockPausesOver(ctx, 10)) })
	})
	a.exec(`UPDATE scheduler.schedules SET status = 'active', paused_until = NULL WHERE key BETWEEN 9501 AND 9520`)
}

// awaitDeadRows waits for the older transactions of other tests, until whose end a replaced row does not count as dead.
func awaitDeadRows(a *aged) {
	a.exec(`DO $$ DECLARE next xid8 := pg_snapshot_xmax(pg_current_snapshot()); BEGIN
  WHILE pg_snapshot_xmin(pg_current_snapshot()) < next LOOP PERFORM pg_sleep(0.02); END LOOP; END $$`)
}

// holdFiring takes batches from a backlog, behind the dead rows of one that has been served.
func holdFiring(a *aged) {
	const batch = 50
	ctx := a.t.Context()
	a.exec(`UPDATE scheduler.queue SET due_at = now() - interval '2 hours'`)
	a.exec(`UPDATE scheduler.queue SET due_at = now() - interval '1 hour', slow = key % 4 = 0, run_count = 1 WHERE active`)
	awaitDeadRows(a)
	var claims []*Claim
	claim := func() (err error) {
		claims, _, err = a.ClaimDue(ctx, Room{Total: batch, Slow: batch / 2, Newest: 5, Except: []int64{1}}, time.Minute, time.Second)
		return err
	}
	a.within(stored/2, "the first ClaimDue, which marks the dead rows", claim)
	a.within(50*batch, "ClaimDue", claim)
	if len(claims) != batch {
		a.t.Fatalf("%d claims, want %d", len(claims), batch)
	}

	var results []FencedResult
	for _, c := range claims {
		r := fired(c, "1", fmt.Sprint(c.Key, "-", c.Lease))
		r.Entry = &schedule.Entry{Outcome: schedule.Fired, StartedAt: schedule.Time{Time: c.Now}}
		r.Baseline = new("seen")
		r.Periods = []lifecycle.Period{{Start: updown.At(c.Now), End: updown.At(c.Now)}}
		r.Done = c.Key%2 == 0
		results = append(results, r)
	}
	finish := func() error {
		_, _, err := a.Finish(ctx, results[:batch/2])
		return err
	}
	a.within(25*batch, "Load", func() error { return a.Load(ctx, claims) })
	a.within(40*batch, "Renew", func() error { return errorOf(a.Renew(ctx, fencesOf(results), time.Minute)) })
	a.within(70*batch, "Finish", finish)
	a.within(30*batch, "Finish, overtaken", finish)
	a.within(40*batch, "Release", func() error { return errorOf(a.Release(ctx, results)) })
	a.within(20, "Baseline", func() error {
		_, _, err := a.Baseline(ctx, claims[0].Key, 100)
		return err
	})
}

// holdPruning prunes ten of everything, after a call that has looked at all.
func holdPruning(a *aged) {
	ctx := a.t.Context()
	keep := Retention{MaxAge: time.Hour, MaxEntries: 1, MaxDone: 5}
	cursor, err := a.Prune(ctx, keep, PruneCursor{})
	ok(a.t, err)
	a.exec(`
INSERT INTO scheduler.history (schedule_key, started_at, count, entry)
SELECT i, now() - (i % 2) * interval '1 day', 1, '{}' FROM generate_series(7001, 7010) i;
UPDATE scheduler.schedules SET status = 'done', done_at = now() - (key % 4) * interval '1 day', source = NULL
WHERE key IN (SELECT key FROM scheduler.schedules WHERE key > 8000 AND key % 2 = 0 AND status = 'active' ORDER BY key LIMIT 10)`)
	a.within(2000, "Prune", func() error { return errorOf(a.Prune(ctx, keep, cursor)) })
}

func holdChanges(a *aged) {
	ctx := a.t.Context()
	id := fmt.Sprint("new-", a.t.Name())
	a.within(100, "Insert", func() error {
		insertDue(a.t, a.Store, id)
		return nil
	})
	a.exec(`INSERT INTO scheduler.triggers SELECT key, int8send(key) FROM scheduler.schedules WHERE key <= 10000 ON CONFLICT DO NOTHING`)
	hash := binary.BigEndian.AppendUint64(nil, 5001)
	a.within(100, "HeartbeatOf, Call and Calls", func() error {
		_, _, err := a.HeartbeatOf(ctx, hash)
		return errors.Join(err, errorOf(a.Call(ctx, hash, true, 0)), errorOf(a.Calls(ctx, 5001)))
	})
	a.within(4000, "the updates of an apply", func() error {
		var ids []string
		for i := range 20 {
			ids = append(ids, fmt.Sprint("sch_", 100+i*400))
		}
		undo := errors.New("undo")
		err := a.Atomically(ctx, func(tx Tx) error {
			records, err := tx.LockAll(ctx, ids)
			ok(a.t, err)
			ok(a.t, tx.WithdrawApproval(ctx, ids...))
			ok(a.t, tx.Save(ctx, records...))
			ok(a.t, tx.Reroute(ctx, records...))
			ok(a.t, tx.SetSource(ctx, "other", []int64{records[0].Key, records[19].Key}))
			return undo
		})
		if errors.Is(err, undo) {
			return nil
		}
		return err
	})
	a.within(400, "Lock, Save and Remove", func() error {
		return a.Atomically(ctx, func(tx Tx) error {
			r, err := tx.Lock(ctx, id)
			ok(a.t, err)
			ok(a.t, tx.Save(ctx, &r))
			ok(a.t, errorOf(tx.OpenRequests(ctx, id)))
			return tx.Remove(ctx, r.Key)
		})
	})
}
