package server

import (
	"context"
	"errors"

	"go.uber.org/zap"

	"github.com/scheduler/scheduler/internal/config"
	"github.com/scheduler/scheduler/internal/configfile"
	"github.com/scheduler/scheduler/internal/loop"
	"github.com/scheduler/scheduler/internal/web"
)

// loadConfig reads the config and checks its rules. Fatal findings refuse it, and the others are logged.
func (s *server) loadConfig(path string) (*config.Config, error) {
	c, err := configfile.Load(path)
	if err != nil {
		return nil, err
	}
	for _, warning := range configfile.Warnings(c) {
		s.log.Warn(warning)
	}
	var fatal []error
	for _, finding := range configfile.Lint(c, nil) {
		if finding.Fatal {
			fatal = append(fatal, errors.New(finding.String()))
		} else {
			s.log.Warn(finding.String())
		}
	}
	if len(fatal) > 0 {
		return nil, errors.Join(fatal...)
	}
	return c, nil
}

// reloadOnHangup reloads the config at each SIGHUP, until ctx ends.
func (s *server) reloadOnHangup(ctx context.Context, p *parts) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.hangups:
		}
		if err := s.reload(ctx, p); err != nil {
			s.log.Error("the config was not reloaded, and the old one stays", zap.Error(err))
		}
	}
}

// reload reads the file that the current config came from. That file must still
// exist, even if it is the default one: carrying on without it would drop every deny.
func (s *server) reload(ctx context.Context, p *parts) (err error) {
	s.reloading.Lock()
	defer s.reloading.Unlock()
	defer func() { p.doctor.NoteReload(err) }()
	old := p.settings.Config()
	c, err := s.loadConfig(old.Path)
	if err != nil {
		return err
	}
	c, err = s.withTokens(c, old.OperatorToken())
	if err != nil {
		return err
	}
	if err := p.settings.Reload(c); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, loop.QueryTimeout)
	defer cancel()
	if err := web.EndSignIns(ctx, p.store.SignIns(), old, c); err != nil {
		s.log.Warn("a removed viewer's sign-ins are refused but still stored, and would work again if it came back with the same token", zap.Error(err))
	}
	s.log.Info("reloaded the config", zap.String("path", c.Path))
	return nil
}
