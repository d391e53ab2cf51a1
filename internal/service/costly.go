package service

import (
	"context"
	"maps"
	"time"

	"github.com/scheduler/scheduler/internal/budget"
	"github.com/scheduler/scheduler/internal/store"
)

// A costly result is kept for keepFactor times as long as it took to read, within maxKeep.
const (
	keepFactor = 50
	maxKeep    = time.Minute
)

// costly keeps the results of reads that look at every schedule, so that open pages take a bounded
// share of the database's time. With few schedules a result expires at once.
type costly[T any] struct {
	turn *budget.Semaphore // guards kept, and is held during a read, so that pages which ask together share it
	kept map[string]keptResult[T]
}

func newCostly[T any]() *costly[T] {
	return &costly[T]{turn: budget.New(1), kept: map[string]keptResult[T]{}}
}

type keptResult[T any] struct {
	value T
	until time.Time
}

// get returns the result that is kept under a name, or else reads it. Callers must not change it.
func (c *costly[T]) get(ctx context.Context, name string, read func() (T, error)) (value T, err error) {
	waiting, endWait := store.BeginWait(ctx)
	turn, err := c.turn.Acquire(waiting, 1)
	endWait()
	if err != nil {
		return value, err
	}
	defer turn.Release()

	start := time.Now()
	maps.DeleteFunc(c.kept, func(_ string, r keptResult[T]) bool { return start.After(r.until) })
	if result, found := c.kept[name]; found {
		return result.value, nil
	}
	value, err = read()
	if err != nil {
		return value, err
	}
	c.kept[name] = keptResult[T]{value, start.Add(min(keepFactor*time.Since(start), maxKeep))}
	return value, nil
}
