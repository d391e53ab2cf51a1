package delivery

import (
	"context"
	"sync"

	"github.com/scheduler/scheduler/internal/budget"
	"github.com/scheduler/scheduler/internal/loop"
	"github.com/scheduler/scheduler/internal/store"
)

const (
	// wakeCopies is how many times over a wake is in memory: as stored, as text and as sent.
	wakeCopies = 3
	// One target gets one part in targetDivisor of the memory, and a page of an inbox one in pageDivisor before copies.
	targetDivisor = 4
	pageDivisor   = 8
)

// memory bounds the wakes that are being delivered or listed. A target that hangs keeps
// what it has taken until it times out, so each is held to a part of the whole.
type memory struct {
	size int64
	all  *budget.Semaphore // shared among targets

	mu      sync.Mutex
	targets map[string]*budget.Semaphore // each shared among its sessions
}

func newMemory(size int64) *memory {
	return &memory{size: size, all: budget.New(size), targets: map[string]*budget.Semaphore{}}
}

func (m *memory) maxPage() int64 { return m.size / pageDivisor }

func (m *memory) of(target string) *budget.Semaphore {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.targets[target] == nil {
		m.targets[target] = budget.New(m.size / targetDivisor)
	}
	return m.targets[target]
}

// take waits for the memory of wakes of one lane. What is small takes none, so it never
// waits: the number of lanes and of requests bounds that. release is never nil.
func (m *memory) take(ctx context.Context, wakes []store.QueuedWake) (release func(), err error) {
	var size int64
	for _, w := range wakes {
		size += int64(w.Size)
	}
	if size <= store.SmallWake {
		return func() {}, nil
	}
	ctx, endWait := store.BeginWait(ctx)
	defer endWait()
	first := wakes[0]
	ofTarget, err := m.of(first.Target).Acquire(budget.WithOwner(ctx, first.SessionID), size*wakeCopies)
	if err != nil {
		return func() {}, err
	}
	ofAll, err := m.all.Acquire(budget.WithOwner(ctx, first.Target), size*wakeCopies)
	if err != nil {
		ofTarget.Release()
		return func() {}, err
	}
	return func() {
		ofAll.Release()
		ofTarget.Release()
	}, nil
}

// readBodies waits for memory, and then reads the whole of wakes of one lane. release is never nil.
func (d *Deliverer) readBodies(ctx context.Context, heads ...store.QueuedWake) (whole []store.QueuedWake, release func(), err error) {
	release, err = d.memory.take(ctx, heads)
	if err != nil || len(heads) == 0 {
		return nil, release, err
	}
	ctx, cancel := context.WithTimeout(ctx, loop.QueryTimeout)
	defer cancel()
	whole, err = d.Store.WithBodies(ctx, heads...)
	return whole, release, err
}
