package integration

import (
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// releases has a folder for each release. The doc of package compat lists their files.
const releases = "../compat/testdata"

// firstRelease is the oldest of them.
const firstRelease = "1d11048"

var recordInto = flag.String("record", "", "the `folder` that TestRecord writes to")

func TestRecord(t *testing.T) {
	if *recordInto == "" {
		t.Skip("only for the script compat/record")
	}
	sql, replies := recordDatabase(t, filepath.Base(*recordInto))
	files := map[string]string{surfaceFile: readSurface(t).String(), dumpFile: sql, recordingFile: replies}
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(*recordInto, name), []byte(text), 0o644))
	}
}

// forEachRelease runs a subtest with each release's files that match a glob.
func forEachRelease(t *testing.T, glob string, test func(t *testing.T, file string)) {
	paths, err := filepath.Glob(filepath.Join(releases, "*", glob))
	must(t, err)
	if len(paths) == 0 {
		t.Fatalf("no release has a %s", glob)
	}
	for _, path := range paths {
		file, err := filepath.Abs(path)
		must(t, err)
		t.Run(filepath.Base(filepath.Dir(file)), func(t *testing.T) { test(t, file) })
	}
}

func textOf(t testing.TB, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}

func decoded[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

// stdoutOf runs the binary, which must succeed. Unlike run, it adds nothing to the
// log of a test that fails later, which a hundred help texts would drown.
func (s *site) stdoutOf(args ...string) string {
	s.t.Helper()
	cmd := s.command(binary, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("scheduler %q: %v\n%s%s", args, err, stdout, &stderr)
	}
	return string(stdout)
}

// plainClient spells out routes and fields, as a user's program does. The
// project's own client would follow a rename, and so hide it.
type plainClient struct {
	t          testing.TB
	url, token string
}

// send makes a request such as "GET /v1/tools", which must get a 2xx, and returns the reply.
func (c plainClient) send(request string, body any) string {
	c.t.Helper()
	var content []byte
	if body != nil {
		var err error
		content, err = json.Marshal(body)
		must(c.t, err)
	}
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, bytes.NewReader(content))
	must(c.t, err)
	return c.do(req)
}

// do is send for a request that has headers of its own.
func (c plainClient) do(req *http.Request) string {
	c.t.Helper()
	req.Header.Set("Authorization", "Bearer "+c.token)
	res, err := http.DefaultClient.Do(req)
	must(c.t, err)
	defer res.Body.Close()
	reply, err := io.ReadAll(res.Body)
	must(c.t, err)
	if res.StatusCode/100 != 2 {
		c.t.Fatalf("%s %s: %s: %s", req.Method, req.URL.RequestURI(), res.Status, reply)
	}
	return string(reply)
}

// call is send for a reply that is a JSON object.
func (c plainClient) call(request string, body any) object {
	c.t.Helper()
	return decoded[object](c.t, c.send(request, body))
}

// items returns the first page of a list.
func (c plainClient) items(path string) []object {
	c.t.Helper()
	return decoded[struct{ Items []object }](c.t, c.send("GET "+path, nil)).Items
}

// A key that the config does not know stops the start.
func TestReleasedConfigStillLoads(t *testing.T) {
	t.Parallel()
	forEachRelease(t, "config*.yaml", func(t *testing.T, file string) {
		peer := newPeer(t, http.StatusNotFound)
		site := newSite(t)
		site.setenv("PEER", peer.URL)
		site.write("token", "a-token-for-the-reader\n")
		site.write("policy.js", "return")
		site.write("agent.md", "---\npermission: {read: allow}\n---\n")
		site.configure(textOf(t, file))
		site.serve().stop()
	})
}

func TestReleasedCasesStillPass(t *testing.T) {
	t.Parallel()
	forEachRelease(t, "*.case.yaml", func(t *testing.T, file string) {
		newPrivateSite(t).stdoutOf("test", file)
	})
}

// Every site relies on SCHEDULER_CONFIG, SCHEDULER_DATA_DIR, SCHEDULER_DATABASE_URL and SCHEDULER_LISTEN. These are the others.
func TestReleasedVariablesStillWork(t *testing.T) {
	t.Parallel()
	const operatorToken, agentToken = "a-token-for-the-operator", "a-token-for-the-agent"
	home := newSite(t)
	home.configure("agents: {helper: {token: " + agentToken + "}}")
	home.write("applied.yaml", "{name: applied, when: {in: 1h}, prompt: Go on.}")
	home.setenv("SCHEDULER_APPLY", "applied.yaml")
	home.setenv("SCHEDULER_TOKEN", operatorToken)
	serving := home.run("serve")
	serving.await(&serving.stderr, "serving")

	away := newPrivateSite(t) // its data folder has neither an address nor a token
	away.setenv("SCHEDULER_URL", strings.TrimSpace(textOf(t, home.data("url"))))
	host := away.mcpHost(mcpHostOptions{env: []string{"SCHEDULER_AGENT_TOKEN=" + agentToken, "SCHEDULER_SESSION=ops", "SCHEDULER_TARGET=stdout"}})
	host.use("schedule_followup", object{"delay": "1h", "message": "Go on."})

	away.setenv("SCHEDULER_TOKEN", operatorToken)
	want := `{"items": [{"name": "applied"}, {"agent": "helper", "sessionID": "ops", "target": "stdout"}]}`
	for _, difference := range differences("list", decoded[any](t, want), decoded[any](t, away.stdoutOf("list", "--json"))) {
		t.Error(difference)
	}
}
