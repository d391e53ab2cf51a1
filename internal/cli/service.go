package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/scheduler/scheduler/internal/cli/osservice"
	"github.com/scheduler/scheduler/internal/server"
)

// serviceFlags are the flags of "service install".
type serviceFlags struct {
	config string
	listen string
	env    []string
	print  bool
}

func (a *app) serviceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "service",
		Short: "Keep the server running, under systemd or launchd",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return usagef("service needs install, uninstall or status") },
	}
	uninstall := &cobra.Command{Use: "uninstall", Short: "Stop the service and remove it; the data stays"}
	status := &cobra.Command{Use: "status", Short: "Say whether the service is running; exit 1 if not"}
	cmd.AddCommand(a.installCommand(), a.onService(uninstall, a.uninstallService), a.onService(status, a.serviceStatus))
	return cmd
}

func (a *app) installCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Start the server now, at every login and whenever it ends",
		Long: `Install and start a systemd user unit, or on macOS a launchd agent, that runs "scheduler serve"
with this shell's PATH, config and data folder. Secrets go into service.env in the data folder.
Run it again to change the service.`,
	}
	var f serviceFlags
	cmd.Flags().StringVar(&f.config, "config", "", "the config `file` (SCHEDULER_CONFIG)")
	cmd.Flags().StringVar(&f.listen, "listen", "", listenUsage)
	cmd.Flags().StringArrayVar(&f.env, "env", nil, "copy the variable with this `name` into service.env; repeat for more")
	cmd.Flags().BoolVar(&f.print, "print", false, "print the unit or agent, and change nothing")
	return a.onService(cmd, func(ctx context.Context, service osservice.Service) error {
		program, err := permanentExecutable()
		if err != nil {
			return err
		}
		return a.installService(ctx, service, program, f)
	})
}

// onService has cmd take no arguments, and run action on this user's service.
func (a *app) onService(cmd *cobra.Command, action func(context.Context, osservice.Service) error) *cobra.Command {
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		service, err := osservice.New(runtime.GOOS, a.getenv)
		if err != nil {
			return err
		}
		return action(cmd.Context(), service)
	}
	return cmd
}

// permanentExecutable returns this program's absolute path, and refuses one that will soon be deleted.
func permanentExecutable() (string, error) {
	path, err := executable()
	if err != nil {
		return "", err
	}
	if goRunPath().MatchString(path) {
		return "", errors.New(goRunAdvice)
	}
	return filepath.Abs(path)
}

func (a *app) installService(ctx context.Context, service osservice.Service, program string, f serviceFlags) error {
	plan, err := a.planService(program, f)
	if err != nil {
		return err
	}
	definition, err := service.Definition(plan)
	if err != nil {
		return err
	}
	if f.print {
		a.warn(plan.Warnings)
		return a.result(object{"file": service.File(), "content": definition + "\n"}, definition+"\n")
	}
	if err := a.startService(ctx, service, plan); err != nil {
		return err
	}
	text := "Installed and started " + service.File() + "; \"scheduler doctor\" checks it.\n"
	return a.result(object{"file": service.File(), "installed": true}, text)
}

// startService installs the service, and says what the user should know of it.
func (a *app) startService(ctx context.Context, service osservice.Service, plan osservice.Plan) error {
	a.warn(plan.Warnings)
	if err := service.Install(ctx, plan); err != nil {
		return err
	}
	if len(plan.Copied) > 0 {
		a.notef("Copied %s into %s, which only you can read.", strings.Join(plan.Copied, ", "), plan.EnvFile())
	}
	a.notef("%s", service.UsageHints(plan.DataDir))
	return nil
}

// planService plans a service that runs the same server as "scheduler serve" would in this shell.
func (a *app) planService(program string, f serviceFlags) (osservice.Plan, error) {
	c, err := a.loadRules(f.config)
	if err != nil {
		return osservice.Plan{}, err
	}
	listen := cmp.Or(f.listen, a.getenv("SCHEDULER_LISTEN"))
	if listen != "" {
		if _, _, err := net.SplitHostPort(listen); err != nil {
			return osservice.Plan{}, usagef("--listen %q: write a host and a port, like %s", listen, server.DefaultListen)
		}
	}
	plan, err := osservice.NewPlan(osservice.Options{
		Program:    program,
		ConfigPath: c.Path,
		DataDir:    a.dataDir(),
		Listen:     listen,
		Apply:      a.applyPathsFromEnv(),
		CopyEnv:    f.env,
		Getenv:     a.getenv,
	})
	if errors.Is(err, osservice.ErrNotAVariableName) {
		return osservice.Plan{}, usageError{err}
	}
	return plan, err
}

func (a *app) uninstallService(ctx context.Context, service osservice.Service) error {
	removed, err := service.Uninstall(ctx)
	if err != nil {
		return err
	}
	text := "No service is installed.\n"
	if removed {
		text = fmt.Sprintf("Stopped and removed %s. The data folder stays, with any %s.\n", service.File(), osservice.EnvFileName)
	}
	return a.result(object{"file": service.File(), "installed": false}, text)
}

// serviceStatus prints the state of the service, and fails unless it is running.
func (a *app) serviceStatus(ctx context.Context, service osservice.Service) error {
	status, err := service.Status(ctx)
	if err != nil {
		return err
	}
	report := object{"file": service.File(), "installed": status.Installed, "running": status.Running, "state": status.State}
	if err := a.result(report, service.File()+": "+status.State+"\n"); err != nil {
		return err
	}
	switch {
	case !status.Installed:
		return errors.New(`there is no service; make one with "scheduler service install"`)
	case !status.Running:
		return fmt.Errorf("the service is not running; its log says why, and \"scheduler service install\" starts it.\n%s", service.UsageHints(a.dataDir()))
	}
	return nil
}
