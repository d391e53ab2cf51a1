// Package service is what a request does: create, edit, apply, approve, try.
//
// A request is judged first, by package admission and with no lock held. Then one
// transaction locks the schedule, changes it through package lifecycle, and saves
// it. Then the loops get a hint.
//
// An agent sees only what is its own. Another's schedule looks like one that does
// not exist. A viewer reads everyone's, masked; see viewer.go. [Classify] tells a refusal from a fault of our own.
package service

import (
	"cmp"
	"crypto/sha256"
	"errors"

	"github.com/oklog/ulid/v2"
	"go.uber.org/zap"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/budget"
	"github.com/scheduler/scheduler/internal/delivery"
	"github.com/scheduler/scheduler/internal/notify"
	"github.com/scheduler/scheduler/internal/service/admission"
	"github.com/scheduler/scheduler/internal/settings"
	"github.com/scheduler/scheduler/internal/store"
)

// Options are the parts that the services work with.
type Options struct {
	Store       *store.Store
	Settings    *settings.Current
	Notifier    *notify.Notifier
	Deliverer   *delivery.Deliverer
	Log         *zap.Logger
	Reload      func() error                                     // reads the config again
	RotateToken func(token string) (apitype.RotatedToken, error) // stores the operator's new token, and puts it in force
}

// Services has one service for each kind of thing that requests are about.
type Services struct {
	Schedules *Schedules
	Approvals *Approvals
	Trials    *Trials
	Recipes   *Recipes
	Sessions  *Sessions
	Wakes     *Wakes
	Silences  *Silences
	Overview  *Overview
	Config    *Config
	MCPLogins *MCPLogins
}

// New returns the services of one server.
func New(o Options) Services {
	running := budget.New(maxRequestChecks)
	approvals := &Approvals{running: running, store: o.Store, settings: o.Settings, notifier: o.Notifier, log: o.Log}
	silences := &Silences{store: o.Store, settings: o.Settings, deliverer: o.Deliverer}
	return Services{
		Schedules: &Schedules{
			store: o.Store, settings: o.Settings, notifier: o.Notifier, deliverer: o.Deliverer, approvals: approvals, silences: silences, running: running,
		},
		Approvals: approvals,
		Trials:    &Trials{store: o.Store, settings: o.Settings, approvals: approvals, running: running},
		Recipes:   &Recipes{settings: o.Settings},
		Sessions:  &Sessions{store: o.Store, settings: o.Settings, notifier: o.Notifier, deliverer: o.Deliverer},
		Wakes:     &Wakes{store: o.Store, settings: o.Settings, notifier: o.Notifier, deliverer: o.Deliverer},
		Silences:  silences,
		Overview:  newOverview(o),
		Config:    &Config{settings: o.Settings, reload: o.Reload, rotate: o.RotateToken},
		MCPLogins: &MCPLogins{store: o.Store, settings: o.Settings},
	}
}

// Classify returns a service's error as the caller is to be told it, or nil if it is a fault of our own.
func Classify(err error) *apitype.Error {
	if known := apitype.Classify(err); known != nil {
		return known
	}
	switch {
	case store.IsBadText(err):
		return apitype.Errorf(apitype.Invalid, "a name or id holds NUL or invalid UTF-8; send plain text")
	case errors.Is(err, store.ErrBusy):
		return apitype.Errorf(apitype.Unavailable, "%s; try again shortly", store.ErrBusy)
	case store.IsUnavailable(err):
		return apitype.Errorf(apitype.Unavailable, "the database is away; try again shortly")
	case store.IsLocked(err):
		return apitype.Errorf(apitype.Unavailable, "another transaction has locked what this needs in the database; try again shortly")
	}
	return nil
}

var operator = apitype.Caller{Operator: true}

// agentFilter returns the agent whose things the caller sees, as the store takes it.
func agentFilter(c apitype.Caller) string {
	if c.Operator {
		return store.AnyAgent
	}
	return cmp.Or(c.Agent, store.NoAgent)
}

func newRequest(s *settings.Current, c apitype.Caller, consent apitype.Consent) admission.Request {
	return admission.Request{Settings: s.Load(), Caller: c, Consent: consent}
}

func newID(prefix string) string { return prefix + "_" + ulid.Make().String() }

// hashSecret returns what the database keeps of a secret.
func hashSecret(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}
