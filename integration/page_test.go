package integration

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (s *site) link() string {
	s.t.Helper()
	link, _ := s.printed(0, "open", "--print")
	return strings.TrimSpace(link)
}

func pageRequest(t *testing.T, method, url, body string, headers ...string) (*http.Response, string) {
	t.Helper()
	req, err := http.NewRequest(method, url, strings.NewReader(body))
	must(t, err)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	must(t, err)
	return resp, string(text)
}

func useLink(t *testing.T, link string, headers ...string) (*http.Response, string) {
	t.Helper()
	url, code, _ := strings.Cut(link, "#sign-in=")
	resp, body := pageRequest(t, "POST", url+"page/sign-in", `{"code": "`+code+`"}`, headers...)
	var reply struct{ Key string }
	must(t, json.Unmarshal([]byte(body), &reply))
	return resp, reply.Key
}

func TestPageSignIn(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.configure(twoAgents)
	server := site.serve()
	id := server.add(object{"name": "private-name", "when": object{"every": "30d"}, "prompt": "p"})
	if resp, body := server.curl("POST /v1/sign-in-links", annToken, nil); resp.StatusCode != http.StatusForbidden {
		t.Errorf("an agent asks for a link: %d %s", resp.StatusCode, body)
	}
	resp, _ := pageRequest(t, "GET", server.URL+"/", "")
	if policy := resp.Header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}

	link := site.link()
	if resp, _ := useLink(t, link, "Sec-Fetch-Site", "cross-site"); resp.StatusCode != http.StatusForbidden {
		t.Errorf("signing in from another site: %d", resp.StatusCode)
	}
	resp, key := useLink(t, link)
	cookie := resp.Cookies()[0]
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || cookie.Secure {
		t.Errorf("the cookie is %v", cookie)
	}
	if resp, _ := useLink(t, link); resp.StatusCode != http.StatusUnauthorized || len(resp.Cookies()) != 0 {
		t.Errorf("a link's second use: %d", resp.StatusCode)
	}
	if resp, _ := useLink(t, site.link(), "Origin", "https://scheduler.example", "Sec-Fetch-Site", "same-origin"); !resp.Cookies()[0].Secure {
		t.Error("behind TLS, the cookie is not Secure")
	}

	both := []string{"Cookie", cookie.Name + "=" + cookie.Value, "Scheduler-Page-Key", key}
	want := func(status int, url, line string, headers ...string) {
		t.Helper()
		method, path, _ := strings.Cut(line, " ")
		resp, body := pageRequest(t, method, url+path, "", headers...)
		if resp.StatusCode != status || status != 200 && strings.Contains(body, "private-name") {
			t.Errorf("%s with %q: %d %s, want %d", line, headers, resp.StatusCode, body, status)
		}
	}
	pause := "POST /v1/schedules/" + id + "/pause"
	for _, line := range []string{"GET /page/status", "GET /page/overview", "GET /page/schedules/" + id, "GET /page/approvals", "GET /page/inbox", "GET /page/choices", pause} {
		want(401, server.URL, line)
		want(401, server.URL, line, both[:2]...)
		want(401, server.URL, line, both[2:]...)
		want(200, server.URL, line, both...)
	}
	want(401, server.URL, "GET /page/overview", "Authorization", "Bearer "+annToken)
	want(403, server.URL, pause, append(both, "Sec-Fetch-Site", "same-site")...)
	want(403, server.URL, pause, append(both, "Origin", "http://127.0.0.1:1")...)
	want(404, server.URL, "POST /v1/sign-in-links", both...)
	want(400, server.URL, "GET /page/overview?q=%ff&session=%00", both...)
	want(413, server.URL, "GET /page/overview?q="+strings.Repeat("x", 201), both...)

	// A sign-in holds on every server with the same token, and on no other.
	twin, rotated := site.neighbour("{}"), site.neighbour("{}")
	twin.setenv("SCHEDULER_TOKEN", server.Token)
	p := twin.run("serve")
	p.await(&p.stderr, "serving")
	url, err := os.ReadFile(twin.data("url"))
	must(t, err)
	want(200, strings.TrimSpace(string(url)), "GET /page/overview", both...)
	want(401, rotated.serve().URL, "GET /page/overview", both...)
	want(200, server.URL, "POST /page/sign-out", both...)
	want(401, server.URL, "GET /page/overview", both...)
}

func TestOpenStartsTheBrowser(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.serve()
	site.setenv("BROWSER", "false")
	if link, note := site.printed(0, "open"); !strings.Contains(link, "#sign-in=") || !strings.Contains(note, "No browser could be opened") {
		t.Errorf("with a browser that fails: %q, %q", link, note)
	}
	site.write("browser", "#!/bin/sh\nprintf %s \"$1\" > opening && mv opening opened\n")
	must(t, os.Chmod(filepath.Join(site.dir, "browser"), 0o700))
	site.setenv("BROWSER", filepath.Join(site.dir, "browser"))
	if out, note := site.printed(0, "open"); strings.Contains(out+note, "sign-in") {
		t.Errorf("the link was printed too: %q, %q", out, note)
	}
	var link []byte
	eventually(t, "the browser", func() bool {
		link, _ = os.ReadFile(filepath.Join(site.dir, "opened"))
		return link != nil
	})
	if resp, _ := useLink(t, string(link)); resp.StatusCode != http.StatusOK {
		t.Errorf("the link %q gives %d", link, resp.StatusCode)
	}
}
