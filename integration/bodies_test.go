package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/schedule"
)

// applySet posts a body to /v1/apply, approved.
func (s *server) applySet(set object) []apitype.Applied {
	s.t.Helper()
	body, err := json.Marshal(set)
	must(s.t, err)
	resp, reply := s.curl("POST /v1/apply?approve=true", s.Token, bytes.NewReader(body))
	if resp.StatusCode != http.StatusOK {
		s.t.Fatalf("apply answered %d %.300s", resp.StatusCode, reply)
	}
	var page apitype.Page[apitype.Applied]
	must(s.t, json.Unmarshal(reply, &page))
	return page.Items
}

func daily(i int, prompt string) object {
	return object{"name": fmt.Sprint("daily", i), "sessionID": "ops", "when": object{"every": "24h"}, "prompt": prompt}
}

func TestSlowSendersHoldUpNobody(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	server := s.serve()
	const size = 30 << 20
	for _, token := range []string{server.Token, s.agentToken(), s.agentToken()} {
		head := fmt.Sprintf("POST /v1/apply HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", token, size)
		server.open(head + strings.Repeat(" ", size-1))
	}
	prompt := strings.Repeat("x", 200<<10)
	ids := server.addAll(15, func(i int) object { return daily(i, prompt) })
	if server.get(ids[14]).Action.Prompt != prompt {
		t.Error("the prompt did not arrive whole")
	}
}

func TestLargeSchedulesComeInShorterPages(t *testing.T) {
	t.Parallel()
	server := newSite(t).serve()
	prompt := strings.Repeat("x", 250<<10)
	ids := server.addAll(40, func(i int) object { return daily(i, prompt) })

	_, reply := server.curl("GET /v1/schedules?limit=1000", server.Token, nil)
	var page apitype.Page[schedule.Schedule]
	must(t, json.Unmarshal(reply, &page))
	if len(reply) > 5<<20 || page.NextCursor == "" {
		t.Errorf("a page has %d bytes, and the cursor %q", len(reply), page.NextCursor)
	}
	all, err := server.List(t.Context(), apitype.Filter{})
	must(t, err)
	if len(all) != len(ids) {
		t.Fatalf("%d schedules were listed, want %d", len(all), len(ids))
	}
	for i, got := range all {
		if got.ID != ids[i] {
			t.Errorf("place %d has %s, want %s", i, got.ID, ids[i])
		}
	}
}

// The sets are larger than what an apply writes at once.
func TestApplyOfManyIsAllOrNone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.configure("limits: {schedulesPerSession: 2500}")
	server := s.serve()
	apply := func(from, to int, prompt func(i int) string) (changes map[string]int, problem apitype.Error) {
		var specs []object
		for i := from; i < to; i++ {
			specs = append(specs, daily(i, prompt(i)))
		}
		body, _ := json.Marshal(object{"schedules": specs, "source": "set", "prune": true})
		_, reply := server.curl("POST /v1/apply", s.agentToken(), bytes.NewReader(body))
		var page apitype.Page[apitype.Applied]
		must(t, json.Unmarshal(reply, &page))
		must(t, json.Unmarshal(reply, &problem))
		changes = map[string]int{}
		for _, applied := range page.Items {
			changes[applied.Change]++
		}
		return changes, problem
	}
	first := func(i int) string { return fmt.Sprint("First ", i) }
	second := func(i int) string { return fmt.Sprint("Second ", i) }

	changes, problem := apply(0, 2500, first)
	if changes[apitype.Created] != 2500 {
		t.Fatalf("got %v, %v", changes, problem.Detail)
	}
	_, problem = apply(1200, 3800, second)
	if problem.Index == nil || *problem.Index != 2500 || problem.Code != apitype.Conflict {
		t.Fatalf("past the quota: got %q, want a conflict at index 2500", problem.Detail)
	}
	changes, problem = apply(1200, 3700, second)
	if fmt.Sprint(changes) != "map[created:1200 removed:1200 updated:1300]" {
		t.Fatalf("got %v, %v", changes, problem.Detail)
	}
	all, err := server.List(t.Context(), apitype.Filter{})
	must(t, err)
	if len(all) != 2500 {
		t.Fatalf("%d schedules are left, want 2500", len(all))
	}
	for i, got := range all {
		if got.Name != fmt.Sprint("daily", 1200+i) || got.Action.Prompt != second(1200+i) {
			t.Errorf("place %d has %s, with the prompt %q", i, got.Name, got.Action.Prompt)
		}
	}
}
