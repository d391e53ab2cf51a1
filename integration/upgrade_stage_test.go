package integration

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
)

// fileTime is when every file of a story was last changed. Watches hash it, so it cannot move.
var fileTime = time.Date(2020, 1, 2, 3, 4, 5, 678e6, time.UTC)

// stage is where the stories play: a site, and a web server with a page for each story.
type stage struct {
	site   *site
	server *server
	root   string // the site's, with links resolved as in a stored grant
	host   string // the web server's address

	mu     sync.Mutex
	pages  map[string]outside // by story
	posted map[string]string  // by story, the first body that its page took with a 2xx
}

func newStage(t *testing.T) *stage {
	s := &stage{pages: map[string]outside{}, posted: map[string]string{}}
	web := httptest.NewServer(s)
	t.Cleanup(web.Close)
	s.host = web.Listener.Addr().String()
	s.site = newSite(t)
	root, err := filepath.EvalSymlinks(s.site.root)
	must(t, err)
	s.root = root
	s.site.configure(s.withoutPlaceholders(storiesConfig + laterTargets))
	return s
}

func (s *stage) start() { s.server = s.site.serve() }

func (s *stage) withPlaceholders(text string) string {
	return strings.NewReplacer(s.root, "{{root}}", s.host, "{{host}}").Replace(text)
}

func (s *stage) withoutPlaceholders(text string) string {
	return strings.NewReplacer("{{root}}", s.root, "{{host}}", s.host).Replace(text)
}

func (s *stage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a cut body is one that no story expects
	s.mu.Lock()
	defer s.mu.Unlock()
	story := strings.TrimPrefix(r.URL.Path, "/")
	page := s.pages[story]
	status := cmp.Or(page.status, http.StatusOK)
	if r.Method == http.MethodPost && status/100 == 2 {
		s.posted[story] = cmp.Or(s.posted[story], string(body))
	}
	w.Header().Set("Content-Type", cmp.Or(page.contentType, "text/plain"))
	if page.location != "" {
		w.Header().Set("Location", page.location)
	}
	w.WriteHeader(status)
	fmt.Fprint(w, page.body)
}

func (s *stage) folder(story string) string { return filepath.Join(s.root, "work", story) }

// show puts a story's page and files in place of those that it had.
func (s *stage) show(t *testing.T, story string, o outside) {
	s.mu.Lock()
	s.pages[story] = o
	s.mu.Unlock()
	must(t, os.RemoveAll(s.folder(story)))
	must(t, os.Mkdir(s.folder(story), 0o755))
	for name, text := range o.files {
		path := filepath.Join(s.folder(story), name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o644))
		must(t, os.Chtimes(path, fileTime, fileTime))
	}
	if o.finish != nil {
		o.finish(t, s.folder(story))
	}
}

func (s *stage) operator(t *testing.T) plainClient {
	return plainClient{t, s.server.URL, s.server.Token}
}

// notes are what a story's user remembers across the upgrade, such as the schedule's "id".
type notes map[string]string

// scene is one story on the stage.
type scene struct {
	story
	t               *testing.T
	stage           *stage
	notes           notes
	operator, agent plainClient
}

func (s *stage) scene(t *testing.T, story story, notes notes) *scene {
	agent := plainClient{t, s.server.URL, strings.TrimSpace(textOf(t, s.site.data("agent-token")))}
	return &scene{story: story, t: t, stage: s, notes: notes, operator: s.operator(t), agent: agent}
}

// stranger has no token.
func (s *scene) stranger() plainClient { return plainClient{t: s.t, url: s.operator.url} }

// begin plays the part of a story before the upgrade.
func (s *scene) begin() {
	s.stage.show(s.t, s.name, s.before)
	if s.schedule != "" {
		s.create(s.operator, "?approve=true", s.schedule)
		if hasCondition(s.get()) {
			s.awaitCheck(0)
			s.readLastWake()
		}
	}
	if s.earlier != nil {
		s.earlier(s)
	}
}

// carryOn plays the part after the upgrade, and judges the wakes.
func (s *scene) carryOn(recorded recording) {
	if s.later != nil {
		s.later(s)
	}
	if s.notes["id"] == "" {
		return
	}

	was := dig[object](dig[[]any](recorded.Replies[s.listPath()], "items")[0])
	runs := dig[float64](was, "runCount")
	if s.wake != "" {
		runs++
	}
	// A wake is counted in the transaction that ends its check, so after the check the count is final.
	if was["status"] == "active" && hasCondition(was) {
		s.awaitCheck(dig[float64](was, "checkCount"))
	} else {
		s.awaitField("runCount", runs)
	}
	if is := s.get(); is["runCount"] != runs || is["failures"] != 0.0 {
		s.t.Fatalf("want %v wakes in all and no failure, got %v", runs, is)
	}
	if s.wake == "" {
		return
	}
	if text := s.awaitWake(s.wakeID(runs)); !strings.Contains(text, s.wake) {
		s.t.Errorf("want %q in the wake:\n%s", s.wake, text)
	}
}

// fields reads YAML in which {{url}} is the story's page.
func (s *scene) fields(text string) object {
	now := time.Now().UTC()
	text = strings.NewReplacer(
		"{{url}}", "http://"+s.stage.host+"/"+s.name,
		"{{in an hour}}", now.Add(time.Hour).Format(time.RFC3339),
		"{{minute in half an hour}}", now.Add(30*time.Minute).Format("4"),
	).Replace(text)
	var fields object
	must(s.t, yaml.Unmarshal([]byte(text), &fields))
	return fields
}

// spec completes a schedule's fields with the story's name, session and folder.
func (s *scene) spec(text string) object {
	spec := s.fields(text)
	spec["name"] = s.name
	spec["sessionID"] = s.name
	spec["directory"] = s.stage.folder(s.name)
	spec["prompt"] = prompt
	return spec
}

func (s *scene) create(caller plainClient, query, fields string) {
	s.notes["id"] = dig[string](caller.call("POST /v1/schedules"+query, s.spec(fields)), "id")
}

// apply runs `scheduler apply` on a file with one schedule, and returns its line of the report.
func (s *scene) apply(fields string) object {
	text, err := json.Marshal(s.spec(fields))
	must(s.t, err)
	file := filepath.Join(s.stage.folder(s.name), "schedule.json")
	must(s.t, os.WriteFile(file, text, 0o644))
	return decoded[struct{ Items []object }](s.t, s.stage.site.stdoutOf("apply", "--json", "--yes", file)).Items[0]
}

func (s *scene) path() string      { return "/v1/schedules/" + s.notes["id"] }
func (s *scene) listPath() string  { return "/v1/schedules?sessionID=" + s.name }
func (s *scene) inboxPath() string { return "/v1/sessions/" + s.name + "/inbox" }
func (s *scene) get() object       { return s.operator.call("GET "+s.path(), nil) }

// wakeID takes the number of a run, or "n" and that of a notice.
func (s *scene) wakeID(run any) string { return fmt.Sprint("msg_", s.notes["id"], "_", run) }

// post sends a schedule an order such as "pause".
func (s *scene) post(order string) object { return s.operator.call("POST "+s.path()+"/"+order, nil) }

func hasCondition(schedule object) bool { return schedule["if"] != nil || schedule["until"] != nil }

func (s *scene) awaitCheck(checksSoFar float64) {
	eventually(s.t, "a check of "+s.name, func() bool { return dig[float64](s.get(), "checkCount") > checksSoFar })
}

func (s *scene) awaitField(name string, value any) {
	eventually(s.t, fmt.Sprintf("%s to have %s %v", s.name, name, value), func() bool { return s.get()[name] == value })
}

// awaitPost returns the first body that the story's page has taken.
func (s *scene) awaitPost() object {
	var body string
	eventually(s.t, "a POST to "+s.name, func() bool {
		s.stage.mu.Lock()
		defer s.stage.mu.Unlock()
		body = s.stage.posted[s.name]
		return body != ""
	})
	return decoded[object](s.t, body)
}

// check shows the schedule another world, and has it look. It leaves any wake unread.
func (s *scene) check(o outside) {
	s.stage.show(s.t, s.name, o)
	checks := dig[float64](s.get(), "checkCount")
	s.post("run")
	s.awaitCheck(checks)
}

// fire runs a schedule that has no condition. It returns the wake's id and leaves it unread.
func (s *scene) fire() string {
	runs := dig[float64](s.get(), "runCount")
	s.post("run")
	eventually(s.t, "a run of "+s.name, func() bool { return dig[float64](s.get(), "runCount") > runs })
	return s.wakeID(runs + 1)
}

// awaitWake returns the text of a wake once it is in the inbox.
func (s *scene) awaitWake(id string) (text string) {
	eventually(s.t, "the wake "+id, func() bool {
		for _, wake := range s.operator.items(s.inboxPath()) {
			if wake["id"] == id {
				text = dig[string](wake, "text")
				return true
			}
		}
		return false
	})
	return text
}

func (s *scene) read(id string) { s.operator.send("POST "+s.inboxPath()+"/"+id+"/ack", nil) }

// readLastWake acknowledges the schedule's last wake, if it has had one, so that its next slot is not skipped.
func (s *scene) readLastWake() {
	if runs := dig[float64](s.get(), "runCount"); runs > 0 {
		id := s.wakeID(runs)
		s.awaitWake(id)
		s.read(id)
	}
}

// answer replies to the story's one open approval.
func (s *scene) answer(reply string) {
	open := s.operator.items("/v1/approvals?sessionID=" + s.name)
	if len(open) != 1 {
		s.t.Fatalf("want one open approval, got %v", open)
	}
	s.operator.send("POST /v1/approvals/"+dig[string](open[0], "id")+"/reply", object{"reply": reply})
}

// expect compares the fields that a YAML text names.
func (s *scene) expect(got object, want string) {
	s.t.Helper()
	text, err := json.Marshal(s.fields(want))
	must(s.t, err)
	for _, difference := range differences("$", decoded[any](s.t, string(text)), got) {
		s.t.Error(difference)
	}
}
