// Package doctor examines a server's health and what it depends on: the database, the other servers,
// the targets, the MCP servers, the recipes, the spool and the sandbox.
//
// It sends no wake, its findings hold no secret, and it answers within
// [apitype.ProbeTime] even if a part hangs.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/health"
	"github.com/scheduler/scheduler/internal/settings"
	"github.com/scheduler/scheduler/internal/spool"
	"github.com/scheduler/scheduler/internal/store"
)

// Doctor examines one server.
type Doctor struct {
	Store     *store.Store
	Settings  *settings.Current
	Health    *health.Monitor
	Clock     *health.Clock
	Heartbeat *health.Heartbeat
	Spool     *spool.Drainer // nil if the server drains none
	Log       *zap.Logger

	reloadFailed atomic.Bool
}

// Examine probes all the parts at once, for the operator.
func (d *Doctor) Examine(ctx context.Context) ([]apitype.Diagnosis, error) {
	s := d.Settings.Load()
	probes := []probe{
		{"database", d.probeDatabase}, {"health", d.probeHealth}, {"clock", d.probeClock}, {"config", d.probeReload}, {"alerts", d.probeAlerts},
		{"deliveries", d.probeOutages}, {"deliveries", d.probePaces}, {"schedules", d.probeDefinitions}, {"servers", d.probeServers},
	}
	for _, name := range slices.Sorted(maps.Keys(s.Targets)) {
		probes = append(probes, probe{"target " + name, func(ctx context.Context) []apitype.Diagnosis { return probeTarget(ctx, s, name) }})
	}
	probes = append(probes,
		probe{"mcp", d.probeMCP},
		probe{"recipes", d.probeRecipes},
		probe{"spool", d.probeSpool},
		probe{"sandbox", d.probeScript},
		probe{"sandbox limits", probeTimeLimit},
		probe{"sandbox kernel", probeKernel},
	)
	return runProbes(ctx, apitype.ProbeTime, probes), nil
}

// probe examines one part. A finding without a subject gets the probe's.
type probe struct {
	subject string
	examine func(context.Context) []apitype.Diagnosis
}

// runProbes returns the findings in the order of the probes. It leaves behind a probe
// that ignores its context, as a look at a hung file system does.
func runProbes(ctx context.Context, limit time.Duration, probes []probe) []apitype.Diagnosis {
	waiting, stop := context.WithTimeout(ctx, limit)
	defer stop()
	// A probe's own time is shorter, so that it can still say what it waited for.
	ctx, cancel := context.WithTimeout(ctx, limit*9/10)
	defer cancel()

	found := make([][]apitype.Diagnosis, len(probes))
	var all sync.WaitGroup
	for i, p := range probes {
		all.Go(func() {
			done := make(chan []apitype.Diagnosis, 1)
			go func() { done <- p.examine(ctx) }()
			select {
			case found[i] = <-done:
			case <-waiting.Done():
				found[i] = only(fail(fmt.Sprintf("no answer within %s", limit), "look at the server's log and the machine's load"))
			}
			for j := range found[i] {
				found[i][j].Subject = cmp.Or(found[i][j].Subject, p.subject)
			}
		})
	}
	all.Wait()
	return slices.Concat(found...)
}

func pass(format string, args ...any) apitype.Diagnosis {
	return apitype.Diagnosis{Status: apitype.GradeOK, Detail: fmt.Sprintf(format, args...)}
}

func warn(detail, fix string) apitype.Diagnosis {
	return apitype.Diagnosis{Status: apitype.GradeWarn, Detail: detail, Fix: fix}
}

func fail(detail, fix string) apitype.Diagnosis {
	return apitype.Diagnosis{Status: apitype.GradeFail, Detail: detail, Fix: fix}
}

func only(finding apitype.Diagnosis) []apitype.Diagnosis { return []apitype.Diagnosis{finding} }

// about gives findings a subject of their own.
func about(subject string, findings ...apitype.Diagnosis) []apitype.Diagnosis {
	for i := range findings {
		findings[i].Subject = subject
	}
	return findings
}
