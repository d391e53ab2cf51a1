package integration

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"
)

func statusStories() []story {
	const eager = `{when: {every: 1h}, if: {url: "{{url}}", status: 200, failAfter: 1, recoverAfter: 1, timeout: 20s}}`
	maintenance := outside{status: http.StatusFound, location: "/maintenance"}
	return []story{
		{
			name:     "status-goes-down-with-a-time",
			schedule: eager,
			before:   up,
			after:    &down,
			wake:     "not 200.\nIt has been down since 20",
		},
		{
			name:     "status-down-for-an-unknown-time",
			schedule: eager,
			before:   down,
			after:    &up,
			wake:     "is UP: status 200.\nIt has been up since 20",
		},
		{
			name:     "status-still-down-since-unknown",
			schedule: `{when: {every: 1h}, if: {url: "{{url}}", status: 200, failAfter: 1, repeat: always, timeout: 20s}}`,
			before:   down,
			later: func(s *scene) {
				if text := s.awaitWake(s.wakeID(2)); strings.Contains(text, " since ") {
					s.t.Errorf("the wake gives a time that was never stored:\n%s", text)
				}
			},
			wake: "is still DOWN",
		},
		{
			name:     "status-redirected", // a failed check in the release
			schedule: eager,
			before:   maintenance,
			wake:     "/maintenance",
		},
		{
			name:     "status-down-then-redirected",
			schedule: eager,
			before:   down,
			after:    &maintenance,
		},
	}
}

// Here the upgrade takes no time, so the health is what was carried over, and no check's.
func TestStatusWatchesOfTheFirstReleaseKeepTheirHealth(t *testing.T) {
	t.Parallel()
	stage := newStage(t)
	recorded := stage.restore(t, filepath.Join(releases, firstRelease), 0)
	stage.start()
	for name, want := range map[string]string{
		"status-up-same": "up", "status-down-same": "down", "going-down": "unknown", "status-redirected": "unknown", "html-same": "", "script-same": "",
	} {
		scene := stage.scene(t, story{name: name}, recorded.Notes[name])
		if got := dig[string](scene.get(), "health", "status"); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
		incidents := dig[[]any](scene.operator.call("GET "+scene.path()+"/incidents", nil), "items")
		listed := dig[[]any](scene.operator.call("GET "+scene.listPath()+"&health=down", nil), "items")
		if isDown := want == "down"; (len(incidents) == 1) != isDown || (len(listed) == 1) != isDown {
			t.Errorf("%s is %q, with the incidents %v, and listed as down %d times", name, want, incidents, len(listed))
		}
	}
}
