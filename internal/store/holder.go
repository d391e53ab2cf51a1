package store

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
)

// holder stands for one [Store] in the tokens of its leases, so that they can be found if its process dies.
type holder struct {
	id      int32         // random; the upper half of each token
	count   atomic.Uint32 // the lower half
	holding context.Context
	abandon context.CancelFunc // ends holding
}

func newHolder() *holder {
	h := &holder{id: rand.Int32()}
	h.holding, h.abandon = context.WithCancel(context.Background())
	return h
}

// leaseTokens gives out the tokens for the leases on checks and lanes.
type leaseTokens struct{ holder atomic.Pointer[holder] }

func (t *leaseTokens) next() int64 {
	h := t.holder.Load()
	return int64(h.id)<<32 | int64(h.count.Add(1))
}

// abandon gives up all leases so far. Later ones have a new holder, so that a takeover of these spares them.
func (t *leaseTokens) abandon() { t.holder.Swap(newHolder()).abandon() }

// Abandoned reports whether the work under a lease must stop, since another server may
// take it before the lease runs out. See presence.go.
func (s *Store) Abandoned(lease int64) bool { return !s.leases.holder.Load().issued(lease) }

// AfterAbandoned calls do in a goroutine of its own once a lease is [Store.Abandoned], unless stop was called first.
func (s *Store) AfterAbandoned(lease int64, do func()) (stop func() bool) {
	h := s.leases.holder.Load()
	if !h.issued(lease) {
		go do()
		return func() bool { return false }
	}
	return context.AfterFunc(h.holding, do)
}

func (h *holder) issued(lease int64) bool { return int32(lease>>32) == h.id }
