package hostsetup

import (
	"context"
	"strings"

	"github.com/scheduler/scheduler/internal/configfile"
	"github.com/scheduler/scheduler/internal/document"
	"github.com/scheduler/scheduler/internal/lazyregexp"
)

const (
	unloadSetting = "thread_unload_delay_secs = 0"
	// unloadLine has a comment that tells it from a line of the user's own.
	unloadLine = unloadSetting + " # added by scheduler setup, so that no wake runs in a closed thread\n"
)

var anyUnloadSetting = lazyregexp.New(`(?m)^\s*["']?thread_unload_delay_secs["']?\s*=`)

// unloadClosedThreads has Codex unload a thread once it is closed, since the target takes a loaded
// thread for an open one. A delay that the user has chosen stays, and the doctor warns of it.
func (p *planner) unloadClosedThreads() error {
	text, err := p.codexConfigText()
	if err != nil || anyUnloadSetting().MatchString(text) {
		return err
	}
	p.add(Change{
		Summary: "Add " + unloadSetting + " to " + p.codexConfig(),
		Details: []string{"otherwise a wake in the minute after /quit or /clear would run unseen"},
		Apply:   p.editCodexConfig(func(text string) string { return unloadLine + text }), // any later place may be inside a table
	})
	p.notef("If Codex is running, have it read its settings again with: codex app-server daemon restart")
	return nil
}

func (p *planner) restoreUnloadDelay() error {
	text, err := p.codexConfigText()
	if err != nil || !strings.Contains(text, unloadLine) {
		return err
	}
	p.add(Change{
		Summary: "Remove " + unloadSetting + " from " + p.codexConfig(),
		Apply:   p.editCodexConfig(func(text string) string { return strings.Replace(text, unloadLine, "", 1) }),
	})
	return nil
}

func (m Machine) codexConfigText() (string, error) {
	raw, err := readIfThere(m.codexConfig())
	if err != nil {
		return "", err
	}
	return document.Text(raw)
}

func (m Machine) editCodexConfig(change func(text string) string) func(context.Context) error {
	return func(context.Context) error {
		_, err := configfile.Edit(m.codexConfig(), func(_ string, raw []byte) ([]byte, error) {
			text, err := document.Text(raw)
			return document.Restyle(raw, change(text)), err
		})
		return err
	}
}
