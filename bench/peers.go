package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/dop251/goja"
	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"golang.org/x/sync/errgroup"
)

// script is a condition as one would run it without scheduler: compiled once,
// in a fresh runtime each time, with no isolation, permissions or limits.
type script struct {
	program *goja.Program
	client  *http.Client
}

func compile(code string) *script {
	if code == "" {
		return nil
	}
	return &script{
		program: must(goja.Compile("", "(async (state, tools) => {"+code+"\n})", false)),
		client:  newClient(),
	}
}

func newClient() *http.Client {
	return &http.Client{Transport: &http.Transport{MaxConnsPerHost: 256, MaxIdleConnsPerHost: 256}}
}

func (s *script) run(ctx context.Context, state string) (string, error) {
	vm := goja.New()
	function, err := vm.RunProgram(s.program)
	if err != nil {
		return "", err
	}
	var before any
	if err := json.Unmarshal([]byte(state), &before); err != nil {
		return "", err
	}
	get := func(args map[string]string) (object, error) { return s.get(ctx, args["url"]) }
	call, _ := goja.AssertFunction(function)
	value, err := call(goja.Undefined(), vm.ToValue(before), vm.ToValue(object{"http": object{"get": get}}))
	if err != nil {
		return "", err
	}
	promise, _ := value.Export().(*goja.Promise)
	if promise.State() != goja.PromiseStateFulfilled {
		return "", errors.New(promise.Result().String())
	}
	after, err := json.Marshal(promise.Result().ToObject(vm).Get("state").Export())
	return string(after), err
}

func (s *script) get(ctx context.Context, url string) (object, error) {
	status, body, err := fetch(ctx, s.client, url)
	if err != nil {
		return nil, err
	}
	var parsed any
	err = json.Unmarshal(body, &parsed)
	return object{"status": status, "json": parsed}, err
}

func fetch(ctx context.Context, client *http.Client, url string) (status int, body []byte, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, nil, err
	}
	res, err := client.Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = res.Body.Close() }()
	body, err = io.ReadAll(res.Body)
	return res.StatusCode, body, err
}

// work is what is done with a claimed row. It gives the new state.
type work func(ctx context.Context, state string) (string, error)

// fetchOnly reads a page and does nothing with it.
func fetchOnly(url string) work {
	client := newClient()
	return func(ctx context.Context, state string) (string, error) {
		_, _, err := fetch(ctx, client, url)
		return state, err
	}
}

type job struct{ ID int }

func (job) Kind() string { return "check" }

// river is River, tuned for a burst. With no code its jobs are empty.
func (l *lab) river(name, code string) peer {
	return peer{name, func() func() float64 { return l.prepareRiver(code) }}
}

func (l *lab) prepareRiver(code string) (burst func() float64) {
	db, script := l.database(), compile(code)
	driver, silent := riverpgxv5.New(db.Pool), slog.New(slog.DiscardHandler)
	must(must(rivermigrate.New(driver, &rivermigrate.Config{Logger: silent})).Migrate(l.ctx, rivermigrate.DirectionUp, nil))
	db.do(`CREATE TABLE states (id int PRIMARY KEY, state text NOT NULL)`)
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, j *river.Job[job]) error {
		if script == nil {
			return nil
		}
		var state string
		if err := db.QueryRow(ctx, `SELECT state FROM states WHERE id = $1`, j.Args.ID).Scan(&state); err != nil {
			return err
		}
		state, err := script.run(ctx, state)
		if err == nil {
			_, err = db.Exec(ctx, `UPDATE states SET state = $2 WHERE id = $1`, j.Args.ID, state)
		}
		return err
	}))
	jobs := make([]river.InsertManyParams, l.due)
	for i := range jobs {
		jobs[i].Args = job{i}
	}
	return func() float64 {
		client := must(river.NewClient(driver, &river.Config{
			Workers: workers, Logger: silent, FetchCooldown: 2 * time.Millisecond, FetchPollInterval: 20 * time.Millisecond,
			Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 2000}},
		}))
		db.do(`TRUNCATE river_job, states`)
		db.do(`INSERT INTO states SELECT generate_series(0, $1::int - 1), 'null'`, l.due)
		must(client.InsertManyFast(l.ctx, jobs))
		db.settle()
		start := time.Now()
		check(client.Start(l.ctx))
		l.until("River's jobs end", func() bool {
			return one[bool](db, `SELECT NOT EXISTS (SELECT FROM river_job WHERE state = 'available' ORDER BY state, queue, priority, scheduled_at, id LIMIT 1)`) &&
				one[bool](db, `SELECT NOT EXISTS (SELECT FROM river_job WHERE state = 'running')`)
		})
		rate := float64(l.due) / time.Since(start).Seconds()
		check(client.Stop(l.ctx))
		expect("completed jobs", one[int](db, `SELECT count(*) FROM river_job WHERE state = 'completed'`), l.due)
		if script != nil {
			expect("saved states", one[int](db, `SELECT count(*) FROM states WHERE state = '1'`), l.due)
		}
		db.settle()
		return rate
	}
}

// bare is the least that a leased, fenced queue can do: claim 500, do any work, and finish them in one update.
func (l *lab) bare(name string, do work) peer {
	return peer{name, func() func() float64 { return l.prepareBare(do) }}
}

func (l *lab) prepareBare(do work) (burst func() float64) {
	db := l.database()
	db.do(`CREATE TABLE bare (id int PRIMARY KEY, due timestamptz NOT NULL, lease int NOT NULL, state text NOT NULL); CREATE INDEX ON bare (due)`)
	return func() float64 {
		db.do(`TRUNCATE bare`)
		db.do(`INSERT INTO bare SELECT generate_series(1, $1::int), now(), 0, 'null'`, l.due)
		db.settle()
		start := time.Now()
		var group errgroup.Group
		for range 4 {
			group.Go(func() error { return drain(db, do) })
		}
		check(group.Wait())
		rate := float64(l.due) / time.Since(start).Seconds()
		expect("finished rows", one[int](db, `SELECT count(*) FROM bare WHERE due > now() + interval '1 hour'`), l.due)
		db.settle()
		return rate
	}
}

func drain(db *database, do work) error {
	for {
		var ids, leases []int32
		var states []string
		var id, lease int32
		var state string
		rows, _ := db.Query(db.ctx, `
			UPDATE bare SET due = now() + interval '15 seconds', lease = lease + 1
			WHERE id = ANY (ARRAY(SELECT id FROM bare WHERE due <= now() ORDER BY due LIMIT 500 FOR UPDATE SKIP LOCKED))
			RETURNING id, lease, state`)
		_, err := pgx.ForEachRow(rows, []any{&id, &lease, &state}, func() (err error) {
			if do != nil {
				state, err = do(db.ctx, state)
			}
			ids, leases, states = append(ids, id), append(leases, lease), append(states, state)
			return err
		})
		if err != nil || len(ids) == 0 {
			return err
		}
		if _, err := db.Exec(db.ctx, `
			UPDATE bare SET due = now() + interval '1 day', state = f.state
			FROM unnest($1::int[], $2::int[], $3::text[]) f (id, lease, state) WHERE bare.id = f.id AND bare.lease = f.lease`, ids, leases, states); err != nil {
			return err
		}
	}
}
