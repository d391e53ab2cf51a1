package parallel

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestRangesCoverEachNumberOnce(t *testing.T) {
	for _, n := range []int{0, 1, 7, 8, 1000} {
		visits := make([]int, n)
		err := Ranges(n, 7, func(start, end int) error {
			for i := start; i < end; i++ {
				visits[i]++
			}
			return nil
		})
		if err != nil || !slices.Equal(visits, slices.Repeat([]int{1}, n)) {
			t.Errorf("%d numbers: visits %v, error %v", n, visits, err)
		}
	}
}

func TestTheEarliestStepGivesTheErrorThoughItFailsLast(t *testing.T) {
	early := errors.New("early")
	laterHasFailed := make(chan struct{})
	err := Each(100, func(i int) error {
		switch i {
		case 3:
			<-laterHasFailed
			return early
		case 50:
			defer close(laterHasFailed)
			return errors.New("late")
		}
		return nil
	})
	if !errors.Is(err, early) {
		t.Errorf("got %v, want %v", err, early)
	}
}

func TestAPipelineFinishesInOrderUntilAStepFails(t *testing.T) {
	broken := errors.New("broken")
	for n, wantErr := range map[int]error{3: nil, 9: broken} {
		var finished []int
		err := Pipeline(n, func(i int) (func() error, error) {
			if i == 3 {
				return nil, broken
			}
			return func() error {
				finished = append(finished, i)
				return nil
			}, nil
		})
		if !errors.Is(err, wantErr) || !slices.Equal(finished, []int{0, 1, 2}) {
			t.Errorf("%d steps: finished %v, error %v", n, finished, err)
		}
	}
}

func TestAPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, "broken step") {
			t.Errorf("recovered %q", got)
		}
	}()
	_ = Each(10, func(int) error { panic("broken step") })
}
