// Package terminal runs an agent's programs in the background, each on a PTY.
//
// It decides no permission and knows no server: an [Owner] says how to wake a
// session, and whether it is still there. No process in a terminal's Unix session
// outlives the terminal, and no terminal outlives this process, however that dies.
package terminal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/scheduler/scheduler/internal/procgroup"
)

const (
	maxTerminals  = 16
	maxPerSession = 5
	// ownerPoll is how often a terminal's session is asked after.
	ownerPoll = time.Second
	// lastWord is how long the wakes get at a shutdown, once the programs have gone.
	lastWord = 2 * time.Second
)

// Owner is the session that a terminal belongs to.
type Owner struct {
	Session string
	// Wake hands a wake to the server.
	Wake func(ctx context.Context, id, text string) error
	// Gone reports that the session is known to have been deleted.
	Gone func(context.Context) bool
}

// Set is the terminals of one process, which must call [procgroup.Main] first and [Set.Close] last.
type Set struct {
	life context.Context
	end  context.CancelFunc

	guard             procgroup.Guard
	running, watching sync.WaitGroup
	waking            sync.WaitGroup

	mu     sync.Mutex
	all    []*Terminal // oldest first
	closed bool
}

// NewSet returns an empty set.
func NewSet() *Set {
	s := &Set{}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// Room says why the session cannot have another terminal, or gives nil.
func (s *Set) Room(session string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.toMakeRoom(session)
	return err
}

// toMakeRoom returns the ended terminal that has to go, if one must: the session's own if it has any.
func (s *Set) toMakeRoom(session string) (*Terminal, error) {
	own := s.of(session)
	if len(own) < maxPerSession && len(s.all) < maxTerminals {
		return nil, nil
	}
	candidates := own
	if len(own) < maxPerSession {
		candidates = slices.Concat(own, s.all)
	}
	switch i := slices.IndexFunc(candidates, func(t *Terminal) bool { return t.Info().over() }); {
	case i >= 0:
		return candidates[i], nil
	case len(own) >= maxPerSession:
		return nil, fmt.Errorf("this session has %d terminals running, the most allowed; end one with pty_kill", maxPerSession)
	}
	return nil, fmt.Errorf("%d terminals are running in all sessions, the most allowed; end one of yours with pty_kill, or try later", maxTerminals)
}

func (s *Set) of(session string) []*Terminal {
	return slices.DeleteFunc(slices.Clone(s.all), func(t *Terminal) bool { return t.owner.Session != session })
}

// Start runs a plan that has been permitted, unless its workdir now leads somewhere else.
func (s *Set) Start(owner Owner, plan Plan, environment []string) (*Terminal, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errors.New("the host is stopping, so nothing was started")
	}
	if now, err := plan.directory(); err != nil || now != plan.Directory {
		return nil, fmt.Errorf("workdir %.200q no longer leads to %s, which was permitted; nothing was started", plan.Workdir, plan.Directory)
	}
	oldest, err := s.toMakeRoom(owner.Session)
	if err != nil {
		return nil, err
	}
	if err := s.guard.Start(grace); err != nil {
		return nil, fmt.Errorf("start the process that cleans up after terminals: %w", err)
	}
	t, cmd, err := start("pty_"+strings.ToLower(ulid.Make().String()), owner, plan, environment)
	if err != nil {
		return nil, err
	}
	s.guard.Add(cmd.Process.Pid)
	s.all = append(slices.DeleteFunc(s.all, func(other *Terminal) bool { return other == oldest }), t)

	s.running.Go(func() {
		t.run(cmd)
		s.guard.Remove(cmd.Process.Pid)
	})
	wanted, unwanted := context.WithCancel(s.life)
	delivered := make(chan struct{})
	s.waking.Go(func() {
		defer close(delivered)
		t.deliver(wanted)
	})
	s.watching.Go(func() {
		defer unwanted()
		if s.orphaned(t, delivered) {
			t.Kill()
			s.Forget(t)
		}
	})
	return t, nil
}

// orphaned reports true once t's session is deleted, and false once nothing is left of t to end.
func (s *Set) orphaned(t *Terminal, delivered <-chan struct{}) bool {
	for {
		select {
		case <-delivered:
			return false
		case <-time.After(ownerPoll):
		}
		if t.owner.Gone(s.life) {
			return true
		}
	}
}

// List returns a session's terminals, oldest first.
func (s *Set) List(session string) []*Terminal {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.of(session)
}

// Get finds one of a session's terminals. Another session's is as good as absent.
func (s *Set) Get(session, id string) (*Terminal, error) {
	for _, t := range s.List(session) {
		if t.Info().ID == id {
			return t, nil
		}
	}
	return nil, fmt.Errorf("id %.100q: this session has no such terminal; pty_list shows those it has", id)
}

// Forget drops a terminal and its output. A wake of it that is on its way still goes.
func (s *Set) Forget(t *Terminal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = slices.DeleteFunc(s.all, func(other *Terminal) bool { return other == t })
}

// Close ends every terminal, and tries briefly to tell those who wait for one.
func (s *Set) Close() {
	s.mu.Lock()
	s.closed = true
	for _, t := range s.all {
		t.kill(byShutdown)
	}
	s.mu.Unlock()
	s.running.Wait()
	defer time.AfterFunc(lastWord, s.end).Stop()
	s.waking.Wait()
	s.end()
	s.watching.Wait()
	s.guard.Close()
}
