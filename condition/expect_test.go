package condition_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/scheduler/scheduler/condition"
	"github.com/scheduler/scheduler/internal/nettest"
	"github.com/scheduler/scheduler/internal/tool"
	"github.com/scheduler/scheduler/permission"
	"github.com/scheduler/scheduler/schedule"
)

// probe makes one check, whose case must replay. It wants "UP: " or "DOWN: " and the whole cause, or with a final "…" a part of it.
func (w *watcher) probe(want string) condition.Verdict {
	w.Helper()
	v, err := w.evaluator.Evaluate(w.Context(), w.check)
	if err != nil || v.Probe == nil {
		w.Fatalf("%v: got no probe: %v %s", w.check.Condition.Expect, err, v.Error)
	}
	verdict, cause, _ := strings.Cut(want, ": ")
	part, isPart := strings.CutSuffix(cause, "…")
	got := v.Probe.Explain()
	if v.Probe.Up != (verdict == "UP") || got != cause && (!isPart || !strings.Contains(got, part)) {
		w.Errorf("got up %v: %s\nwant %s", v.Probe.Up, got, want)
	}
	if _, problems := replayCase(w.T, parseCase(w.T, v.Case)); problems != "" {
		w.Errorf("the case of %q does not replay: %s", want, problems)
	}
	return v
}

func asJSON(expressions ...string) []byte {
	list, _ := json.Marshal(expressions)
	return list
}

func TestExpectNamesWhatItSaw(t *testing.T) {
	t.Parallel()
	url := rawSite(t, "HTTP/1.1 200 OK\r\nX-Region: eu\r\n\r\n"+`{"db":"down","queue":1840,"nodes":[{"ok":true},{"ok":false}],"note":"a\n`+strings.Repeat("b", 200)+`"}`, false)
	for expressions, want := range map[string]string{
		"status == 200|ms < 30000|headers['x-region'] == 'eu'|tls == null|url.startsWith('http')": "UP: status 200",
		"Date.now() == now":                         "UP: status 200",
		"json.db == 'ok'|status|json.queue < 500":   `DOWN: json.db == 'ok': was "down"; json.queue < 500: was 1,840`,
		"status == 204 && json.db":                  `DOWN: status == 204 && json.db: status was 200, json.db was "down"`,
		"json.nodes.every(n => n.ok)":               `DOWN: json.nodes.every(n => n.ok): json.nodes was [{"ok":true},{"ok":false}]`,
		"json.cache":                                "DOWN: json.cache: was undefined",
		"json.cache && json.cache.hits > 0":         "DOWN: json.cache && json.cache.hits > 0: json.cache was undefined",
		"json.cache.hits > 0":                       `DOWN: json.cache.hits > 0: threw "TypeError: Cannot read property 'hits' of…`,
		"json.note == ''":                           `DOWN: json.note == '': was "a\n` + strings.Repeat("b", 98) + `…"`,
		"(function f() { return f() + ms })()":      `DOWN: threw …`,
		"globalThis.tools.http.get(url) && status;": `DOWN: threw …`,
		// What one expression does is lost on the next.
		"json.nodes.pop()|Object.assign(Array.prototype, {at: () => null})|json.nodes.at(1).ok === false": "UP: status 200",
	} {
		v := newWatcher(t, `{"url":%q,"expect":%s}`, url, asJSON(strings.Split(expressions, "|")...)).probe(want)
		if len(v.Calls) != 1 || v.Probe.Latency == 0 {
			t.Errorf("%s: made the calls %v in %v", expressions, v.Calls, v.Probe.Latency)
		}
	}
	newWatcher(t, `{"url":%q,"status":204,"expect":"json.queue < 500"}`, url).probe("DOWN: status 200, not 204; json.queue < 500: was 1,840")
	newWatcher(t, `{"url":%q,"status":204,"expect":"status"}`, url).probe("DOWN: status 200, not 204")

	html := rawSite(t, "HTTP/1.1 502 Bad\r\n\r\n<h1>Bad gateway</h1>", false)
	w := newWatcher(t, `{"url":%q,"expect":["json.db == 'ok'"],"failAfter":2}`, html)
	w.expect("")
	w.expect(html + `/ is DOWN: json.db == 'ok': it is not JSON, but "<h1>Bad gateway</h1>".`)
}

func TestExpectIsRefusedAtCreation(t *testing.T) {
	t.Parallel()
	const page = `"url":"https://a.test/",`
	for fields, want := range map[string]string{
		page + `"expect":["status","staus == 200"]`:                  `if.expect[1] "staus == 200": unknown name "staus"; did you mean "status"?`,
		page + `"expect":"status = 200"`:                             `if.expect[0] "status = 200": "=" assigns; write "=="`,
		page + `"expect":"status =="`:                                `if.expect[0] "status ==": SyntaxError`,
		page + `"expect":"/[😀]{/.test(body)"`:                        "emoji",
		page + `"expect":"json.db == ok"`:                            "text needs quotes",
		page + `"expect":"tools.http.get(url)"`:                      `unknown name "tools"`,
		page + `"expect":"tls?.daysleft > 7"`:                        `did you mean "daysLeft"?`,
		page + `"expect":"headers['Content-Type']"`:                  `write headers["content-type"]`,
		page + `"expect":"body","method":"head"`:                     `unknown name "body"`,
		page + `"expect":[]`:                                         "if.expect: empty",
		page + `"expect":["status"," "]`:                             "if.expect[1]: blank",
		page + `"expect":[true]`:                                     "want a JavaScript expression",
		page + `"expect":"status","matches":"a"`:                     "a watch has one test",
		page + `"expect":"status","not":true`:                        "does not apply with expect",
		page + `"expect":"status","method":"PUT"`:                    `if.method "PUT"`,
		page + `"expect":"status","method":"GET","body":"a"`:         "if.body: is what a POST sends",
		page + `"method":"POST"`:                                     "does not apply to a watch for changes",
		page + `"status":301`:                                        "add redirects: false",
		page + `"status":200,"body":"a","allow":["http.get b.test"]`: "uses only http.post",
		`"url":"tcp://db:5432","expect":"tls.daysLeft > 7"`:          `unknown name "tls"; this watch has ms, now`,
		`"url":"tcp://db:5432","status":200`:                         "does not apply to a condition of type net",
		`"url":"tcp://db"`:                                           "it has no port",
		`"url":"dns:a.test?type=B"`:                                  "one of A, AAAA",
		`"command":"true","expect":"status == 0"`:                    "exitCode, stdout",
		`"command":"true","timeout":"5s"`:                            "only with expect",
	} {
		_, err := reviewWatch(t, "{"+fields+"}")
		if _, ok := errors.AsType[*schedule.FieldError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", fields, err, want)
		}
	}
}

func TestExpectReadsTheBodyOnlyIfItIsNamed(t *testing.T) {
	t.Parallel()
	stalled := rawSite(t, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n", true)
	newWatcher(t, `{"url":%q,"expect":"['body'].map(json => json) && status"}`, stalled).probe("UP: status 200")
	newWatcher(t, `{"url":%q,"expect":"body","timeout":"100ms"}`, stalled).probe("DOWN: within the timeout…")
	large := rawSite(t, "HTTP/1.1 200 OK\r\nContent-Length: 9500000\r\n\r\n", true)
	newWatcher(t, `{"url":%q,"expect":"body"}`, large).probe("DOWN: too large to test…")
	binary := rawSite(t, "HTTP/1.1 200 OK\r\nContent-Type: image/gif\r\n\r\nGIF89a\x00\x01", false)
	newWatcher(t, `{"url":%q,"expect":"body.startsWith('GIF')"}`, binary).probe("UP: status 200")
}

func TestExpressionThatNeverEndsFailsTheCheck(t *testing.T) {
	t.Parallel()
	w := newWatcher(t, `{"url":%q,"expect":"(() => { for (;;); })()"}`, rawSite(t, "HTTP/1.1 204 OK\r\n\r\n", false))
	w.evaluator.Limits.Timeout = 5 * time.Second
	w.expect("!ran past the time limit")
}

func TestMethodBodyAndRedirects(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/old" {
			http.Redirect(w, r, "/", http.StatusMovedPermanently)
			return
		}
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Got", strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Method, r.Header.Get("Content-Type"), body)))
	}))
	defer server.Close()
	got := func(want string) []byte { return asJSON(fmt.Sprintf("headers.got == %q", want)) }
	url := server.URL

	newWatcher(t, `{"url":"%s/old","method":"head","allow":["http.get %[1]s/*"],"expect":%s}`, url, got("HEAD")).probe("UP: status 200")
	newWatcher(t, `{"url":"%s/old","redirects":false,"status":301,"expect":["headers.location == '/'","body.includes('Moved')"]}`, url).probe("UP: status 301")
	newWatcher(t, `{"url":"%s/old","expect":"status"}`, url).probe("DOWN: a redirect that was not followed…")
	newWatcher(t, `{"url":%q,"body":"[1]","expect":%s}`, url, got("POST application/json [1]")).probe("UP: status 200")
	newWatcher(t, `{"url":%q,"body":"[1]","headers":{"content-type":"a/b"},"expect":%s}`, url, got("POST a/b [1]")).probe("UP: status 200")

	post := newWatcher(t, `{"url":%q,"method":"POST","body":"{\"password\":\"hunter2hunter2\"}","status":200}`, url)
	if v := post.probe("UP: status 200"); strings.Contains(string(v.Case), "hunter2") {
		t.Errorf("the case shows the secret: %s", v.Case)
	}
	if grants := post.check.Grants; len(grants) != 1 || grants[0].Tool != "http.post" {
		t.Errorf("a POST has the grants %v", grants)
	}
	post.check.Policy.Config = permission.Ruleset{{Action: "http.post", Resource: "127.0.0.1", Effect: permission.EffectDeny}}
	post.expect("!is denied")
}

func TestCertificateIsJudgedAfreshAtEachCheck(t *testing.T) {
	t.Parallel()
	ca := nettest.NewAuthority(t)
	box := tool.New(tool.Options{RootCAs: ca.Pool})
	defer box.Close()
	var served atomic.Pointer[tls.Certificate]
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.EnableHTTP2 = true
	server.TLS = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		return &tls.Config{Certificates: []tls.Certificate{*served.Load()}, NextProtos: []string{"h2"}}, nil
	}}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()

	for _, scheme := range []string{"https", "tls"} {
		w := newWatcher(t, `{"url":"%s://%s","expect":["tls.daysLeft > 14","tls.issuer == 'CN=Test CA'"]}`, scheme, server.Listener.Addr())
		w.evaluator.Tools = box
		served.Store(new(ca.Issue(t, "127.0.0.1", 84*time.Hour)))
		v := w.probe("DOWN: tls.daysLeft > 14: was 3")
		if !v.Probe.CertificateExpiresAt.Equal(served.Load().Leaf.NotAfter) {
			t.Errorf("%s: the certificate expires at %v", scheme, v.Probe.CertificateExpiresAt)
		}
		served.Store(new(ca.Issue(t, "127.0.0.1", 90*24*time.Hour)))
		w.probe("UP: …")
		served.Store(new(ca.Issue(t, "127.0.0.1", -time.Hour)))
		w.probe("DOWN: certificate has expired…")
		served.Store(new(ca.Issue(t, "127.0.0.2", time.Hour)))
		w.probe("DOWN: valid for 127.0.0.2, not 127.0.0.1…")
	}
}

func TestWatchOfAPortAndOfAName(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(nil)
	defer server.Close()
	port := newWatcher(t, `{"url":"tcp://%s"}`, server.Listener.Addr())
	port.probe("UP: it connects")
	port.check.Policy.Config = permission.Ruleset{{Action: "private_network", Effect: permission.EffectDeny}}
	port.expect("!denied by the private_network check")

	dns := nettest.DNS(t, func(m dnsmessage.Message) []dnsmessage.Message {
		switch m.Questions[0].Name.String() {
		case "app.example.":
			m = nettest.WithAddresses(m, "10.0.0.1")
		case "broken.example.":
			m.RCode = dnsmessage.RCodeServerFailure
		}
		return []dnsmessage.Message{m}
	})
	newWatcher(t, `{"url":"dns://%s/app.example"}`, dns).probe(`UP: it resolves to "10.0.0.1"`)
	newWatcher(t, `{"url":"dns://%s/app.example","expect":"answers.includes('10.0.0.2')"}`, dns).probe(`DOWN: answers.includes('10.0.0.2'): answers was ["10.0.0.1"]`)
	newWatcher(t, `{"url":"dns://%s/gone.example"}`, dns).probe("DOWN: there is no such record")
	newWatcher(t, `{"url":"dns://%s/broken.example"}`, dns).probe("DOWN: the server answered SERVFAIL")
}

func TestExpectOfACommand(t *testing.T) {
	t.Parallel()
	w := newWatcher(t, `{"command":"cat lag.json","expect":["exitCode == 0","json?.lag < 30","ms >= 0"],"failAfter":1}`)
	v := w.probe(`DOWN: exitCode == 0: was 1; json?.lag < 30: was undefined, it is not JSON, but ""`)
	if !strings.Contains(v.Message, "```text\ncat: lag.json") {
		t.Errorf("the message lacks stderr: %s", v.Message)
	}
	w.write("lag.json", `{"lag": 2}`)
	w.probe("UP: exit 0")
	newWatcher(t, `{"command":"sleep 60","expect":"exitCode == 0","timeout":"50ms"}`).probe("DOWN: the command did not end within the timeout of 50ms")
	newWatcher(t, `{"command":"no-such-program","expect":"exitCode == 0"}`).expect("!the command exited 127")
}

// A script may keep a whole result as its state, and wake when that changes.
func TestScriptsGetNoFieldThatAProbeAdds(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	box := tool.New(tool.Options{RootCAs: roots})
	defer box.Close()
	code := fmt.Sprintf(`const results = [await tools.shell.run("true"), (await tools.http.get(%q)).tls]
return {wake: true, message: results.map(Object.keys).join(" ") + "."}`, server.URL)
	w := newWatcher(t, `{"code":%q,"allow":["shell.run true","http.get %s"]}`, code, server.URL)
	w.evaluator.Tools = box
	w.expect("exitCode,stdout,stderr expiresAt,issuer,subject.")
}
