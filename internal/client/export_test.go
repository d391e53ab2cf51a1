package client

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/scheduler/scheduler/internal/apitype"
)

func TestExportFromAnOlderServerReadsItsList(t *testing.T) {
	older := http.NewServeMux()
	older.HandleFunc("GET /v1/schedules", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("cursor") == "" {
			_, _ = fmt.Fprint(w, `{"items": [{"name": "first", "status": "paused", "state": {"name": 1}}], "nextCursor": "7"}`)
			return
		}
		_, _ = fmt.Fprintf(w, `{"items": [{"name": "after %s", "status": "active"}]}`, r.FormValue("cursor"))
	})
	server := httptest.NewServer(older)
	defer server.Close()

	var got []string
	err := Client{URL: server.URL}.Export(t.Context(), apitype.Filter{}, func(page []apitype.Exported) {
		for _, one := range page {
			got = append(got, fmt.Sprint(one.Name, " is ", one.Status))
		}
	})
	if want := []string{"first is paused", "after 7 is active"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
