// Package target carries wakes out of the server. It holds the table of the
// types of target, and from that table it reads, builds and probes them.
//
// A target makes one attempt at a delivery; retrying is its caller's job. No
// error or finding of a target holds a secret from the config.
package target

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/scheduler/scheduler/internal/target/alertmanager"
	"github.com/scheduler/scheduler/internal/target/driver"
)

// These are declared in package driver, so that the types of target can import them.
type (
	// Target is one way for a wake to travel.
	Target = driver.Target
	// Delivery is a wake and the directory of the schedule that sent it.
	Delivery = driver.Delivery
	// Error is a failed delivery that calls for more than the usual retry.
	Error = driver.Error
	// Blame says what a failed delivery shows about the target's other sessions.
	Blame = driver.Blame
	// Rate is how fast a target may be sent wakes.
	Rate = driver.Rate
	// Finding is the result of [Examine].
	Finding = driver.Finding
	// Host is a target that holds agents' conversations.
	Host = driver.Host
	// Starter is a target that starts turns.
	Starter = driver.Starter
	// Guard is a host that has permission rules of its own, and can put a question to its person.
	Guard = driver.Guard
	// Session is a host's conversation.
	Session = driver.Session
	// Question is an approval as a host shows it to a person.
	Question = driver.Question
	// Answer is that person's reply.
	Answer = driver.Answer
	// Event says that a session was deleted, has read a wake, or is ready for one.
	Event = driver.Event
)

// The values of [Blame].
const (
	BlameUnknown = driver.BlameUnknown
	BlameTarget  = driver.BlameTarget
	BlameSession = driver.BlameSession
)

// These errors are no failures: each says that the wake is to go another way.
var (
	ErrOpenElsewhere = driver.ErrOpenElsewhere
	ErrClosed        = driver.ErrClosed
	ErrUseInbox      = driver.ErrUseInbox
)

// BlameOf returns what a failed delivery shows about the target's other sessions.
func BlameOf(err error) Blame {
	reply, ok := errors.AsType[*Error](err)
	if ok && (reply.Pause || reply.Deleted) {
		return BlameSession
	}
	return driver.BlameOf(err)
}

// New builds the configured targets, by name. The inbox is not among them: its
// wakes stay in the store until they are fetched.
func New(specs map[string]Spec, stdout io.Writer) (map[string]Target, error) {
	targets := make(map[string]Target, len(specs))
	printer := newPrinter(stdout)
	for name, spec := range specs {
		row, known := findType(spec.Type)
		if !known {
			return nil, fmt.Errorf("target %q: unknown type %q", name, spec.Type)
		}
		settings := spec.Settings
		if settings == nil {
			settings = row.newSettings()
		}
		built, err := settings.Build(driver.Env{BuiltIn: isBuiltIn(name), Secrets: spec.ConfigSecrets, Stdout: printer})
		if err != nil {
			return nil, fmt.Errorf("target %q: %w", name, err)
		}
		if built != nil {
			targets[name] = built
		}
	}
	linkCombined(specs, targets)
	return targets, nil
}

// Examine finds out what it can about a target without sending a wake. It
// reports false for a target that depends on nothing outside the server.
func Examine(ctx context.Context, t Target) (Finding, bool) {
	prober, ok := t.(driver.Prober)
	if !ok {
		return Finding{}, false
	}
	return prober.Probe(ctx), true
}

// IsOneWay reports whether a wake is done with once the target that was built from spec has accepted it.
// An Alertmanager is a webhook, but its alerts must be kept to be sent again.
func IsOneWay(spec Spec, t Target) bool {
	row, _ := findType(spec.Type)
	_, keepsAlerts := t.(alertmanager.Receiver)
	return row.oneWay && !keepsAlerts
}

// MaxText returns about how many bytes of a wake's text a target shows, or 0 if it shows all.
func MaxText(t Target) int {
	cutter, ok := t.(driver.Cutter)
	if !ok {
		return 0
	}
	return cutter.MaxText()
}

// SlowDown returns the receiver's reply if err is one that asks for a wait, and otherwise nil.
func SlowDown(err error) *Error {
	reply, ok := errors.AsType[*Error](err)
	if !ok || reply.Pause || reply.Deleted {
		return nil
	}
	if !reply.RateLimited && reply.RetryAfter == 0 {
		return nil
	}
	return reply
}

// IsSessionDeleted reports whether err is a host's word that it has no such session.
func IsSessionDeleted(err error) bool {
	reply, ok := errors.AsType[*Error](err)
	return ok && reply.Deleted
}
