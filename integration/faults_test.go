package integration

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/localpg"
	"github.com/scheduler/scheduler/schedule"
)

var (
	faultSeed   = flag.Uint64("faults.seed", 1, "decides the order, victims and timing of the faults")
	faultRounds = flag.Int("faults.rounds", 1, "how often each fault strikes; a round takes about 30 s")
)

// pastLease is longer than a server's leases last.
const pastLease = 17 * time.Second

// dice are seeded, and safe for concurrent use.
type dice struct {
	mu sync.Mutex
	*rand.Rand
}

func newDice(stream uint64) *dice { return &dice{Rand: rand.New(rand.NewPCG(*faultSeed, stream))} }

func (d *dice) roll(n int) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.IntN(n)
}

// linger lets up to most pass. It paces the faults and waits for nothing.
func (d *dice) linger(most time.Duration) { time.Sleep(time.Duration(d.roll(int(most)))) }

// cluster is three servers on one durable Postgres, each behind a link of its own.
type cluster struct {
	t        *testing.T
	dice     *dice
	postgres string // its folder
	sites    [3]*site
	links    [3]*link
	servers  [3]atomic.Pointer[server]
}

func newCluster(t *testing.T, config string) *cluster {
	c := &cluster{t: t, dice: newDice(1), postgres: newPrivateSite(t).data("")}
	postgres, err := localpg.Start(t.Context(), localpg.Options{Dir: c.postgres})
	must(t, err)
	t.Cleanup(func() { must(t, postgres.Stop()) })
	for i := range c.sites {
		c.links[i], c.sites[i] = newLink(t, postgres.URL()), newPrivateSite(t)
		c.sites[i].configure(config)
		c.sites[i].useDatabase(c.links[i].URL)
		c.servers[i].Store(c.sites[i].serve())
	}
	return c
}

func (c *cluster) ready(i int) {
	s := c.servers[i].Load()
	eventually(c.t, "the server to be ready", func() bool {
		resp, _ := s.curl("GET /readyz", s.Token, nil)
		return resp.StatusCode == http.StatusOK
	})
}

// faults each strike server i, or what it depends on, and leave it working again.
func (c *cluster) faults() map[string]func(i int) {
	return map[string]func(int){
		"kill -9": func(i int) {
			c.servers[i].Load().kill()
			c.servers[i].Store(c.sites[i].serve())
		},
		"restart": func(i int) {
			c.servers[i].Load().stop()
			c.servers[i].Store(c.sites[i].serve())
		},
		"dropped connections": func(i int) {
			for range 8 {
				c.links[i].setCut(false)
				c.dice.linger(200 * time.Millisecond)
			}
		},
		"cut off from Postgres": func(i int) {
			c.links[i].setCut(true)
			c.dice.linger(3 * time.Second)
			c.links[i].setCut(false)
		},
		"killed worker": func(i int) {
			eventually(c.t, "a worker to kill", func() bool {
				workers := workersOf(c.t, c.servers[i].Load().cmd.Process.Pid)
				if len(workers) == 0 { // a trial starts one
					c.servers[i].Load().curl("POST /v1/try", c.servers[i].Load().Token, strings.NewReader(`{"if": {"code": "return false"}}`))
				}
				return len(workers) > 0 && syscall.Kill(workers[0], syscall.SIGKILL) == nil
			})
		},
		"Postgres crash": func(int) {
			pid := c.postmaster()
			must(c.t, syscall.Kill(pid, syscall.SIGKILL))
			eventually(c.t, "another Postgres", func() bool { return c.postmaster() != pid && c.postmaster() != 0 })
		},
	}
}

func (c *cluster) postmaster() int {
	text, _ := os.ReadFile(filepath.Join(c.postgres, "cluster", "data", "postmaster.pid")) // it goes during a restart
	pid, _ := strconv.Atoi(strings.SplitN(string(text), "\n", 2)[0])
	return pid
}

// workersOf lists the children of a server, but for the shell that waits for its death.
func workersOf(t testing.TB, parent int) (pids []int) {
	out, err := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "args=").Output()
	must(t, err)
	for line := range strings.Lines(string(out)) {
		var pid, ppid int
		var program string
		if _, err := fmt.Sscan(line, &pid, &ppid, &program); err == nil && ppid == parent && program != "/bin/sh" {
			pids = append(pids, pid)
		}
	}
	return pids
}

// round freezes one server past its leases, and meanwhile brings every other fault on the rest.
func (c *cluster) round(busy func(i int)) {
	frozen := c.dice.roll(3)
	victim := c.servers[frozen].Load().cmd.Process
	busy(frozen)
	must(c.t, victim.Signal(syscall.SIGSTOP))
	defer func() { must(c.t, victim.Signal(syscall.SIGCONT)) }()
	thaw := time.Now().Add(pastLease)
	faults := c.faults()
	names := slices.Sorted(maps.Keys(faults))
	c.dice.Shuffle(len(names), func(a, b int) { names[a], names[b] = names[b], names[a] })
	for _, name := range names {
		c.dice.linger(3 * time.Second)
		i := (frozen + 1 + c.dice.roll(2)) % 3
		c.t.Logf("server %d, while %d is frozen: %s", i, frozen, name)
		busy(i)
		faults[name](i)
		c.ready(i)
	}
	time.Sleep(time.Until(thaw))
}

// meddle edits, pauses, resumes, runs and deletes schedules until ctx ends. Any
// request may fail, and may have taken effect all the same.
func (c *cluster) meddle(ctx context.Context, w *world, ids []string) (doomed map[string]bool) {
	doomed = map[string]bool{}
	for dice, version := newDice(2), 1; ctx.Err() == nil; version++ {
		dice.linger(150 * time.Millisecond)
		s, feed := c.servers[dice.roll(3)].Load(), dice.roll(len(ids))
		request, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
		switch roll := dice.roll(20); {
		case roll < 5:
			_, _ = s.Edit(request, ids[feed], object{"if": w.condition(feed, version), "keepState": true}, apitype.Consent{Approve: true})
		case roll < 8:
			_, _ = s.Edit(request, ids[feed], object{"prompt": fmt.Sprint("Look ", version, ".")}, apitype.Consent{})
		case roll < 19:
			type verb = func(context.Context, string) (schedule.Schedule, error)
			pause := func(ctx context.Context, id string) (schedule.Schedule, error) {
				return s.Pause(ctx, id, apitype.Pause{})
			}
			_, _ = []verb{pause, s.Resume, s.Resume, s.RunNow}[dice.roll(4)](request, ids[feed])
		case len(doomed) < len(ids)/5:
			doomed[ids[feed]] = true
			_ = s.Remove(request, ids[feed])
		}
		cancel()
	}
	return doomed
}

func TestNothingIsLostUnderFaults(t *testing.T) {
	t.Parallel()
	const schedules = 30
	w, luck := newWorld(t), newDice(3)
	var calm atomic.Bool
	w.beforeFeed = func(*http.Request) { luck.linger(400 * time.Millisecond) }
	w.receive = func(out http.ResponseWriter, r *http.Request, keep func()) {
		switch roll := luck.roll(20); {
		case calm.Load() || roll > 4:
			keep()
		case roll == 0: // stalls
			<-r.Context().Done()
		case roll < 3: // takes the wake and hangs up
			keep()
			panic(http.ErrAbortHandler)
		default:
			out.WriteHeader(http.StatusInternalServerError)
		}
	}
	c := newCluster(t, w.config())
	ids := make([]string, schedules)
	for feed := range ids {
		w.happen(feed, 1)
		spec := object{
			"when": object{"every": "1s", "jitter": "900ms"}, "sessionID": fmt.Sprint("s", feed%4), "if": w.condition(feed, 0), "prompt": "Look.",
		}
		maps.Copy(spec, routes[feed%len(routes)].fields)
		ids[feed] = c.servers[feed%3].Load().add(spec)
	}

	storm, endStorm := context.WithCancel(t.Context())
	var weather sync.WaitGroup
	defer weather.Wait()
	defer endStorm()
	var doomed map[string]bool
	weather.Go(func() { doomed = c.meddle(storm, w, ids) })
	weather.Go(func() {
		for dice := newDice(4); storm.Err() == nil; dice.linger(60 * time.Millisecond) {
			w.happen(dice.roll(schedules), 1)
		}
	})
	// A run that a server is asked for is mostly its own, so a fault finds it at work.
	busy := func(i int) {
		for range 4 {
			_, _ = c.servers[i].Load().RunNow(storm, ids[c.dice.roll(schedules)]) // it may have been deleted
		}
		c.dice.linger(100 * time.Millisecond)
	}
	for range *faultRounds {
		c.round(busy)
	}
	endStorm()
	weather.Wait()
	calm.Store(true)

	for i := range c.servers {
		c.ready(i)
	}
	var found []string
	defer func() {
		if t.Failed() {
			t.Logf("with -faults.seed %d:\n%s", *faultSeed, strings.Join(found, "\n"))
		}
	}()
	// A violation never goes away, but for a wake that is still to come.
	eventually(t, "every guarantee to hold", func() bool {
		s, endings := c.servers[0].Load(), map[string]ending{}
		for feed, id := range ids {
			endings[id] = ending{events: w.happen(feed, 0), deleted: true}
			if doomed[id] {
				continue
			}
			got, err := s.Get(t.Context(), id)
			if err == nil && got.Status == schedule.Paused {
				_, err = s.Resume(t.Context(), id)
			}
			if err != nil {
				found = []string{err.Error()}
				return false
			}
			endings[id] = w.ending(got, feed)
		}
		found = nil
		for receiver, ids := range receiversOf(ids) {
			own := maps.Clone(endings)
			maps.DeleteFunc(own, func(id string, _ ending) bool { return !slices.Contains(ids, id) })
			for _, violation := range violations(w.receivedBy(receiver), own) {
				found = append(found, receiver+": "+violation)
			}
		}
		return len(found) == 0
	})
	for receiver := range receiversOf(ids) {
		all := w.receivedBy(receiver)
		wakes, _ := unpack(all)
		deliveries, digests := map[string]bool{}, map[string]bool{}
		for _, r := range all {
			deliveries[r.id] = true
			if r.members != nil {
				digests[r.id] = true
			}
		}
		t.Logf("%s: %d wakes in %d deliveries, of which %d digests; %d resends", receiver, len(wakes), len(deliveries), len(digests), len(all)-len(deliveries))
		if holds := receiver == "batched" || receiver == "right"; holds && len(digests) == 0 {
			t.Errorf("%s got no digest for the faults to have met", receiver)
		}
		kept := slices.DeleteFunc(receiversOf(ids)[receiver], func(id string) bool { return doomed[id] })
		if len(wakes) < 2*len(kept) {
			t.Errorf("%s got only %d wakes: too few for the faults to have met any", receiver, len(wakes))
		}
	}
}

// routes are the ways that the schedules' wakes take, in turn. Each ends at receivers of the [world].
var routes = []struct {
	fields    object
	receivers []string
}{
	{object{"target": "hook"}, []string{"hook"}},
	{object{"target": "batched"}, []string{"batched"}},
	{object{"target": "hook", "cooldown": "3s"}, []string{"hook"}},
	{object{"target": "both", "sessionID": "shared"}, []string{"left", "right"}},
	{object{"target": "hook"}, []string{"hook"}},
}

// receiversOf returns the schedules whose wakes each receiver is to get.
func receiversOf(ids []string) map[string][]string {
	schedules := map[string][]string{}
	for feed, id := range ids {
		for _, receiver := range routes[feed%len(routes)].receivers {
			schedules[receiver] = append(schedules[receiver], id)
		}
	}
	return schedules
}
