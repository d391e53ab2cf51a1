package server

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"go.uber.org/zap"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/datadir"
	"github.com/scheduler/scheduler/internal/loop"
	"github.com/scheduler/scheduler/internal/mask"
	"github.com/scheduler/scheduler/internal/secrets"
	"github.com/scheduler/scheduler/internal/service"
	"github.com/scheduler/scheduler/internal/settings"
	"github.com/scheduler/scheduler/internal/store"
	"github.com/scheduler/scheduler/sandbox"
)

// serve opens the database, builds the parts on it and runs them until ctx ends.
func (s *server) serve(ctx context.Context, databaseURL string) error {
	db, err := s.openStore(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer db.Close()
	if s.sharesDatabase {
		stop := s.prepareTakeover(databaseURL, db.Holder())
		defer stop()
	}
	pool := sandbox.NewPool(sandbox.Options{})
	defer pool.Close()
	options := settings.Options{Sandbox: pool, Log: s.log, Stdout: s.stdout, DataDir: s.dataDir, Secrets: s.secretsToMask()}
	options.Secrets = append(options.Secrets, databaseSecrets(databaseURL)...)
	p, err := newParts(db, s.config, options, loop.DefaultTiming)
	if err != nil {
		return err
	}
	p.reload = func() error { return s.reload(ctx, p) }
	p.rotateToken = func(token string) (apitype.RotatedToken, error) { return s.rotateToken(p.settings, token) }
	p.metrics.CountDroppedLogLines(s.logDropped)
	p.dataDir = s.dataDir
	p.serverID, err = datadir.EnsureToken(s.dataDir, datadir.IDFile)
	if err != nil {
		return err
	}
	address := LocalURL(s.listener.Addr().String())
	if err := s.applyFiles(ctx, p.services.Schedules, address); err != nil {
		return err
	}
	if err := datadir.Write(s.dataDir, datadir.URLFile, address); err != nil {
		return fmt.Errorf("record the server's address: %w", err)
	}
	drainer := p.spoolDrainer(s.dataDir, address)
	p.doctor.Spool = drainer
	s.log.Info("serving", zap.String("url", address), zap.String("data", s.dataDir))

	// The loops have a context of their own, so that they run until the last requests have been answered.
	running, stopLoops := context.WithCancel(context.WithoutCancel(ctx))
	var loops sync.WaitGroup
	loops.Go(func() { p.run(running) })
	loops.Go(func() { drainer.Run(running) })
	go s.reloadOnHangup(ctx, p) // not waited for, since a secret's command may be slow
	err = s.serveHTTP(ctx, p.handler(), p.notifier.EndWaits)
	stopLoops()
	loops.Wait()
	return err
}

// openStore hides the PG variables from a private Postgres. They are meant for some other database, and no URL
// can overrule PGSERVICE. The driver reads them only now, and the config and the programs that we start may need them later.
func (s *server) openStore(ctx context.Context, databaseURL string) (*store.Store, error) {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if !s.sharesDatabase && strings.HasPrefix(name, "PG") {
			_ = os.Unsetenv(name) // neither call fails for a variable that was set
			defer func() { _ = os.Setenv(name, value) }()
		}
	}
	return store.Open(ctx, databaseURL)
}

// applyFiles creates or updates the schedules of [Options.Apply], with the operator's approval.
func (s *server) applyFiles(ctx context.Context, schedules *service.Schedules, address string) error {
	if len(s.files.Entries) == 0 {
		return nil
	}
	for _, warning := range s.files.Warnings() {
		s.log.Warn(warning)
	}
	batch := s.files.Batch()
	batch.KeepState = s.keepState
	applied, err := schedules.Apply(ctx, apitype.Caller{Operator: true}, batch, apitype.Consent{Approve: true})
	if err != nil {
		return s.files.Locate(err)
	}
	for i, one := range applied {
		name := zap.String("name", secrets.Of(&s.files.Entries[i].Spec).Name()) // nothing is pruned, so the two lists agree
		s.log.Info("applied", name, zap.String("change", one.Change), zap.String("id", one.ID))
		for _, warning := range one.Warnings {
			s.log.Warn(warning, name)
		}
	}
	s.saveHeartbeatURLs(applied, address)
	return nil
}

// saveHeartbeatURLs adds the URLs of new heartbeats to a file that only the server's user can read. The log, which
// others may read, only says where they are. A failure does not stop the server, since the next start would have no URL to give.
func (s *server) saveHeartbeatURLs(applied []apitype.Applied, address string) {
	var lines []string
	for _, one := range applied {
		if one.Trigger != nil {
			lines = append(lines, one.SessionID+"/"+one.Name+" "+address+one.Trigger.Path)
		}
	}
	if len(lines) == 0 {
		return
	}
	earlier, err := datadir.Read(s.dataDir, datadir.HeartbeatsFile)
	if err == nil {
		err = datadir.Write(s.dataDir, datadir.HeartbeatsFile, strings.TrimSpace(earlier+"\n"+strings.Join(lines, "\n")))
	}
	if err != nil {
		s.log.Error("the URLs of the new heartbeats could not be saved; make others with: scheduler trigger NAME", zap.Error(err))
		return
	}
	s.log.Info("the URLs of the new heartbeats are in a file; give them to the jobs, and then delete it",
		zap.Int("count", len(lines)), zap.String("file", filepath.Join(s.dataDir, datadir.HeartbeatsFile)))
}

// databaseSecrets returns the database's passwords that are long enough to mask. One such as "postgres" would garble what watches see.
func databaseSecrets(databaseURL string) []string {
	return slices.DeleteFunc(store.Passwords(databaseURL), func(password string) bool { return len(password) < mask.MinToken })
}
