package httptool

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/scheduler/scheduler/internal/config"
	"github.com/scheduler/scheduler/internal/tool/tooltest"
)

// awaitCallers waits until so many calls are waiting for shared requests.
func awaitCallers(b tooltest.Bench, want int) {
	b.Helper()
	s := clientOf(b).shared
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		got := 0
		s.mu.Lock()
		for _, f := range s.inFlight {
			got += f.callers
		}
		s.mu.Unlock()
		if got == want {
			return
		}
		if time.Now().After(deadline) {
			b.Fatalf("%d callers, want %d", got, want)
		}
	}
}

func TestWhoSharesAnAnswer(t *testing.T) {
	t.Parallel()
	url, _ := numbered(t, sayNumber)
	b, get := sharingBench(t, "http.* "+url+"/*").At(5), getting(url, "", "r.json")
	b.Want(get, "1")
	if v := b.Want(get, "1"); len(v.Calls) != 1 || v.Calls[0].Resource != url+"/" {
		t.Errorf("a shared call's trace is %+v", v.Calls)
	}
	b.At(4).Want(get, "1")
	b.At(6).Want(get, "2")
	b.Want(getting(url, "cache: false", "r.json"), "3")
	b.Want(getting(url, `headers: {authorization: "a"}`, "r.json"), "4")
	b.Want(getting(url, `headers: {authorization: "b"}`, "r.json"), "5")
	b.Want("[await "+get+", await "+get+"]", "[2,6]")
	b.Want(`tools.http.post("`+url+`").then(() => `+get+")", "8")
	clientOf(b).Configure(Settings{Credentials: []config.Credential{{URL: url + "/*", Headers: map[string]string{"X-Key": "a long secret"}}}})
	b.Want(get, "9")
	shared := clientOf(b).shared
	shared.mu.Lock()
	shared.window = time.Nanosecond
	shared.mu.Unlock()
	b.Want(get, "10")
}

func TestAResponseIsForgottenOnceItIsTooOldToShare(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newSharedRequests()
		finish := func(key string) {
			shared, _ := s.joinOrCreate(t.Context(), key, time.Now(), true)
			shared.response = new(response)
			s.finish(key, shared)
		}
		wantKept := func(want ...string) {
			t.Helper()
			synctest.Wait()
			s.mu.Lock()
			defer s.mu.Unlock()
			if got := s.finished.entries.Keys(); !slices.Equal(got, want) {
				t.Errorf("%q are kept, want %q", got, want)
			}
		}
		for range 2 {
			finish("old")
			time.Sleep(shareWindow / 2)
			finish("new")
			wantKept("old", "new")
			time.Sleep(shareWindow / 2)
			wantKept("new")
			time.Sleep(shareWindow)
			wantKept()
		}
	})
}

func TestEachSharerIsPermitted(t *testing.T) {
	t.Parallel()
	s := serve(t)
	b, get := sharingBench(t, "http.get "+s.URL+"/*"), getting(s.URL+"/go?to=/x", "", "r.body")
	b.Want(get, `"GET /x"`)
	b.Want(get, `"GET /x"`)
	b.Allow("http.get "+s.URL+"/go*").Want(get, "!after a redirect")
	b.Allow("http.get").Want(get, "!private_network")
	if n := s.requests.Load(); n != 2 {
		t.Errorf("%d requests, want one for each hop", n)
	}
}

func TestSharedRequestOutlivesItsFirstCallerAndEndsWithItsLast(t *testing.T) {
	if testing.Short() {
		t.Skip("a stopped check waits 2 s for the call that goes on")
	}
	t.Parallel()
	arrived, release, ended := make(chan bool, 2), make(chan bool), make(chan bool, 2)
	url, requests := numbered(t, func(n int, w http.ResponseWriter, r *http.Request) {
		arrived <- true
		select {
		case <-release:
			fmt.Fprint(w, n)
		case <-r.Context().Done():
			ended <- true
		}
	})
	b, get := sharingBench(t, "http.get "+url+"/*"), getting(url, "", "r.json")
	var wg sync.WaitGroup
	stop := b.Begin(get)
	<-arrived
	wg.Go(func() { b.Want(get, "1") })
	awaitCallers(b, 2)
	b.Want(getting(url, `timeout: "20ms"`, "r.json"), "!no full answer within the timeout of 20ms")
	stop()
	awaitCallers(b, 1)
	release <- true
	wg.Wait()

	stop = b.At(2).Begin(get)
	<-arrived
	stop()
	<-ended
	if n := requests.Load(); n != 2 {
		t.Errorf("%d requests, want 2", n)
	}
}

// A call with a timeout does not make the request itself, so it leaves by another path.
func TestSharedRequestOutlivesAFirstCallerWithATimeout(t *testing.T) {
	t.Parallel()
	release := make(chan bool)
	url, requests := numbered(t, func(n int, w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			fmt.Fprint(w, n)
		case <-r.Context().Done():
		}
	})
	b := sharingBench(t, "http.get "+url+"/*")
	stop := b.Begin(getting(url, `timeout: "1h"`, "r.json"))
	awaitCallers(b, 1)
	var wg sync.WaitGroup
	wg.Go(func() { b.Want(getting(url, "", "r.json"), "1") })
	awaitCallers(b, 2)
	stop()
	awaitCallers(b, 1)
	close(release)
	wg.Wait()
	if n := requests.Load(); n != 1 {
		t.Errorf("%d requests, want 1", n)
	}
}

func TestRedirectToTheSameURLIsSentAfresh(t *testing.T) {
	t.Parallel()
	url, _ := numbered(t, func(n int, w http.ResponseWriter, r *http.Request) {
		if n == 1 {
			http.Redirect(w, r, "/", http.StatusFound)
			return
		}
		fmt.Fprint(w, n)
	})
	sharingBench(t, "http.get "+url+"/*").Want(getting(url, "", "r.json"), "2")
}

func TestSendersDenialIsNotShared(t *testing.T) {
	t.Parallel()
	proxy, _ := numbered(t, sayNumber)
	b := sharingBench(t, "http.get")
	resolve := make(chan struct{})
	useProxy(b, proxy, func() []netip.Addr {
		<-resolve
		return []netip.Addr{loopback}
	})
	get := getting("http://inside.example.com/", "", "r.json")
	var checks sync.WaitGroup
	checks.Go(func() { b.Want(get, "!private_network") })
	awaitCallers(b, 1)
	checks.Go(func() { b.WithRules(`{"private_network":"allow"}`).Want(get, "1") })
	awaitCallers(b, 2)
	close(resolve)
	checks.Wait()
}
