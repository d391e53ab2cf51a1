package tool

import (
	"maps"
	"net/http"
	"strconv"
	"time"

	"github.com/scheduler/scheduler/internal/outbound"
)

// maxRetryAfter keeps one wrong header from silencing a host's checks for long.
const maxRetryAfter = 15 * time.Minute

// refusal is a 429, 503 or 403 that said when to come back. GitHub uses the last for rate limits.
type refusal struct {
	*answer
	method, key string // of the request that got it
	until       time.Time
}

// noteRefusal remembers an answer that asks a client to stay away.
func (n *network) noteRefusal(client string, r *request, a *answer) {
	if a.status != http.StatusTooManyRequests && a.status != http.StatusServiceUnavailable && a.status != http.StatusForbidden {
		return
	}
	now := time.Now()
	if a.retryAfter = min(outbound.RetryAfter(a.header, now), maxRetryAfter); a.retryAfter > 0 {
		n.refusals.put(client, &refusal{a, r.method, r.key, now.Add(a.retryAfter)}, a.size()+len(r.key))
	}
}

// refused returns the answer to give in place of a request, or nil if it may be sent.
func (n *network) refused(client string, r *request) *answer {
	kept := n.refusals.get(client)
	if kept == nil {
		return nil
	}
	left := time.Until(kept.until)
	if left <= 0 || !kept.route.open(r.gate, r.url) {
		return nil
	}
	r.route = kept.route
	a := &answer{status: kept.status, header: http.Header{}, tls: kept.tls, retryAfter: left, route: kept.route}
	if r.method == http.MethodGet && r.method == kept.method && r.key == kept.key { // others may not be allowed to read that URL
		a.header, a.body = maps.Clone(kept.header), kept.body
	}
	a.header.Set("Retry-After", strconv.Itoa(int((left+time.Second-1)/time.Second)))
	return a
}
