package codex

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/scheduler/scheduler/internal/target/driver"
)

// Probe checks that Codex answers, and that it unloads a thread as soon as that is closed.
// Being loaded is the only sign that Codex gives of a thread being open.
func (h *host) Probe(ctx context.Context) driver.Finding {
	delay, err := h.unloadDelay(ctx)
	switch {
	case errors.Is(err, errUnsupported):
		return driver.Finding{
			Warning: true,
			Detail:  fmt.Sprintf("%v; so wakes go to `codex queue`, one turn each and with no receipt", err),
			Fix:     "see that `codex app-server` starts, or update Codex and the scheduler",
		}
	case err != nil:
		return driver.Failure(err)
	case delay == nil || *delay != 0:
		return driver.Finding{
			Warning: true,
			Detail:  "Codex keeps a thread loaded after /quit or /clear, and a wake in that time would run unseen",
			Fix: fmt.Sprintf("put thread_unload_delay_secs = 0 at the top of %s, then run: codex app-server daemon restart",
				filepath.Join(h.home, "config.toml")),
		}
	}
	return driver.Finding{Detail: "Codex answers for " + h.home}
}

// unloadDelay returns nil if Codex's config leaves it at the default.
func (h *host) unloadDelay(ctx context.Context) (seconds *int, err error) {
	server, err := h.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer server.close()
	var reply struct {
		Config struct {
			Delay *int `json:"thread_unload_delay_secs"`
		}
	}
	err = server.call("config/read", object{}, &reply)
	return reply.Config.Delay, err
}
