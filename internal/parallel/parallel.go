// Package parallel spreads a long loop over a few goroutines. The loop ends as it would on one:
// with the error of its earliest step that fails, and with any panic in the caller's goroutine.
package parallel

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Width is how many steps run at once. It is small and fixed, since each step holds memory and perhaps
// a connection, and a server has other work for its processors.
const Width = 4

// Each calls do with each number from 0 to n-1, and returns when all calls have ended.
// Steps are handed out in order, until one has failed.
func Each(n int, do func(i int) error) error {
	if n == 1 {
		return do(0)
	}
	var next atomic.Int64
	var failed atomic.Bool
	failures := make([]failure, min(n, Width))
	var workers sync.WaitGroup
	for w := range failures {
		workers.Go(func() {
			for !failed.Load() {
				i := int(next.Add(1) - 1)
				if i >= n {
					return
				}
				if err := catch(do, i); err != nil {
					failures[w] = failure{step: i, err: err}
					failed.Store(true)
				}
			}
		})
	}
	workers.Wait()

	first := failure{step: n}
	for _, f := range failures {
		if p, ok := errors.AsType[panicked](f.err); ok {
			panic(p)
		}
		if f.err != nil && f.step < first.step {
			first = f
		}
	}
	return first.err
}

// Ranges is [Each] for steps that take size numbers at a time, from start to end-1.
func Ranges(n, size int, do func(start, end int) error) error {
	return Each((n+size-1)/size, func(i int) error { return do(i*size, min((i+1)*size, n)) })
}

// Pipeline runs steps that have two parts: prepare(i), and then the function that it returns.
// The second parts run one after the other, in order, and each while the next step is prepared.
func Pipeline(n int, prepare func(i int) (finish func() error, err error)) error {
	finish := func() error { return nil }
	for i := range n {
		var next func() error
		parts := []func() error{finish, func() (err error) {
			next, err = prepare(i)
			return err
		}}
		if err := Each(len(parts), func(part int) error { return parts[part]() }); err != nil {
			return err
		}
		finish = next
	}
	return finish()
}

type failure struct {
	step int
	err  error
}

// panicked is the value of a step's panic, with its stack.
type panicked string

func (p panicked) Error() string { return string(p) }

func catch(do func(int) error, i int) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = panicked(fmt.Sprintf("%v\n%s", value, debug.Stack()))
		}
	}()
	return do(i)
}
