//go:build peers

package opencodetest

import (
	"encoding/json"
	"maps"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/scheduler/scheduler/internal/porttest"
)

// patience bounds every wait. Only a failure uses it up.
const patience = 2 * time.Minute

type object = map[string]any

// Options describe a server.
type Options struct {
	Version string            // "v1" or "v2"
	Config  map[string]any    // replaces or adds top-level keys of opencode's config
	Env     []string          // is added to a bare environment, which has the test's PATH
	Plugins map[string]string // source by file name, such as "wake.js"
}

// Server is a running opencode. Its methods fail the test that started it; see [Server.In].
type Server struct {
	Version, URL, Password string
	Directory              string // a project folder, where NewSession puts sessions
	StateHome              string // its XDG_STATE_HOME
	Model                  *Model
	t                      testing.TB
}

var listening = regexp.MustCompile(`server listening on (http://127\.0\.0\.1:\d+)\s`)

// Start runs a server until the test ends.
func Start(t testing.TB, o Options) *Server {
	t.Helper()
	program, err := exec.LookPath("opencode-" + o.Version)
	if err != nil {
		t.Fatalf("%v; run the tests with PATH=$(.ci/run install)", err)
	}
	s := &Server{Version: o.Version, Password: "the-opencode-password", Model: &Model{gates: map[string]chan struct{}{}}, t: t}
	root, err := filepath.EvalSymlinks(t.TempDir())
	s.must(err)
	s.Directory, s.StateHome = filepath.Join(root, "project"), filepath.Join(root, "state")
	s.must(os.Mkdir(s.Directory, 0o755))
	model := httptest.NewServer(s.Model)
	t.Cleanup(model.Close)

	// With these two, v1 does not go to npm for its plugin library.
	folder := filepath.Join(root, "config", "opencode")
	s.must(os.MkdirAll(filepath.Join(folder, "node_modules"), 0o755))
	s.write(filepath.Join(folder, "package-lock.json"), object{"packages": object{"": object{"dependencies": object{"@opencode-ai/plugin": "*"}}}})
	s.must(os.Mkdir(filepath.Join(folder, "plugins"), 0o755))
	for name, source := range o.Plugins {
		s.must(os.WriteFile(filepath.Join(folder, "plugins", name), []byte(source), 0o600))
	}
	config := offline(o.Version, model.URL+"/v1")
	maps.Copy(config, o.Config)
	content, err := json.Marshal(config)
	s.must(err)

	log, err := os.Create(filepath.Join(root, "log"))
	s.must(err)
	defer log.Close()
	port := strconv.Itoa(porttest.Free(t)) // v1 takes port 0 to mean its usual one
	// The shell ends the group when its input closes, as it does even if the test dies.
	cmd := exec.Command("sh", "-c", `"$@" & read _; kill -9 0`, "sh", program, "serve", "--hostname", "127.0.0.1", "--port", port, "--print-logs")
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.Directory, log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + root, "TMPDIR=" + root, "XDG_STATE_HOME=" + s.StateHome,
		"XDG_CONFIG_HOME=" + root + "/config", "XDG_DATA_HOME=" + root + "/data", "XDG_CACHE_HOME=" + root + "/cache",
		"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_FREE_MODELS=1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1",
		"OPENCODE_SERVER_PASSWORD=" + s.Password, "OPENCODE_CONFIG_CONTENT=" + string(content),
	}, o.Env...)
	_, err = cmd.StdinPipe()
	s.must(err)
	s.must(cmd.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait() // it was killed
		if said, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("opencode %s ended its log with:\n%s", o.Version, said[max(0, len(said)-3000):])
		}
	})
	s.Eventually("opencode to listen", func() bool {
		said, _ := os.ReadFile(log.Name())
		if found := listening.FindSubmatch(said); found != nil {
			s.URL = string(found[1])
		}
		return s.URL != ""
	})
	return s
}

// offline is a config whose only models are fake/m, the default, and fake/other.
func offline(version, modelURL string) object {
	connection, limit := object{"baseURL": modelURL, "apiKey": "unused"}, object{"context": 200000, "output": 4096}
	if version == "v1" {
		model := object{"tool_call": true, "limit": limit}
		return object{
			"model": "fake/m", "small_model": "fake/m", "share": "disabled", "enabled_providers": []string{"fake"},
			"provider": object{"fake": object{"npm": "@ai-sdk/openai-compatible", "options": connection, "models": object{"m": model, "other": model}}},
		}
	}
	model := object{"limit": limit}
	return object{
		"model": "fake/m",
		// These would probe for model servers on this machine.
		"plugins":   []string{"-opencode.provider.lmstudio", "-opencode.provider.ollama", "-opencode.provider.vllm"},
		"providers": object{"fake": object{"package": "aisdk:@ai-sdk/openai-compatible", "settings": connection, "models": object{"m": model, "other": model}}},
	}
}

// In returns the same server for use in a subtest.
func (s Server) In(t testing.TB) *Server {
	s.t = t
	return &s
}

// Register writes the file by which v2's background service is found, below an XDG_STATE_HOME.
func (s *Server) Register(stateHome string) {
	s.t.Helper()
	var info struct {
		Version string
		PID     int
	}
	s.Call("GET /api/info", nil, &info)
	s.must(os.MkdirAll(filepath.Join(stateHome, "opencode"), 0o700))
	s.write(filepath.Join(stateHome, "opencode", "service.json"), object{
		"id": "00000000-0000-4000-8000-000000000000", "version": info.Version, "url": s.URL, "pid": info.PID, "password": s.Password,
	})
}

// Eventually waits until a condition holds.
func (s *Server) Eventually(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (s *Server) write(path string, value any) {
	s.t.Helper()
	raw, err := json.Marshal(value)
	s.must(err)
	s.must(os.WriteFile(path, raw, 0o600))
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
