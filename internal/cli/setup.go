package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scheduler/scheduler/internal/cli/hostsetup"
	"github.com/scheduler/scheduler/internal/mcpserver"
	"github.com/scheduler/scheduler/internal/recipe"
	"github.com/scheduler/scheduler/internal/term"
)

// setupStep is one thing for the user to do.
type setupStep struct {
	Version string `json:"version,omitempty"` // the host's version, if the step is only for that one
	Kind    string `json:"kind"`              // config, plugin, target or command
	Text    string `json:"text"`              // what to do
	Content string `json:"content"`           // what to paste or run
}

func (a *app) setupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "setup opencode|claude|codex",
		Short: "Give an agent the tools, or add a service's token to the config",
		Long: `With --install, give an agent's host the tools, a skill, and a way for wakes to reach the conversation
that asked. It shows each change first, and may be run again. --uninstall undoes it.
With neither, print what to add by hand.`,
		Args:      oneArgument("an agent: opencode, claude or codex"),
		ValidArgs: hostsetup.Names(),
	}
	opencodeURL := cmd.Flags().String("opencode-url", "http://127.0.0.1:4096", "the `URL` at which opencode v1 is to listen")
	var f installFlags
	f.addTo(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.setup(cmd.Context(), args[0], *opencodeURL, f) }
	for _, name := range recipe.ServiceNames() {
		cmd.AddCommand(a.setupTokenCommand(recipe.ServiceNamed(name)))
	}
	return cmd
}

func (a *app) setup(ctx context.Context, host, opencodeURL string, f installFlags) error {
	if !slices.Contains(hostsetup.Names(), host) {
		return usagef(`agent %q: use opencode, claude or codex; any other MCP host can run "scheduler mcp". For a token, use %s`,
			host, strings.Join(recipe.ServiceNames(), ", "))
	}
	v1, err := url.Parse(opencodeURL)
	usable := err == nil && v1.Scheme == "http" && v1.Port() != ""
	if !usable {
		return usagef("--opencode-url %q: write an http URL with a port, like http://127.0.0.1:4096", opencodeURL)
	}
	if f.install || f.uninstall {
		return a.installHost(ctx, host, v1, f)
	}
	if f != (installFlags{}) {
		return usagef("--yes, --config, --no-service and --no-alerts go with --install or --uninstall")
	}
	self, err := a.selfCommand()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(self, goRunPath().MatchString) {
		a.warnf("%s", goRunAdvice)
	}

	mcpCommand := slices.Concat(self, []string{"mcp"})
	var steps []setupStep
	switch host {
	case "opencode":
		steps = opencodeSteps(mcpCommand, v1)
	case "claude":
		steps = append(steps, mcpAddStep("Claude Code", []string{"claude", "mcp", "add", "--scope", "user"}, mcpCommand))
	case "codex":
		steps = append(steps, mcpAddStep("Codex", []string{"codex", "mcp", "add"}, mcpCommand))
	}
	steps = append(steps, setupStep{
		Kind:    "command",
		Text:    "Keep the server running:",
		Content: term.ShellLine(slices.Concat(self, []string{"serve"})),
	})
	return a.result(items[setupStep]{steps}, describeSteps(host, steps))
}

// mcpAddStep is for a host with a command of its own that adds an MCP server to its configuration.
func mcpAddStep(hostName string, addCommand, mcpCommand []string) setupStep {
	return setupStep{
		Kind:    "command",
		Text:    fmt.Sprintf("Give %s the tools, in all your projects:", hostName),
		Content: term.ShellLine(slices.Concat(addCommand, []string{mcpserver.Name, "--"}, mcpCommand)),
	}
}

// opencodeSteps covers both major versions. v1 is the URL at which opencode v1 is to listen.
func opencodeSteps(mcpCommand []string, v1 *url.URL) []setupStep {
	const merge = "Merge this into ~/.config/opencode/opencode.json"
	argv, _ := json.Marshal(mcpCommand) // strings always encode
	address, _ := json.Marshal(v1.String())
	return []setupStep{
		{
			Version: "v2",
			Kind:    "config",
			Text:    merge + ". Keep the rule last: it makes opencode ask you to approve a condition.",
			Content: fmt.Sprintf(`{
  "mcp": {
    "servers": {
      %q: { "type": "local", "command": %s, "codemode": false }
    }
  },
  "permissions": [%s]
}`, mcpserver.Name, argv, hostsetup.ApprovalRule),
		},
		{
			Version: "v1",
			Kind:    "config",
			Text:    merge + ":",
			Content: fmt.Sprintf(`{
  "mcp": {
    %q: { "type": "local", "command": %s }
  }
}`, mcpserver.Name, argv),
		},
		{
			Version: "v1",
			Kind:    "plugin",
			Text:    "Save this as ~/.config/opencode/plugins/scheduler.js:",
			Content: strings.TrimSpace(mcpserver.Plugin),
		},
		{
			Version: "v1",
			Kind:    "target",
			Text:    "Merge this into the server's config, by default ~/.config/scheduler/config.yaml:",
			Content: fmt.Sprintf(`targets:
  opencode: { type: opencode, url: %s, password: "${OPENCODE_SERVER_PASSWORD}" }`, address),
		},
		{
			Version: "v1",
			Kind:    "command",
			Text:    "Export one OPENCODE_SERVER_PASSWORD for both opencode and the server, and start opencode like this:",
			Content: term.ShellLine([]string{"opencode", "--hostname", v1.Hostname(), "--port", v1.Port()}),
		},
	}
}

// describeSteps writes the steps as Markdown, with a heading wherever the host's version changes.
func describeSteps(host string, steps []setupStep) string {
	var blocks []string
	previousVersion := ""
	for _, step := range steps {
		if step.Version != previousVersion {
			blocks = append(blocks, versionHeading(host, step.Version))
		}
		previousVersion = step.Version
		blocks = append(blocks, step.Text, step.Content)
	}
	return strings.Join(blocks, "\n\n") + "\n"
}

func versionHeading(host, hostVersion string) string {
	if hostVersion == "" {
		return "## Then"
	}
	return "## For " + host + " " + hostVersion
}
