// Command bench measures the real binary, River, and the bare cost of the SQL
// on one private Postgres with durability on. It needs Linux, for /proc.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/scheduler/scheduler/internal/localpg"
)

// row is one measurement.
type row struct {
	name    string
	measure func(*lab)
}

// rows are the measurements, in the order in which they run.
var rows = []row{
	{"quiet", quiet},
	{"oneshots", oneShots},
	{"steady", steady},
	{"http", fetching},
	{"policy", policyCost},
	{"lag", lightLag},
	{"million", loadedLag},
	{"slow", slowHost},
	{"runaway", runaways},
	{"idle", idle},
	{"scale", scale},
	{"page", pageReads},
	{"fleet", fleet},
	{"uptime", uptime},
	{"wakes", wakeBursts},
	{"digest", digests},
	{"pace", rateLimited},
	{"feed", largeFeeds},
	{"bulk", bulk},
	{"growth", growth},
	{"takeover", takeover},
}

// lab is what the measurements share.
type lab struct {
	ctx       context.Context
	dir       string
	binary    string
	postgres  string
	due       int  // checks in a burst
	rounds    int  // bursts, of which the median counts
	peers     bool // measure River and the ceiling too
	databases int
	cleanups  []func()
}

// stop is the panic by which a measurement gives up.
type stop struct{ error }

func check(err error) {
	if err != nil {
		panic(stop{err})
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func main() {
	rows = append(rows, faultRows...)
	var names []string
	for _, row := range rows {
		names = append(names, row.name)
	}
	l := new(lab)
	only := flag.String("only", strings.Join(names, ","), "the rows to measure")
	flag.IntVar(&l.due, "due", 50000, "checks due at once")
	flag.IntVar(&l.rounds, "rounds", 5, "bursts, of which the median counts")
	flag.BoolVar(&l.peers, "peers", true, "also measure River and the ceiling")
	flag.Parse()
	chosen := strings.Split(*only, ",")
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			fmt.Fprintf(os.Stderr, "-only %q: choose from %s\n", name, strings.Join(names, ", "))
			os.Exit(2)
		}
	}
	if err := l.run(chosen); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (l *lab) run(chosen []string) (err error) {
	defer func() {
		if p := recover(); p != nil {
			s, ours := p.(stop)
			if !ours {
				panic(p)
			}
			err = s.error
		}
	}()
	var cancel context.CancelFunc
	l.ctx, cancel = signal.NotifyContext(context.Background(), os.Interrupt)
	defer cancel()
	l.dir = must(os.MkdirTemp("", "scheduler-bench-"))
	defer func() { err = errors.Join(err, os.RemoveAll(l.dir)) }()

	l.binary = filepath.Join(l.dir, "scheduler")
	build := exec.CommandContext(l.ctx, "go", "build", "-o", l.binary, "./cmd/scheduler")
	build.Dir, build.Env, build.Stderr = "..", append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	check(build.Run())
	postgres := must(localpg.Start(l.ctx, localpg.Options{Dir: l.dir, Log: zap.NewNop()}))
	defer func() { err = errors.Join(err, postgres.Stop()) }()
	defer l.clean()
	l.postgres = postgres.URL()

	fmt.Printf("%d cores, %s, Postgres %s\n", runtime.NumCPU(), runtime.Version(), one[string](l.database(), `
		SELECT current_setting('server_version') || ', fsync ' || current_setting('fsync') || ', synchronous_commit ' || current_setting('synchronous_commit')`))
	for _, row := range rows {
		if slices.Contains(chosen, row.name) {
			fmt.Printf("\n== %s\n", row.name)
			row.measure(l)
			l.clean()
		}
	}
	return nil
}

// later has do run when the present contender is done.
func (l *lab) later(do func()) { l.cleanups = append(l.cleanups, do) }

func (l *lab) clean() {
	for _, do := range slices.Backward(l.cleanups) {
		do()
	}
	l.cleanups = nil
}

func (l *lab) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-l.ctx.Done():
		check(l.ctx.Err())
	}
}

func (l *lab) until(what string, holds func() bool) {
	for end := time.Now().Add(5 * time.Minute); !holds(); l.sleep(20 * time.Millisecond) {
		if time.Now().After(end) {
			check(errors.New("never happened: " + what))
		}
	}
}

// expect keeps a figure from being reported for work that was not done.
func expect(what string, got, want int) {
	if got != want {
		check(fmt.Errorf("%s: %d, want %d", what, got, want))
	}
}

func report(what, format string, args ...any) {
	fmt.Printf("%-52s %s\n", what, fmt.Sprintf(format, args...))
}

// median takes n samples.
func median(n int, sample func() float64) float64 {
	samples := make([]float64, n)
	for i := range samples {
		samples[i] = sample()
	}
	return middle(samples)
}

// middle gives the median.
func middle(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }
