package server

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/scheduler/scheduler/internal/health"
	"github.com/scheduler/scheduler/internal/lifecycle"
	"github.com/scheduler/scheduler/internal/loop"
	"github.com/scheduler/scheduler/internal/pgtest"
	"github.com/scheduler/scheduler/schedule"
)

// hastyRig is a running rig that notices and tells of trouble within seconds.
func hastyRig(t *testing.T, url, configText string) *rig {
	t.Helper()
	if testing.Short() {
		t.Skip("waits for seconds")
	}
	r := idleRig(t, url, configText)
	r.health.Timing = health.Timing{Stuck: 4 * loop.Poll, Alert: loop.Poll, Recovered: 2 * loop.Poll, Retry: loop.Poll}
	r.patience = loop.Poll
	r.runner.Timing.Lease = 3 * loop.Poll
	return r.run()
}

// requestContext has no deadline, as a real request has none. It is cancelled if the request hangs.
func (r *rig) requestContext() context.Context {
	ctx, cancel := context.WithCancel(r.ctx)
	hung := time.AfterFunc(time.Minute, cancel)
	r.t.Cleanup(func() { hung.Stop() })
	return ctx
}

// get makes a request as the operator.
func (r *rig) get(path string) *httptest.ResponseRecorder {
	return r.call(r.handler(), http.MethodGet, path)
}

// call is get with any method, on a handler whose limits other calls may share.
func (r *rig) call(handler http.Handler, method, path string) *httptest.ResponseRecorder {
	ctx, cancel := context.WithCancel(r.requestContext())
	defer cancel()
	req := httptest.NewRequestWithContext(ctx, method, "http://localhost"+path, nil)
	req.Header.Set("Authorization", "Bearer operator-token")
	reply := httptest.NewRecorder()
	r.settings.ReplaceTokens(r.settings.Config().WithOperatorToken("operator-token", false))
	handler.ServeHTTP(reply, req)
	if ctx.Err() != nil {
		r.t.Errorf("%s %s hung", method, path)
	}
	return reply
}

func (r *rig) awaitTrouble(cause string) {
	r.t.Helper()
	eventually(r.t, "readiness to say "+cause, func() bool {
		reply := r.get("/readyz")
		return reply.Code == http.StatusServiceUnavailable && strings.Contains(reply.Body.String(), cause)
	})
}

func (r *rig) awaitReady() {
	r.t.Helper()
	eventually(r.t, "readiness", func() bool { return r.get("/readyz").Code == http.StatusOK })
}

// connect opens a connection that lasts until the test ends.
func connect(t *testing.T, url string) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), url)
	ok(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// shutOut ends a database's connections and refuses new ones.
func shutOut(t *testing.T, url string) (reopen func()) {
	config, err := pgx.ParseConfig(url)
	ok(t, err)
	admin := connect(t, pgtest.URL(t))
	do := func(sql string) {
		_, err := admin.Exec(t.Context(), fmt.Sprintf(sql, config.Database))
		ok(t, err)
	}
	do(`ALTER DATABASE %s ALLOW_CONNECTIONS false`)
	do(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '%s'`)
	return func() { do(`ALTER DATABASE %s ALLOW_CONNECTIONS true`) }
}

func TestOperatorIsToldOfAnOutageAndItsEnd(t *testing.T) {
	t.Parallel()
	pager := newSite(t, func(n int, w http.ResponseWriter, _ *http.Request) {
		if n == 1 {
			w.WriteHeader(http.StatusBadGateway)
		}
	})
	monitor := newSite(t, nil)
	url := pgtest.URL(t)
	hastyRig(t, url, fmt.Sprintf("alertTarget: ops\nheartbeatURL: %s/ping\ntargets: {ops: {type: webhook, url: %q}}", monitor.URL, pager.URL))
	withInbox := hastyRig(t, url, "alertTarget: inbox")
	contains(t, findingLines(withInbox.diagnoses()), "ok health", "warn alerts: alertTarget is the inbox")
	monitor.await(t, 2)

	reopen := shutOut(t, url)
	pager.await(t, 1)
	before := len(monitor.seen())
	tries := pager.await(t, 2)
	equal(t, "the kind", tries[1].Metadata.Alert.Kind, "unhealthy")
	equal(t, "the id of the second try", tries[1].ID, tries[0].ID)
	contains(t, tries[1].Text, "not reaching a writable database")
	withInbox.awaitTrouble("not writing to the database")
	withInbox.awaitTrouble("not claiming schedules")
	equal(t, "heartbeats during the outage", len(monitor.seen())-before, 0)

	reopen()
	monitor.await(t, before+1)
	equal(t, "the kind", pager.await(t, 3)[2].Metadata.Alert.Kind, "recovered")
	equal(t, "alerts in the inbox", withInbox.alerts(2), "unhealthy, recovered")
	equal(t, "requests to the target", len(pager.seen()), 3)
}

func TestHeartbeatStopsWhileAlertsCannotBeDelivered(t *testing.T) {
	t.Parallel()
	var working atomic.Bool
	pager := newSite(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
		if !working.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
	})
	monitor := newSite(t, nil)
	r := hastyRig(t, pgtest.URL(t), fmt.Sprintf(
		"alertTarget: ops\nheartbeatURL: %s/ping\nbackoff: {initial: 1s, max: 1s}\ntargets: {ops: {type: webhook, url: %q}}", monitor.URL, pager.URL))
	monitor.await(t, 1)

	alert := lifecycle.Envelope{Wake: schedule.Wake{ID: "alert", SessionID: "ops"}, Kind: lifecycle.KindAlert, Target: "ops"}
	ok(t, r.store.QueueWakes(r.ctx, alert))
	pager.await(t, 3)
	before := len(monitor.seen())
	pager.await(t, 6)
	equal(t, "heartbeats while the alert failed", len(monitor.seen())-before, 0)

	working.Store(true)
	monitor.await(t, before+1)
}

func TestLockedTablesFailRequestsAndReadiness(t *testing.T) {
	t.Parallel()
	r := hastyRig(t, pgtest.URL(t), "{}")
	id := r.add(o{"when": o{"every": "1h"}}).ID
	blocker := connect(t, r.url)
	eventually(t, "the locks", func() bool { // the server may hold one, and wait for the other
		_, err := blocker.Exec(r.ctx, `ROLLBACK; BEGIN; LOCK scheduler.queue, scheduler.wakes NOWAIT`)
		return err == nil
	})
	var calls sync.WaitGroup
	for range 10 { // more than may have connections
		calls.Go(func() {
			equal(t, "a schedule's status", r.get("/v1/schedules/"+id).Code, http.StatusServiceUnavailable)
		})
		calls.Go(func() {
			equal(t, "an inbox's status", r.get("/v1/sessions/quiet/inbox").Code, http.StatusServiceUnavailable)
		})
	}
	calls.Wait()
	r.awaitTrouble("not claiming schedules")
	r.awaitTrouble("not delivering wakes")

	_, err := blocker.Exec(r.ctx, `ROLLBACK`)
	ok(t, err)
	r.done(r.add(o{"when": o{"in": "1s"}}).ID)
	r.awaitReady()
}

func TestRefusedWritesFailReadiness(t *testing.T) {
	t.Parallel()
	for refused, activity := range map[string]health.Activity{
		"INSERT ON scheduler.servers": health.Writing,
		"INSERT ON scheduler.wakes":   health.Committing,
		"INSERT ON scheduler.lanes":   health.Delivering,
		"UPDATE ON scheduler.wakes":   health.Delivering,
	} {
		t.Run(refused, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, nil)
			r := hastyRig(t, pgtest.URL(t), fmt.Sprintf("targets: {hook: {type: webhook, url: %q}}", s.URL))
			r.sql(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'refused'; END $$;
				CREATE TRIGGER refuse BEFORE ` + refused + ` FOR EACH ROW EXECUTE FUNCTION refuse()`)
			r.add(o{"when": o{"in": "1s"}, "target": "hook"})
			cause := fmt.Sprintf("not %s: the database gives error P0001", activity)
			r.awaitTrouble(cause)
			contains(t, findingLines(r.diagnoses()), "fail health: ", cause)
			contains(t, r.get("/metrics").Body.String(), "\nscheduler_ready 0\n", fmt.Sprintf("scheduler_stopped{activity=%q} 1", activity))

			r.sql(`CREATE OR REPLACE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN new; END $$`)
			s.await(t, 1)
			r.awaitReady()
		})
	}
}
