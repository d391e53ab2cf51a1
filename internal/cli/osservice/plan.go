package osservice

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/scheduler/scheduler/internal/datadir"
	"github.com/scheduler/scheduler/internal/lazyregexp"
)

// EnvFileName is the file that holds the service's secrets. It lies in the data
// folder, which no script may read.
const EnvFileName = "service.env"

// ErrNotAVariableName means that an entry of [Options.CopyEnv] is not a name.
// It does not quote the entry, which may be NAME=secret.
var ErrNotAVariableName = errors.New("--env: give only a variable's name, as in --env GITHUB_TOKEN, and export its value")

// The service takes these variables from the installing shell, so that it is the
// same server as "scheduler serve" would be there.
var (
	// publicVariables go into the unit or agent.
	publicVariables = []string{"LANG", "TZ", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "XDG_CONFIG_HOME", "XDG_STATE_HOME"}
	// privateVariables may hold a secret, and go into the env file.
	privateVariables = []string{databaseVariable, "SCHEDULER_TOKEN", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"}
	// postgresVariables fill in what the database's URL leaves out. They are private too.
	postgresVariables = strings.Fields(`PGHOST PGPORT PGDATABASE PGUSER PGPASSWORD PGPASSFILE PGSERVICE PGSERVICEFILE PGAPPNAME PGOPTIONS PGTZ
		PGCONNECT_TIMEOUT PGTARGETSESSIONATTRS PGCHANNELBINDING PGREQUIREAUTH PGMINPROTOCOLVERSION PGMAXPROTOCOLVERSION
		PGSSLMODE PGSSLCERT PGSSLCERTMODE PGSSLKEY PGSSLPASSWORD PGSSLROOTCERT PGSSLSNI PGSSLNEGOTIATION`)
	// fileVariables name a file, which the service could not find by a relative path.
	fileVariables = []string{"PGPASSFILE", "PGSERVICEFILE", "PGSSLCERT", "PGSSLKEY", "PGSSLROOTCERT"}
)

// databaseVariable holds the database's URL. A service without it runs a private Postgres.
const databaseVariable = "SCHEDULER_DATABASE_URL"

// supervisorVariables are set by both systemd and launchd.
var supervisorVariables = []string{"HOME", "USER", "LOGNAME", "SHELL"}

var (
	variableName = lazyregexp.New(`^[A-Za-z_]\w*$`)
	// variableReference matches ${NAME} in a config, with all the dollar signs before it.
	variableReference = lazyregexp.New(`\$+\{([A-Za-z_]\w*)\}`)
	// envValueEscaper is for text between double quotes, where sh and systemd agree on these escapes.
	envValueEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`")
)

// Options describe the server that a service is to run.
type Options struct {
	Program    string // the binary's absolute path
	ConfigPath string // absolute, or empty for no config file
	DataDir    string
	Listen     string   // empty for the server's default
	Apply      []string // files and folders of schedules
	CopyEnv    []string // the names of further variables to copy into the env file

	Getenv func(string) string // the installing shell's environment
}

// Plan is what a service runs, whichever supervisor runs it.
type Plan struct {
	DataDir  string   // absolute
	Copied   []string // the variables that go from the shell into the env file
	Warnings []string

	argv       []string
	publicEnv  map[string]string
	privateEnv string // the text of the env file
}

// NewPlan works out a service's command line and environment. It writes nothing.
func NewPlan(opts Options) (Plan, error) {
	dataDir, err := filepath.Abs(opts.DataDir)
	if err != nil {
		return Plan{}, err
	}
	argv, err := serveCommand(opts, dataDir)
	if err != nil {
		return Plan{}, err
	}
	p := Plan{DataDir: dataDir, argv: argv, publicEnv: publicEnv(opts.Getenv)}
	for _, text := range slices.Concat(p.argv, slices.Collect(maps.Values(p.publicEnv))) {
		if !isOneLine(text) {
			return Plan{}, fmt.Errorf("%q: a service cannot hold control characters or text that is not UTF-8; rename it", text)
		}
	}
	if err := p.copyPrivateVariables(opts.Getenv, opts.CopyEnv); err != nil {
		return Plan{}, err
	}
	if err := p.warnOfMissingVariables(opts.ConfigPath); err != nil {
		return Plan{}, err
	}
	return p, nil
}

// EnvFile returns the path of the file that holds the service's secrets.
func (p *Plan) EnvFile() string { return filepath.Join(p.DataDir, EnvFileName) }

// serveCommand makes every path absolute, since a service starts in another directory.
func serveCommand(opts Options, dataDir string) ([]string, error) {
	argv := []string{opts.Program, "serve", "--data-dir", dataDir}
	if opts.ConfigPath != "" {
		argv = append(argv, "--config", opts.ConfigPath)
	}
	if opts.Listen != "" {
		argv = append(argv, "--listen", opts.Listen)
	}
	for _, path := range opts.Apply {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		argv = append(argv, "--apply", absolute)
	}
	return argv, nil
}

// publicEnv returns the public variables that are set, and PATH without its relative entries.
func publicEnv(getenv func(string) string) map[string]string {
	isRelative := func(folder string) bool { return !filepath.IsAbs(folder) }
	folders := slices.DeleteFunc(filepath.SplitList(getenv("PATH")), isRelative)
	env := map[string]string{"PATH": strings.Join(folders, ":")}
	for _, name := range publicVariables {
		env[name] = getenv(name)
	}
	maps.DeleteFunc(env, func(_, value string) bool { return value == "" })
	return env
}

func isOneLine(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// copyPrivateVariables composes the env file from the private variables that are
// set and those that were requested. An existing file's lines for other names stay.
func (p *Plan) copyPrivateVariables(getenv func(string) string, requested []string) error {
	for _, name := range requested {
		if !variableName().MatchString(name) {
			return ErrNotAVariableName
		}
		if getenv(name) == "" {
			return fmt.Errorf("--env %s: it is not set; export it first", name)
		}
	}
	existing, err := datadir.Read(p.DataDir, EnvFileName)
	if err != nil {
		return fmt.Errorf("read the service's variables: %w", err)
	}
	lines := strings.Split(existing, "\n")
	names := slices.Concat(privateVariables, requested)
	// Without a URL they are meant for some other database, and could keep the server out of its private one.
	if getenv(databaseVariable) != "" || setsVariable(existing, databaseVariable) {
		names = slices.Concat(privateVariables, postgresVariables, requested)
	}
	for _, name := range names {
		value := getenv(name)
		if value == "" || slices.Contains(p.Copied, name) {
			continue
		}
		meansSystemRoots := name == "PGSSLROOTCERT" && value == "system"
		if slices.Contains(fileVariables, name) && !meansSystemRoots {
			value, err = filepath.Abs(value)
			if err != nil {
				return err
			}
		}
		if !isOneLine(value) {
			return fmt.Errorf("%s: its value is not one line of text; put it in a file, and write ${file:PATH} in the config", name)
		}
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, name+"=") })
		lines = append(lines, name+`="`+envValueEscaper.Replace(value)+`"`)
		p.Copied = append(p.Copied, name)
	}
	p.privateEnv = strings.TrimSpace(strings.Join(lines, "\n"))
	return nil
}

// warnOfMissingVariables adds a warning for each variable that the config mentions and the service would lack.
func (p *Plan) warnOfMissingVariables(configPath string) error {
	if configPath == "" {
		return nil
	}
	text, err := os.ReadFile(configPath)
	if err != nil {
		return err
	}
	warned := map[string]bool{}
	for _, match := range variableReference().FindAllStringSubmatch(string(text), -1) {
		name := match[1]
		escaped := strings.HasPrefix(match[0], "$$")
		if escaped || warned[name] || p.hasVariable(name) {
			continue
		}
		warned[name] = true
		p.Warnings = append(p.Warnings, fmt.Sprintf("the config mentions ${%s}, which the service lacks and may not start without; install it with --env %[1]s", name))
	}
	return nil
}

func (p *Plan) hasVariable(name string) bool {
	return setsVariable(p.privateEnv, name) || p.publicEnv[name] != "" || slices.Contains(supervisorVariables, name)
}

// setsVariable reports whether the text of an env file has a line for a variable.
func setsVariable(envFile, name string) bool { return strings.Contains("\n"+envFile, "\n"+name+"=") }
