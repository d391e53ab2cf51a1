// Package engine creates schedules, claims them when due, runs their checks,
// commits the outcomes and delivers the wakes.
//
// It guarantees that state never moves without its wake, that a wake is
// delivered at least once and always with the same id and text, and that a
// schedule never overlaps itself. Any number of engines may share a database.
package engine

import (
	"cmp"
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/scheduler/scheduler/condition"
	"github.com/scheduler/scheduler/internal/config"
	"github.com/scheduler/scheduler/internal/store"
	"github.com/scheduler/scheduler/internal/tool"
	"github.com/scheduler/scheduler/sandbox"
)

const (
	// poll is the longest that any loop sleeps. It alone keeps the engine
	// correct when hints are lost or the clock jumps.
	poll = time.Second
	// queryTimeout bounds a statement of a background loop.
	queryTimeout = 10 * time.Second
)

// Options are the parts that an engine works with.
type Options struct {
	Store   *store.Store
	Config  *config.Config // the first one; see [Engine.CurrentConfig]
	Sandbox *sandbox.Pool
	Log     *zap.Logger
	Stdout  io.Writer // for the stdout target
	DataDir string    // no script may touch it
	Secrets []string  // beyond the config's, to be masked in what tools return

	Lease time.Duration // how long a dead server holds work; zero means 15 s
	Drain time.Duration // how long work may go on once Run's context ends; zero means 5 s
}

// Engine is one server's part in running the schedules.
type Engine struct {
	Options
	tools   *tool.Box
	current atomic.Pointer[settings]

	claims  *alarm // rings when a schedule may be due, or there is room again
	lanes   *alarm // rings when a wake may be ready
	news    *news
	flights flights
	meters  meters
	totals  totals

	confirming sync.Map       // the ids of approvals that a host is showing
	errands    sync.WaitGroup // work that requests leave behind; it ends with the waits
}

// New prepares an engine. It serves requests at once, and fires from [Engine.Run] on.
func New(o Options) (*Engine, error) {
	o.Lease = cmp.Or(o.Lease, 15*time.Second)
	o.Drain = cmp.Or(o.Drain, 5*time.Second)
	e := &Engine{Options: o, tools: tool.New(tool.Options{Log: o.Log, Secrets: o.Secrets}), claims: newAlarm(), lanes: newAlarm(), news: newNews()}
	e.meters = newMeters()
	if err := e.Reload(o.Config); err != nil {
		return nil, err
	}
	return e, nil
}

// EndWaits makes every request that waits, now or later, answer as if its time
// were up, so that none holds up a shutdown.
func (e *Engine) EndWaits() { e.news.end() }

// Run fires schedules and delivers wakes until ctx ends. Then it claims no more,
// lets work in flight drain briefly, and hands back the rest.
func (e *Engine) Run(ctx context.Context) error {
	defer e.tools.Close()
	work, stopWork := outlive(ctx, e.Drain)
	defer stopWork()
	var parts sync.WaitGroup
	parts.Go(func() { e.fire(ctx, work) })
	parts.Go(func() { e.deliver(ctx, work) })
	parts.Go(func() { e.sweep(ctx) })
	parts.Go(func() { e.news.spread(ctx, e.Store) })
	parts.Go(func() { e.news.gather(ctx, e.Store) })
	parts.Go(func() { e.watchHosts(ctx) })
	parts.Go(func() { e.announce(ctx) })
	parts.Wait()
	e.EndWaits()
	e.errands.Wait()
	return nil
}

// Ready reports whether the database answers.
func (e *Engine) Ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_, err := e.Store.Now(ctx)
	return err
}

// Tools lists what a condition may be granted.
func (e *Engine) Tools(ctx context.Context, _ Caller) ([]condition.ToolInfo, error) {
	return e.settings().evaluator.List(ctx)
}

// outlive returns a context that ends grace after parent.
func outlive(parent context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() {
		sleep(ctx, grace)
		cancel()
	})
	return ctx, func() { stop(); cancel() }
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

// trouble logs when a loop starts failing and when it recovers, so that an
// outage costs two lines.
type trouble struct {
	log  *zap.Logger
	what string
	last string
}

func (t *trouble) note(ctx context.Context, err error) {
	switch {
	case err == nil && t.last != "":
		t.log.Info(t.what + " works again")
		t.last = ""
	case err != nil && ctx.Err() == nil && err.Error() != t.last:
		t.log.Warn(t.what+" failed; it will be tried again", zap.Error(err))
		t.last = err.Error()
	}
}
