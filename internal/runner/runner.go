// Package runner claims due schedules, checks their conditions and commits the outcomes.
//
// A check's new state, its wakes and its next slot are committed together, and
// only while its lease and its revision stand. A check is cancelled before its
// lease can run out, so a schedule never overlaps itself, on however many servers.
//
// No schedule holds up another. Statements are bounded in bytes as well as rows, large rows
// go apart from small ones, a row that is locked is set aside, and slow checks leave room.
//
// One claim goes through claim.go, check.go and commit.go, in that order. A large one also goes through load.go.
// How large and how frequent the claims are is in pace.go.
package runner

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/scheduler/scheduler/internal/budget"
	"github.com/scheduler/scheduler/internal/health"
	"github.com/scheduler/scheduler/internal/loop"
	"github.com/scheduler/scheduler/internal/metrics"
	"github.com/scheduler/scheduler/internal/notify"
	"github.com/scheduler/scheduler/internal/settings"
	"github.com/scheduler/scheduler/internal/store"
)

const (
	// placeBytes is the memory of a small check that waits: its claim, its stacks and its tool call.
	placeBytes = 16 << 10
	// settlePoll is how often a runner that is stopping looks whether all is committed.
	settlePoll = 5 * time.Millisecond
)

// Options are the parts that a runner works with.
type Options struct {
	Store    *store.Store
	Settings *settings.Current
	Notifier *notify.Notifier
	Metrics  *metrics.Metrics
	Health   *health.Monitor
	Log      *zap.Logger
	Timing   loop.Timing

	// PauseDamaged is given each claimed schedule whose definition cannot be read.
	PauseDamaged func(ctx context.Context, id string) error
}

// Runner is one server's part in firing the schedules.
type Runner struct {
	Options
	inFlight      *inFlight
	definitions   *budget.Semaphore // bytes of the claims that were too large to come whole
	outcomes      *budget.Semaphore // bytes of large outcomes
	baselineReads *budget.Semaphore // statements that read a large baseline
	loads         *queue
	loaderStopped chan struct{}
	smallCommits  *queue
	spareCommits  *queue // small ones, when they come faster than one connection writes them
	largeCommits  *queue
	tally         tally
}

// New prepares a runner.
func New(o Options) *Runner {
	shares := budget.Shares()
	r := &Runner{
		Options:       o,
		inFlight:      newInFlight(int(shares.Slack / placeBytes)),
		definitions:   budget.New(shares.Claims * 3 / 4),
		outcomes:      budget.New(shares.Claims / 4),
		baselineReads: budget.New(1),
		loads:         newQueue(),
		loaderStopped: make(chan struct{}),
		smallCommits:  newQueue(),
		spareCommits:  newQueue(),
		largeCommits:  newQueue(),
	}
	o.Notifier.OnRevised(r.inFlight.cancelOlder)
	return r
}

// Run fires schedules until ctx ends. Then it claims no more, gives the checks in
// flight a short time to finish, and hands the rest back. If the database does not
// take that soon, the leases run out, and the checks are run again.
func (r *Runner) Run(ctx context.Context) {
	work, stopWork := loop.WithGrace(ctx, r.Timing.Drain)
	defer stopWork()
	writing, stopWriting := loop.WithGrace(work, commitGrace)

	var helpers sync.WaitGroup
	helpers.Go(func() { r.runLoader(work) })
	helpers.Go(func() { r.newCommitter(r.smallCommits, r.spareCommits).run(writing) })
	helpers.Go(func() { r.newCommitter(r.spareCommits, nil).run(writing) })
	helpers.Go(func() { r.newCommitter(r.largeCommits, nil).run(writing) })
	helpers.Go(func() { r.renewLeases(writing) })
	helpers.Go(func() { r.cancelUnrenewed(writing) })
	helpers.Go(func() { r.writeTally(writing) })

	r.claim(ctx, work)
	for r.InFlight() > 0 && writing.Err() == nil {
		time.Sleep(settlePoll)
	}
	stopWork()
	stopWriting()
	helpers.Wait()
}

// InFlight returns how many schedules this server has claimed and not yet committed or handed back.
func (r *Runner) InFlight() int { return r.inFlight.count() }
