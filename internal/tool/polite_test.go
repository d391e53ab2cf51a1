package tool

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestRevalidation(t *testing.T) {
	t.Parallel()
	const noon, before = "Fri, 01 Jan 2027 12:00:00 GMT", "Fri, 01 Jan 2027 11:59:00 GMT"
	type h = map[string]string
	const kept, fetched = `[200,1,"2"]`, `[200,2,"2"]`
	for name, c := range map[string]struct {
		header        h
		options, want string
	}{
		"ETag":            {h{"Etag": `W/"a"`}, "", kept},
		"an old date":     {h{"Last-Modified": before}, "", kept},
		"a new date":      {h{"Last-Modified": noon}, "", fetched},
		"and an ETag":     {h{"Last-Modified": noon, "Etag": `"a"`}, "", fetched},
		"new when cached": {h{"Last-Modified": before, "Age": "60"}, "", fetched},
		"max-age alone":   {h{"Cache-Control": "max-age=600"}, "", fetched},
		"no-store":        {h{"Etag": `"a"`, "Cache-Control": "private, No-Store"}, "", fetched},
		"cache: false":    {h{"Etag": `"a"`}, "cache: false", fetched},
		"other headers":   {h{"Etag": `"a"`}, `headers: {authorization: "b"}`, fetched},
		"own validator":   {h{"Etag": `"a"`}, `headers: {"if-none-match": '"a"'}`, `[304,null,"2"]`},
		"another's 304":   {h{"Etag": `"$N"`}, "", `[200,3,"3"]`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url, _ := numbered(t, func(n int, w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Date", noon)
				w.Header().Set("X-N", fmt.Sprint(n))
				for name, value := range c.header {
					w.Header().Set(name, strings.ReplaceAll(value, "$N", fmt.Sprint(n)))
				}
				if r.Header.Get("If-None-Match")+r.Header.Get("If-Modified-Since") != "" {
					w.WriteHeader(http.StatusNotModified)
				}
				fmt.Fprint(w, n)
			})
			b := newBench(t, Options{}, "", "http.get "+url+"/*")
			b.at(1).want(getting(url, "", "r.json"), "1")
			b.at(2).want(getting(url, c.options, `[r.status, r.json, r.headers["x-n"]]`), c.want)
		})
	}
}

func TestRevalidationSeesEveryChange(t *testing.T) {
	t.Parallel()
	var version, bodies atomic.Int32
	url, _ := numbered(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		tag := fmt.Sprintf(`"%d"`, version.Load())
		w.Header().Set("Etag", tag)
		w.Header().Set("Cache-Control", "max-age=600")
		switch {
		case version.Load() == 0:
			w.WriteHeader(http.StatusBadGateway)
		case r.Header.Get("If-None-Match") == tag:
			w.WriteHeader(http.StatusNotModified)
		default:
			bodies.Add(1)
			fmt.Fprint(w, version.Load())
		}
	})
	b := newBench(t, Options{}, "", "http.get "+url+"/*")
	for i, v := range []int32{1, 1, 1, 2, 0, 2, 1} {
		version.Store(v)
		b.at(int64(i)).want(getting(url, "", "r.ok ? r.json : 0"), fmt.Sprint(v))
	}
	if n := bodies.Load(); n != 3 {
		t.Errorf("%d bodies were sent, want 3", n)
	}
}

func TestRetryAfter(t *testing.T) {
	t.Parallel()
	url, requests := numbered(t, func(n int, w http.ResponseWriter, r *http.Request) {
		if n == 1 {
			w.Header().Set("Retry-After", "86400")
			w.WriteHeader(http.StatusTooManyRequests)
		}
		fmt.Fprint(w, n)
	})
	b := newBench(t, Options{}, "", "http.* "+url+"/*")
	const then = `[r.status, r.json, r.headers["retry-after"] <= 900]`
	b.at(1).want(getting(url, "", then), "[429,1,false]")
	b.at(2).want(getting(url, "", then), "[429,1,true]")
	b.want(getting(url+"/other", `headers: {accept: "a/b"}`, then), "[429,null,true]")
	b.want(`tools.http.post("`+url+`").then(r => r.status)`, "429")
	v := b.want(getting(url, "", `{ throw new Error("refused") }`), "!refused")
	if v.RetryAfter <= 0 || v.RetryAfter > maxRetryAfter || requests.Load() != 1 {
		t.Errorf("RetryAfter is %s, after %d requests", v.RetryAfter, requests.Load())
	}
	b.want(getting(url, `headers: {authorization: "b"}`, "r.json"), "2")
	b.want(getting(url, "cache: false", "r.json"), "3")
	b.network().refusals.get(url).until = time.Now()
	b.want(getting(url, "", "r.json"), "4")
}

func TestA403StopsRequestsOnlyWithRetryAfter(t *testing.T) {
	t.Parallel()
	url, _ := numbered(t, func(n int, w http.ResponseWriter, _ *http.Request) {
		if n == 2 {
			w.Header().Set("Retry-After", "600")
		}
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, n)
	})
	b := newBench(t, Options{}, "", "http.get "+url+"/*")
	for i, want := range []string{"1", "2", "2"} {
		b.at(int64(i+1)).want(getting(url, "", "r.json"), want)
	}
}

// The names are never looked up or dialled: the proxy answers for them.
func TestProxy(t *testing.T) {
	proxy, requests := numbered(t, func(_ int, w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RequestURI) })
	t.Setenv("HTTP_PROXY", proxy)
	t.Setenv("http_proxy", proxy)
	t.Setenv("NO_PROXY", "direct.example.com")
	t.Setenv("no_proxy", "direct.example.com")
	b := patient(t, "http.get")
	b.network().lookup = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		if host == "inside.example.com" {
			return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
		}
		return nil, errors.New("no such host")
	}
	b.want(getting("http://site.example.com/a", "", "r.body"), `"http://site.example.com/a"`)
	b.want(getting(proxy, "", "r.body"), "!private_network")

	inside, trusted := getting("http://inside.example.com/", "", "r.ok"), b
	must(t, json.Unmarshal([]byte(`{"private_network":"allow"}`), &trusted.check.Policy.Config))
	b.want(inside, "!private_network")
	trusted.want(inside, "true")
	b.want(inside, "!private_network") // though the answer is at hand
	if n := requests.Load(); n != 2 {
		t.Errorf("%d requests reached the proxy, want 2", n)
	}
	if via, err := b.network().proxy(&url.URL{Scheme: "http", Host: "direct.example.com"}); via != nil || err != nil {
		t.Errorf("NO_PROXY gives %v, %v", via, err)
	}
}

func TestExtraAuthorities(t *testing.T) {
	s := httptest.NewTLSServer(&server{})
	defer s.Close()
	_, _ = x509.SystemCertPool() // it is read once, and must not take this test's variables for good
	dir := tree(t, map[string]string{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}))})
	file := filepath.Join(dir, "ca.pem")
	for name, value := range map[string]string{"SSL_CERT_FILE": file, "SSL_CERT_DIR": dir, "NODE_EXTRA_CA_CERTS": file} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, value)
			newBench(t, Options{}, "", "http.get "+s.URL).want(getting(s.URL, "", "r.ok"), "true")
		})
	}
}
