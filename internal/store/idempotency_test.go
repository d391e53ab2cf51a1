package store

import (
	"reflect"
	"testing"

	"github.com/scheduler/scheduler/internal/pgtest"
)

func TestACreationThatAReleaseStoredIsReadWhole(t *testing.T) {
	t.Parallel()
	s := open(t, pgtest.URL(t))
	_, err := s.pool.Exec(t.Context(), `INSERT INTO scheduler.idempotency_keys VALUES ('key', 'sch_1', $1)`,
		`{"specHash":"aGFzaA==","salt":"s","warnings":["w"],"firstCheck":"at 0","grants":["http.get"]}`)
	ok(t, err)
	got, err := s.Creation(t.Context(), []byte("key"))
	ok(t, err)
	want := Creation{KeyHash: []byte("key"), ScheduleID: "sch_1", SpecHash: []byte("hash"), Salt: "s"}
	want.FirstReply = FirstReply{Warnings: []string{"w"}, FirstCheck: "at 0", Grants: []string{"http.get"}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
