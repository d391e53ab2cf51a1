package hostsetup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/scheduler/scheduler/internal/configfile"
	"github.com/scheduler/scheduler/internal/datadir"
	"github.com/scheduler/scheduler/internal/document"
	"github.com/scheduler/scheduler/internal/lazyregexp"
	"github.com/scheduler/scheduler/internal/mcpserver"
)

// ApprovalRule makes opencode v2 ask the person about a condition. The last rule that matches wins.
const ApprovalRule = `{"action": "` + approvalAction + `", "resource": "*", "effect": "ask"}`

const (
	approvalAction = "scheduler_approve *"
	opencodeTarget = "opencode"
	passwordFile   = "opencode.password" // in the data folder
)

// Where each major version keeps an MCP server. v2 also reads the place of v1.
var (
	opencodeV1Entry = []string{"mcp", mcpserver.Name}
	opencodeV2Entry = []string{"mcp", "servers", mcpserver.Name}
)

var majorVersion = lazyregexp.New(`(\d+)\.\d+`)

func (m Machine) inOpencode(path ...string) string {
	return filepath.Join(m.folder("XDG_CONFIG_HOME", ".config"), "opencode", filepath.Join(path...))
}

func (m Machine) opencodeSkill() string  { return m.inOpencode("skills", mcpserver.Name, "SKILL.md") }
func (m Machine) opencodePlugin() string { return m.inOpencode("plugins", mcpserver.Name+".js") }

// opencodeConfigs returns the files of settings that exist, or else the one to make. The last overrides the others.
func (m Machine) opencodeConfigs() (files []string) {
	for _, name := range []string{"opencode.json", "opencode.jsonc"} {
		if _, err := os.Lstat(m.inOpencode(name)); err == nil {
			files = append(files, m.inOpencode(name))
		}
	}
	if len(files) == 0 {
		return []string{m.inOpencode("opencode.json")}
	}
	return files
}

func (p *planner) installOpencode(ctx context.Context) error {
	printed, err := run(ctx, "opencode", "--version")
	if err != nil {
		return err
	}
	version := majorVersion().FindSubmatch(printed)
	if version == nil {
		return fmt.Errorf(`"opencode --version" printed %.80q, which is no version; "scheduler setup opencode" prints what to add by hand`, printed)
	}
	if err := p.writeSkill(p.opencodeSkill()); err != nil {
		return err
	}
	if string(version[1]) == "1" {
		return p.installOpencodeV1()
	}
	p.remove(p.inOpencode(), p.opencodePlugin())
	if err := p.putOpencodeEntry(opencodeV2Entry, `, "codemode": false`); err != nil {
		return err
	}
	return p.putApprovalRule()
}

func (p *planner) installOpencodeV1() error {
	if err := p.putOpencodeEntry(opencodeV1Entry, ""); err != nil {
		return err
	}
	if err := p.write(p.opencodePlugin(), mcpserver.Plugin, "a plugin that tells the tools which session calls them"); err != nil {
		return err
	}
	targets, err := p.targets()
	if err != nil || targets[opencodeTarget] != nil {
		return err
	}
	password := p.Getenv("OPENCODE_SERVER_PASSWORD")
	if password == "" || p.OpencodeURL == nil {
		return errors.New("the server has no target for opencode v1; export the OPENCODE_SERVER_PASSWORD that you start opencode with, and run the setup again")
	}
	folder, err := filepath.Abs(p.DataDir)
	if err != nil {
		return err
	}
	save := func(context.Context) error {
		if _, err := datadir.Make(folder); err != nil {
			return err
		}
		return datadir.Write(folder, passwordFile, password)
	}
	file := filepath.Join(folder, passwordFile)
	p.add(Change{Summary: "Write " + file, Details: []string{"your OPENCODE_SERVER_PASSWORD, which only you can read there"}, Apply: save})
	p.notef("With that password, start opencode like this: opencode --hostname %s --port %s", p.OpencodeURL.Hostname(), p.OpencodeURL.Port())
	settings := fmt.Sprintf(`{"type": "opencode", "url": %s, "password": %s}`, document.Quote(p.OpencodeURL.String()), document.Quote("${file:"+file+"}"))
	p.addTarget(opencodeTarget, settings)
	return nil
}

// placedEntry is an entry and where opencode's settings have it.
type placedEntry struct {
	entry
	file string
	path []string
}

func (m Machine) opencodeEntries() (found []placedEntry, err error) {
	for _, file := range m.opencodeConfigs() {
		for _, path := range [][]string{opencodeV1Entry, opencodeV2Entry} {
			var written fields
			if err := readSetting(file, &written, path...); err != nil {
				return nil, err
			}
			if written != nil {
				found = append(found, placedEntry{entry{written.command(), !written.is("local", "command", "codemode")}, file, path})
			}
		}
	}
	return found, nil
}

// putOpencodeEntry leaves just one entry, at the path. more is what it has beside its command.
func (p *planner) putOpencodeEntry(path []string, more string) error {
	found, err := p.opencodeEntries()
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(found, placedEntry.isUsers); i >= 0 {
		p.noteUsersEntry(found[i].file)
		return nil
	}
	if len(found) == 1 && slices.Equal(found[0].path, path) && slices.Equal(found[0].argv, p.mcpCommand()) {
		return nil
	}
	for _, old := range found {
		p.compareServer(old.entry)
		p.editOpencode(old.file, "remove the old "+strings.Join(old.path, "."), document.Remove(old.path...))
	}
	value := `{"type": "local", "command": ` + document.Quote(p.mcpCommand()) + more + "}"
	files := p.opencodeConfigs()
	p.editOpencode(files[len(files)-1], "add "+strings.Join(path, ".")+": "+value, document.Put(value, path...))
	return nil
}

// rule is one of the permissions of opencode v2.
type rule struct{ Action, Resource, Effect string }

var approvalRule = rule{approvalAction, "*", "ask"}

// putApprovalRule adds the rule, or moves it below one that may override it.
func (p *planner) putApprovalRule() error {
	files := p.opencodeConfigs()
	file := files[len(files)-1]
	var rules []rule
	if err := readSetting(file, &rules, "permissions"); err != nil {
		return err
	}
	at := slices.Index(rules, approvalRule)
	mayOverride := func(r rule) bool {
		fixed, _, _ := strings.Cut(strings.ReplaceAll(r.Action, "?", "*"), "*")
		return r.Effect == "allow" && (strings.HasPrefix(approvalAction, fixed) || strings.HasPrefix(fixed, "scheduler_approve"))
	}
	if at >= 0 && !slices.ContainsFunc(rules[at:], mayOverride) {
		return nil
	}
	if at >= 0 {
		p.editOpencode(file, "remove the rule that a later one overrides", document.Remove("permissions", strconv.Itoa(at)))
	}
	p.editOpencode(file, "add to the end of permissions: "+ApprovalRule, document.Append("permissions", ApprovalRule))
	return nil
}

func (p *planner) uninstallOpencode(context.Context) error {
	found, err := p.opencodeEntries()
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(found, placedEntry.isUsers); i >= 0 {
		p.noteUsersEntry(found[i].file) // and it needs the rule, the plugin and the target
	} else if err := p.removeOpencodeTools(found); err != nil {
		return err
	}
	p.removeSkill(p.inOpencode(), p.opencodeSkill())
	return nil
}

func (p *planner) removeOpencodeTools(entries []placedEntry) error {
	for _, old := range entries {
		p.editOpencode(old.file, "remove "+strings.Join(old.path, "."), document.Remove(old.path...))
	}
	for _, file := range p.opencodeConfigs() {
		var rules []rule
		if err := readSetting(file, &rules, "permissions"); err != nil {
			return err
		}
		if at := slices.Index(rules, approvalRule); at >= 0 {
			p.editOpencode(file, "remove from permissions: "+ApprovalRule, document.Remove("permissions", strconv.Itoa(at)))
		}
	}
	p.remove(p.inOpencode(), p.opencodePlugin())
	targets, err := p.targets()
	if password, _ := targets[opencodeTarget]["password"].(string); strings.HasSuffix(password, "/"+passwordFile+"}") {
		p.removeTarget(opencodeTarget)
		p.remove(p.DataDir, filepath.Join(p.DataDir, passwordFile))
	}
	return err
}

func (p *planner) editOpencode(file, what string, edit document.Edit) {
	apply := func(context.Context) error {
		_, err := configfile.Edit(file, edit)
		return err
	}
	p.add(Change{Summary: "Change " + file, Details: []string{what}, Apply: apply})
}
