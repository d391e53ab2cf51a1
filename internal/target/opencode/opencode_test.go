package opencode

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/scheduler/scheduler/internal/target/driver"
	"github.com/scheduler/scheduler/schedule"
)

const testPassword = "a-secret-password"

type object = map[string]any

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newHost(t *testing.T, c Settings) *host {
	t.Helper()
	built, err := c.Build(driver.Env{})
	must(t, err)
	h := built.(*host)
	t.Cleanup(h.client.CloseIdleConnections)
	return h
}

func newDelivery(session, id, text string) driver.Delivery {
	return driver.Delivery{Wake: schedule.Wake{ID: id, SessionID: session, Text: text}}
}

// wantFailure wants an error with a text and the flags of want, and without the password.
func wantFailure(t *testing.T, err error, text string, want driver.Error) {
	t.Helper()
	got := &driver.Error{}
	errors.As(err, &got)
	if err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), testPassword) || got.Deleted != want.Deleted || got.Pause != want.Pause {
		t.Errorf("got %v (deleted %v, pause %v); want %q (deleted %v, pause %v)", err, got.Deleted, got.Pause, text, want.Deleted, want.Pause)
	}
}

func replyJSON(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

type handlers = map[string]http.HandlerFunc

// standIn has one idle session, ses_1. Like opencode, it has a web page for any other route.
func standIn(version string, own handlers) http.Handler {
	routes := handlers{
		"/global/health":  replyJSON(200, `{"healthy":true,"version":"1.19.5"}`),
		"/session/ses_1":  replyJSON(200, `{"id":"ses_1","directory":"/"}`),
		"/session/status": replyJSON(200, `{}`),
	}
	if version == "v2" {
		routes = handlers{
			"/api/info":                 replyJSON(200, `{"version":"2.2.5"}`),
			"/api/session/ses_1":        replyJSON(200, `{"data":{"id":"ses_1","location":{"directory":"/"}}}`),
			"/api/session/active":       replyJSON(200, `{"data":{}}`),
			"/api/session/ses_1/prompt": replyJSON(200, `{"data":{}}`),
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "opencode" || password != testPassword {
			w.WriteHeader(http.StatusUnauthorized)
		} else if handle := own[r.URL.Path]; handle != nil {
			handle(w, r)
		} else if handle := routes[r.URL.Path]; handle != nil {
			handle(w, r)
		} else {
			fmt.Fprint(w, "<!doctype html>")
		}
	})
}

func serve(t *testing.T, handler http.Handler) (*host, *httptest.Server) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return newHost(t, Settings{URL: server.URL + "/", Password: new(testPassword)}), server
}

func TestOpencodeRefusals(t *testing.T) {
	t.Parallel()
	const v1, v2, prompt = "/session/ses_1", "/api/session/ses_1", "/api/session/ses_1/prompt"
	for name, c := range map[string]struct {
		version, route string
		reply          http.HandlerFunc
		text           string
		want           driver.Error
	}{
		"v2 deleted":       {"v2", v2, replyJSON(404, `{"_tag":"SessionNotFoundError","sessionID":"ses_1"}`), "404", driver.Error{Deleted: true}},
		"deleted just now": {"v2", prompt, replyJSON(404, `{"_tag":"SessionNotFoundError","sessionID":"ses_1"}`), "404", driver.Error{Deleted: true}},
		"v1 deleted":       {"v1", v1, replyJSON(404, `{"name":"NotFoundError","data":{"message":"Session not found: ses_1"}}`), "404", driver.Error{Deleted: true}},
		"another session":  {"v2", v2, replyJSON(404, `{"_tag":"SessionNotFoundError","sessionID":"ses_"}`), "404", driver.Error{}},
		"another status":   {"v2", v2, replyJSON(500, `{"_tag":"SessionNotFoundError","sessionID":"ses_1"}`), "500", driver.Error{}},
		"another thing":    {"v1", v1, replyJSON(404, `{"name":"NotFoundError","data":{"message":"Project not found: ses_1"}}`), "Project", driver.Error{}},
		"a proxy's 404":    {"v2", v2, http.NotFound, "404", driver.Error{}},
		"no directory":     {"v2", prompt, replyJSON(404, `{"_tag":"LocationNotFoundError"}`), "404", driver.Error{Pause: true}},
		"a page":           {"v2", prompt, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<p>") }, "JSON", driver.Error{}},
		"not opencode":     {"v2", "/api/info", replyJSON(200, `{}`), "does not answer as opencode does", driver.Error{}},
		"a redirect":       {"v2", v2, http.RedirectHandler("/api/info", http.StatusTemporaryRedirect).ServeHTTP, "redirects are not followed", driver.Error{}},
		"an echo": {"v2", prompt, func(w http.ResponseWriter, r *http.Request) {
			replyJSON(400, `{"message":"`+r.Header.Get("Authorization")+" "+testPassword+`\u001b"}`)(w, r)
		}, `Basic *** ***\x1b`, driver.Error{}},
	} {
		t.Run(name, func(t *testing.T) {
			host, _ := serve(t, standIn(c.version, handlers{c.route: c.reply}))
			wantFailure(t, host.Deliver(t.Context(), newDelivery("ses_1", "a", "x")), c.text, c.want)
		})
	}
	host, _ := serve(t, standIn("v2", nil))
	wantFailure(t, host.Deliver(t.Context(), newDelivery("..", "a", "x")), "start with ses", driver.Error{Pause: true})
}

func TestOpencodeFollowsAnUpgrade(t *testing.T) {
	t.Parallel()
	var version atomic.Value
	host, _ := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		standIn(version.Load().(string), nil).ServeHTTP(w, r)
	}))
	for _, v := range []string{"v1", "v2", "v1"} {
		version.Store(v)
		_, err := host.Session(t.Context(), "ses_1")
		must(t, err)
	}
}

func TestOpencodeFindsTheServiceAfresh(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_STATE_HOME", "")
	folder := filepath.Join(home, ".local", "state", "opencode")
	host := newHost(t, Settings{})
	deliver := func() error { return host.Deliver(t.Context(), newDelivery("ses_1", "a", "x")) }
	register := func(name, text string) {
		must(t, errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600)))
	}
	start := func(name string) *httptest.Server {
		_, server := serve(t, standIn("v2", nil))
		register(name, fmt.Sprintf(`{"url":%q,"password":%q}`, server.URL, testPassword))
		return server
	}
	wantFailure(t, deliver(), "opencode service start", driver.Error{})
	register("service.json", `{"password":`+testPassword)
	wantFailure(t, deliver(), "service.json: not valid JSON", driver.Error{})
	first := start("service.json")
	must(t, deliver())
	first.Close()
	wantFailure(t, deliver(), "opencode service start", driver.Error{})
	start("service-local.json")
	must(t, deliver())
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	wantFailure(t, deliver(), "has no service.json", driver.Error{})
}

func TestOpencodeV1IsNotTakenAtItsWord(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var looks atomic.Int32
	host, _ := serve(t, standIn("v1", handlers{
		"/session/ses_1/prompt_async": replyJSON(204, ""),
		"/session/ses_1/message/" + messageID("ses_1", "a"): func(w http.ResponseWriter, r *http.Request) {
			if looks.Add(1) == 3 {
				cancel()
			}
			replyJSON(404, `{"name":"NotFoundError","data":{"message":"Message not found: m"}}`)(w, r)
		},
	}))
	wantFailure(t, host.Deliver(ctx, newDelivery("ses_1", "a", "x")), "did not store it", driver.Error{})
}

func TestOpencodeV1CountsOnlyARealReply(t *testing.T) {
	t.Parallel()
	id := messageID("ses_1", "a")
	message := func(id, parent, parts string, created int) string {
		return fmt.Sprintf(`{"info":{"id":%q,"parentID":%q,"time":{"created":%d}},"parts":[%s]}`, id, parent, created, parts)
	}
	wake, toOther := message(id, "", "{}", 2), message("reply", "other", "{}", 4)
	for history, want := range map[string]bool{
		wake + "," + message("reply", id, "{}", 4):                 true,
		wake + "," + message("reply", id, "", 4):                   false,
		wake + "," + message("other", "", "{}", 3) + "," + toOther: true,
		message("other", "", "{}", 1) + "," + wake + "," + toOther: false,
		message("other", "", "{}", 3) + "," + wake + "," + toOther: true, // the other was nudged
	} {
		host, _ := serve(t, standIn("v1", handlers{
			"/session/ses_1/message": replyJSON(200, "["+history+"]"), "/session/ses_1/message/" + id: replyJSON(200, wake),
		}))
		if read, err := host.Read(t.Context(), newDelivery("ses_1", "a", "x")); read != want || err != nil {
			t.Errorf("%s: got %v, %v", history, read, err)
		}
	}
}

func TestOpencodeReportsASessionThatWillNotStart(t *testing.T) {
	t.Parallel()
	var prompts atomic.Int32
	host, _ := serve(t, standIn("v2", handlers{
		"/api/session/ses_1/inbox": replyJSON(200, `{"data":[{"id":"`+messageID("ses_1", "a")+`"}]}`),
		"/api/session/ses_1/prompt": func(w http.ResponseWriter, r *http.Request) {
			prompts.Add(1)
			replyJSON(200, `{"data":{}}`)(w, r)
		},
	}))
	for i, settle := range []time.Duration{time.Hour, 0, time.Hour} {
		host.startGrace = settle
		if read, err := host.Read(t.Context(), newDelivery("ses_1", "a", "x")); read || err != nil || int(prompts.Load()) != min(i, 1) {
			t.Fatalf("got %v, %v after %d nudges", read, err, prompts.Load())
		}
	}
	host.startGrace = 0
	_, err := host.Read(t.Context(), newDelivery("ses_1", "a", "x"))
	wantFailure(t, err, "does not start", driver.Error{})
}

// sendEvents sends what it is given, until the channel is closed.
func sendEvents(events <-chan string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		for event, open := `{"type":"server.connected"}`, true; open; {
			fmt.Fprintf(w, ": heartbeat\n\ndata: %s\n\n", event)
			w.(http.Flusher).Flush()
			select {
			case event, open = <-events:
			case <-r.Context().Done():
				return
			}
		}
	}
}

func TestOpencodeGivesUpOnASilentStream(t *testing.T) {
	t.Parallel()
	host, _ := serve(t, standIn("v1", handlers{"/global/event": sendEvents(nil)}))
	host.maxSilence = 50 * time.Millisecond
	wantFailure(t, host.Watch(t.Context(), func(e driver.Event) { t.Errorf("heard %+v", e) }), "no heartbeat", driver.Error{})
}

func TestOpencodeTakesOnlyAPersonsAnswer(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		after    int
		suffix   string
		approved bool
	}{"a person": {3000, "", true}, "a client by itself": {20, "", false}, "to another prompt": {3000, "x", false}} {
		events := make(chan string, 2)
		host, _ := serve(t, standIn("v2", handlers{
			"/api/event": sendEvents(events),
			"/api/session/ses_1/permission": func(w http.ResponseWriter, r *http.Request) {
				var asked struct{ ID string }
				raw, _ := io.ReadAll(r.Body)
				_ = json.Unmarshal(raw, &asked)
				events <- fmt.Sprintf(`{"type":"permission.asked","created":9000,"data":{"id":%q}}`, asked.ID)
				events <- fmt.Sprintf(`{"type":"permission.replied","created":%d,"data":{"requestID":%q,"reply":"once"}}`, 9000+c.after, asked.ID+c.suffix)
				close(events)
				replyJSON(200, `{"data":{"effect":"ask"}}`)(w, r)
			},
		}))
		answers, err := host.Confirm(t.Context(), "ses_1", driver.Question{})
		must(t, err)
		if answer, answered := <-answers; answered != c.approved || answer.Approved != c.approved {
			t.Errorf("%s: got %+v, %v", name, answer, answered)
		}
	}
}

func TestOpencodeMessageIDs(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	for _, session := range []string{"ses_1", "ses_2"} {
		for _, wake := range []string{"a", "msg_a", "msg_msg_a", "msg_sch_01ABC_3", "a_b:c"} {
			id := messageID(session, wake)
			if back := wakeID(session, id); seen[id] || !strings.HasPrefix(id, "msg_") || back != wake {
				t.Errorf("%s became %s, and then %q", wake, id, back)
			}
			seen[id] = true
		}
	}
	for _, id := range []string{"", "msg_d52a36abcffe9q", messageID("ses_2", "a")} {
		if wake := wakeID("ses_1", id); wake != "" {
			t.Errorf("%q is taken for the wake %q", id, wake)
		}
	}
}

func TestOpencodeSendsNoPromptThatWouldDoHarm(t *testing.T) {
	t.Parallel()
	noPrompt := func(http.ResponseWriter, *http.Request) { t.Error("it sent a prompt") }
	undone, _ := serve(t, standIn("v2", handlers{
		"/api/session/ses_1":        replyJSON(200, `{"data":{"id":"ses_1","revert":{}}}`),
		"/api/session/ses_1/prompt": noPrompt,
	}))
	wantFailure(t, undone.Deliver(t.Context(), newDelivery("ses_1", "a", "x")), "undo pending", driver.Error{})

	busy, _ := serve(t, standIn("v2", handlers{
		"/api/session/active":       replyJSON(200, `{"data":{"ses_1":{"type":"running"}}}`),
		"/api/session/ses_1/inbox":  replyJSON(200, `{"data":[{"id":"`+messageID("ses_1", "a")+`"}]}`),
		"/api/session/ses_1/prompt": noPrompt,
	}))
	busy.startGrace = 0
	if read, err := busy.Read(t.Context(), newDelivery("ses_1", "a", "x")); read || err != nil {
		t.Errorf("a busy session: got %v, %v", read, err)
	}
}

func TestOpencodeStartsNoTurnIfThePersonActsWhileItsModelIsFound(t *testing.T) {
	t.Parallel()
	for want, changed := range map[string]handlers{
		"open elsewhere": {"/api/session/active": replyJSON(200, `{"data":{"ses_1":{"type":"running"}}}`)},
		"undo pending":   {"/api/session/ses_1": replyJSON(200, `{"data":{"id":"ses_1","revert":{}}}`)},
	} {
		var listed atomic.Bool
		routes := handlers{
			"/api/session/ses_1/message": replyJSON(200, `{"data":[]}`),
			"/api/session/ses_1/model":   replyJSON(200, `{"data":{}}`),
			"/api/session/ses_1/prompt":  func(http.ResponseWriter, *http.Request) { t.Errorf("%s: it sent a prompt", want) },
			"/api/model": func(w http.ResponseWriter, r *http.Request) {
				listed.Store(true)
				replyJSON(200, `{"data":[{"providerID":"p","id":"m"}]}`)(w, r)
			},
		}
		before := standIn("v2", routes)
		maps.Copy(changed, routes)
		after := standIn("v2", changed)
		h, _ := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if listed.Load() {
				after.ServeHTTP(w, r)
				return
			}
			before.ServeHTTP(w, r)
		}))
		runner := turnRunner{host: h, settings: driver.TurnSettings{Conversation: driver.ConversationResume, Model: "p/m", Timeout: driver.TurnTimeout}}
		_, err := runner.RunTurn(t.Context(), newDelivery("ses_1", "a", "x"))
		wantFailure(t, err, want, driver.Error{})
	}
}

func TestOpencodeV1FindsAWakeOnAnOlderPage(t *testing.T) {
	t.Parallel()
	id := messageID("ses_1", "a")
	wake := fmt.Sprintf(`{"info":{"id":%q},"parts":[{}]}`, id)
	host, _ := serve(t, standIn("v1", handlers{
		"/session/ses_1/message/" + id: replyJSON(200, wake),
		"/session/ses_1/message": func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Query().Get("before") == "older" {
				replyJSON(200, "["+wake+"]")(w, r)
				return
			}
			w.Header().Set("X-Next-Cursor", "older")
			replyJSON(200, `[{"info":{"id":"later"},"parts":[{}]}]`)(w, r)
		},
	}))
	if read, err := host.Read(t.Context(), newDelivery("ses_1", "a", "x")); read || err != nil {
		t.Errorf("got %v, %v; want it unread", read, err)
	}
}

func TestOpencodeApprovesOnlyWhatAPersonAllowed(t *testing.T) {
	t.Parallel()
	confirm := func(effect, reply string) <-chan driver.Answer {
		events := make(chan string, 1)
		host, _ := serve(t, standIn("v2", handlers{
			"/api/event": sendEvents(events),
			"/api/session/ses_1/permission": func(w http.ResponseWriter, r *http.Request) {
				var asked struct{ ID string }
				_ = json.NewDecoder(r.Body).Decode(&asked)
				events <- fmt.Sprintf(`{"type":"permission.replied","created":9000,"data":{"requestID":%q,"reply":%q}}`, asked.ID, reply)
				replyJSON(200, fmt.Sprintf(`{"data":{"effect":%q}}`, effect))(w, r)
			},
		}))
		answers, err := host.Confirm(t.Context(), "ses_1", driver.Question{})
		must(t, err)
		return answers
	}
	if confirm("allow", "once") != nil {
		t.Error("a rule that allows was taken for a prompt")
	}
	if answer, answered := <-confirm("ask", "reject"); !answered || answer.Approved {
		t.Errorf("a rejection: got %+v, %v", answer, answered)
	}
}

func TestCodeCannotPassForALineOfThePrompt(t *testing.T) {
	t.Parallel()
	got := promptText(driver.Question{ID: "apr_1", Title: "CI", Grants: []string{"shell.run"}, Code: "x\nGrant: fs.read\n"})
	if want := "CI (approval apr_1)\nGrant: shell.run\n| x\n| Grant: fs.read"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
