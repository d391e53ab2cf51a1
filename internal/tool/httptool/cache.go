package httptool

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/scheduler/scheduler/internal/budget"
)

// How the kinds of remembered response divide their share of the memory.
const (
	pageEighths    = 5
	sharedEighths  = 2
	backoffEighths = 1
)

func cacheBytes(eighths int) int { return int(budget.Shares().HTTPCache) / 8 * eighths }

// cache is an LRU cache that is bounded in bytes, where the library counts entries.
// It is safe for concurrent use.
type cache[V any] struct {
	maxBytes int

	mu      sync.Mutex
	bytes   int
	entries *simplelru.LRU[string, cacheEntry[V]]
}

type cacheEntry[V any] struct {
	value V
	bytes int
}

func newCache[V any](maxBytes int) *cache[V] {
	c := &cache[V]{maxBytes: maxBytes}
	onRemoval := func(_ string, entry cacheEntry[V]) { c.bytes -= entry.bytes }
	c.entries, _ = simplelru.NewLRU(math.MaxInt, onRemoval) // it refuses only a size below 1
	return c
}

// get returns the zero value for a key that is not there.
func (c *cache[V]) get(key string) V {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, _ := c.entries.Get(key)
	return entry.value
}

// put stores a value that takes size bytes. One that could never fit only removes the key's old value.
func (c *cache[V]) put(key string, value V, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key) // Add would replace the old value without calling onRemoval
	size += len(key)
	if size > c.maxBytes {
		return
	}
	c.entries.Add(key, cacheEntry[V]{value: value, bytes: size})
	c.bytes += size
	for c.bytes > c.maxBytes {
		c.entries.RemoveOldest()
	}
}

func (c *cache[V]) remove(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key)
}

// removeOldestWhile removes the value that was used longest ago, for as long as that is stale. It returns how many are left.
func (c *cache[V]) removeOldestWhile(isStale func(V) bool) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		_, oldest, found := c.entries.GetOldest()
		if !found || !isStale(oldest.value) {
			return c.entries.Len()
		}
		c.entries.RemoveOldest()
	}
}
