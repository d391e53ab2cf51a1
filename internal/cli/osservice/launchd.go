package osservice

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/term"
)

const (
	launchdLabel = "local.scheduler"
	launchdLog   = "service.log"
	// launchdStopTimeout is the most that launchd allows for a stop.
	launchdStopTimeout = time.Minute
	// loadEnvAndExec is a shell script that reads the env file, which launchd cannot do,
	// and then becomes the server.
	loadEnvAndExec = `if [ -e "$1" ]; then set -a; . "$1"; set +a; fi; shift; exec "$@"`
)

// plistTemplate takes the label, the arguments, the variables, the seconds allowed for a stop and the log file.
const plistTemplate = xml.Header + `<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>%s</string>
  <key>ProgramArguments</key>
  <array>
%s  </array>
  <key>EnvironmentVariables</key>
  <dict>
%s  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>ExitTimeOut</key><integer>%.0f</integer>
  <key>StandardOutPath</key><string>%[5]s</string>
  <key>StandardErrorPath</key><string>%[5]s</string>
</dict>
</plist>`

// launchdState finds the state in the output of "launchctl print".
var launchdState = lazyregexp.New(`(?m)^\s*state = (.+)$`)

// launchd runs the server as an agent of the user's desktop session.
type launchd struct{ home string }

func (l launchd) file() string {
	return filepath.Join(l.home, "Library", "LaunchAgents", launchdLabel+".plist")
}

// domain and target are launchctl's names for the user's session and for the agent in it.
func (launchd) domain() string   { return fmt.Sprintf("gui/%d", os.Getuid()) }
func (l launchd) target() string { return l.domain() + "/" + launchdLabel }

func (launchd) definition(p Plan) (string, error) {
	wrapper := []string{"/bin/sh", "-c", loadEnvAndExec, "scheduler", p.EnvFile()}
	var argv, env strings.Builder
	for _, word := range slices.Concat(wrapper, p.argv) {
		fmt.Fprintf(&argv, "    <string>%s</string>\n", escapeXML(word))
	}
	for _, name := range slices.Sorted(maps.Keys(p.publicEnv)) {
		fmt.Fprintf(&env, "    <key>%s</key><string>%s</string>\n", name, escapeXML(p.publicEnv[name]))
	}
	logFile := escapeXML(filepath.Join(p.DataDir, launchdLog))
	return fmt.Sprintf(plistTemplate, launchdLabel, &argv, &env, launchdStopTimeout.Seconds(), logFile), nil
}

func escapeXML(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text)) // a Builder cannot fail
	return out.String()
}

func (l launchd) start(ctx context.Context) error {
	if err := l.stop(ctx); err != nil {
		return err
	}
	if _, err := runCommand(ctx, "launchctl", "enable", l.target()); err != nil {
		return err
	}
	_, err := runCommand(ctx, "launchctl", "bootstrap", l.domain(), l.file())
	return err
}

// stop waits until the agent has gone. bootout may return, and even fail, while it is still stopping.
func (l launchd) stop(ctx context.Context) error {
	_, loaded, err := l.inspect(ctx)
	if !loaded {
		return err
	}
	_, bootoutErr := runCommand(ctx, "launchctl", "bootout", l.target())
	deadline := time.Now().Add(launchdStopTimeout + 10*time.Second)
	for time.Now().Before(deadline) {
		_, loaded, err := l.inspect(ctx)
		if !loaded {
			return err
		}
		time.Sleep(200 * time.Millisecond)
	}
	return errors.Join(fmt.Errorf(`the service has not stopped; "launchctl print %s" shows its state`, l.target()), bootoutErr)
}

// inspect returns what "launchctl print" says of the agent, if that is loaded.
func (l launchd) inspect(ctx context.Context) (text string, loaded bool, err error) {
	const exitNoSuchService = 113
	text, err = runCommand(ctx, "launchctl", "print", l.target())
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == exitNoSuchService {
		return "", false, nil
	}
	if err != nil {
		return "", false, fmt.Errorf("%w; an agent needs its user to be logged in at the desktop", err)
	}
	return text, true, nil
}

func (l launchd) state(ctx context.Context) (string, bool, error) {
	text, loaded, err := l.inspect(ctx)
	if !loaded {
		return "not loaded", false, err
	}
	match := launchdState().FindStringSubmatch(text)
	if match == nil {
		return "loaded", false, nil
	}
	return match[1], match[1] == "running", nil
}

func (l launchd) usageHints(dataDir string) string {
	readLog := term.ShellLine([]string{"tail", filepath.Join(dataDir, launchdLog)})
	return fmt.Sprintf("It runs while you are logged in.\nTo read its log: %s\nTo reload its config: launchctl kill SIGHUP %s", readLog, l.target())
}
