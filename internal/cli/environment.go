package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scheduler/scheduler/internal/config"
	"github.com/scheduler/scheduler/internal/configfile"
	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/permission"
)

// goRunPath matches where "go run" keeps what it builds: in a temporary folder, or in its cache.
var goRunPath = lazyregexp.New(`/go-build\d*/|/[0-9a-f]{64}-d/`)

const goRunAdvice = `"go run" builds a program that does not last; run "go install ./cmd/scheduler" and use that one`

// dataDir returns the data folder: from the flag, the environment or the default.
func (a *app) dataDir() string {
	return cmp.Or(a.dataDirFlag, a.getenv("SCHEDULER_DATA_DIR"), config.DefaultDataDir())
}

func configFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("config", "", "the config `file` (SCHEDULER_CONFIG)")
}

// configPath returns the config file that the flag or the environment names, or "" for the default.
func (a *app) configPath(flag string) string { return cmp.Or(flag, a.getenv("SCHEDULER_CONFIG")) }

// loadRules reads the config without fetching its secrets.
func (a *app) loadRules(flag string) (*config.Config, error) {
	return configfile.LoadRules(a.configPath(flag))
}

// policy returns the rules that a server with this config would apply to an agent.
func (a *app) policy(c *config.Config, agent string) (permission.Policy, error) {
	policyOf, err := c.Policies(a.dataDir())
	if err != nil {
		return permission.Policy{}, err
	}
	return policyOf(agent), nil
}

func (a *app) applyPathsFromEnv() []string {
	return withoutBlanks(filepath.SplitList(a.getenv("SCHEDULER_APPLY")))
}

// envToken returns the token in a variable, without the newline that a file may have left on it.
func (a *app) envToken(variable string) string { return strings.TrimSpace(a.getenv(variable)) }

// executable returns the path of this program. It prefers a link on PATH, which
// outlives an upgrade, to the file behind that link, which may not.
func executable() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find this program: %w", err)
	}
	link, err := exec.LookPath("scheduler")
	if err == nil && sameFile(link, path) {
		return link, nil
	}
	return path, nil
}

func sameFile(one, other string) bool {
	oneInfo, oneErr := os.Stat(one)
	otherInfo, otherErr := os.Stat(other)
	return oneErr == nil && otherErr == nil && os.SameFile(oneInfo, otherInfo)
}

// selfCommand returns the words that run this program against the same server
// from another directory and environment, as an agent's host or its shell would.
func (a *app) selfCommand() ([]string, error) {
	path, err := executable()
	if err != nil {
		return nil, err
	}
	dataDir, err := filepath.Abs(a.dataDir())
	if err != nil {
		return nil, err
	}
	words := []string{path}
	if address := a.getenv("SCHEDULER_URL"); address != "" {
		words = []string{"env", "SCHEDULER_URL=" + address, path}
	}
	// Some hosts pass on little of the environment, so a default that depends on it is spelt out too.
	foundAnywhere := dataDir == config.DefaultDataDir() && a.getenv("XDG_DATA_HOME") == ""
	if !foundAnywhere {
		words = append(words, "--data-dir", dataDir)
	}
	return words, nil
}
