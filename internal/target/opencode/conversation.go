package opencode

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/scheduler/scheduler/internal/target/driver"
)

// modelWait is how long v2 gets to list a model. It loads a directory's providers in the background.
const modelWait = 10 * time.Second

// conversationFor returns the session in which a wake's turn is to run.
func (r *turnRunner) conversationFor(ctx context.Context, d driver.Delivery) (*session, error) {
	ctx, cancel := withOperationTimeout(ctx)
	defer cancel()
	if r.settings.Conversation == driver.ConversationNew {
		id, err := r.newSession(ctx, d)
		if err != nil {
			return nil, err
		}
		return r.host.loadSession(ctx, id)
	}
	s, err := r.host.loadSession(ctx, d.Wake.SessionID)
	if err == nil && s.server.v1 && r.settings.Role == driver.RolePlan {
		return nil, driver.BlameTarget.On(&driver.Problem{
			Detail: "opencode v1 cannot make a conversation read-only for one turn",
			Fix:    "use conversation: new with role: plan, or opencode v2",
		})
	}
	return s, err
}

// newSession returns the id of the wake's own session, which it creates unless an earlier attempt has.
func (r *turnRunner) newSession(ctx context.Context, d driver.Delivery) (string, error) {
	server, err := r.host.connect(ctx)
	if err != nil {
		return "", driver.BlameTarget.On(err)
	}
	key := strings.TrimPrefix(messageID(d.Wake.SessionID, d.Wake.ID), "msg_")
	body := map[string]any{"title": "Scheduled wake " + key}
	if r.settings.Role == driver.RolePlan {
		body["agent"] = "plan"
	}
	var made struct{ ID string }
	if !server.v1 {
		body["id"] = "ses_" + key // v2 answers a repeated id with the session that it has
		if d.Directory != "" {
			body["location"] = map[string]string{"directory": d.Directory}
		}
		err := server.call(ctx, http.MethodPost, "/api/session", body, &made)
		return made.ID, err
	}

	query := url.Values{"search": {key}}
	if d.Directory != "" {
		query.Set("directory", d.Directory)
	}
	var found []struct{ ID string }
	if err := server.call(ctx, http.MethodGet, "/session?"+query.Encode(), nil, &found); err != nil {
		return "", err
	}
	if len(found) > 0 {
		return found[0].ID, nil
	}
	query.Del("search")
	err = server.call(ctx, http.MethodPost, "/session?"+query.Encode(), body, &made)
	return made.ID, err
}

// switchModel gives an idle session the target's model. Finding that can take some
// seconds, in which a person may have begun a turn or an undo, so it looks at the session again.
func (r *turnRunner) switchModel(ctx context.Context, s *session) error {
	if err := s.checkModel(ctx, r.settings.Model, r.settings.Effort); err != nil {
		return err
	}
	now, err := r.host.loadSession(ctx, s.ID)
	if err != nil {
		return err
	}
	*s = *now
	busy, err := s.isBusy(ctx)
	if err != nil {
		return err
	}
	if busy {
		return driver.ErrOpenElsewhere
	}
	return s.useModel(ctx, r.settings.Model, r.settings.Effort)
}

// useModel makes the session's next prompt go to a model, which is written as PROVIDER/MODEL.
func (s *session) useModel(ctx context.Context, name, effort string) error {
	provider, id, _ := strings.Cut(name, "/")
	s.Model = model{ID: id, ProviderID: provider, Variant: effort}
	if s.server.v1 {
		return nil // the prompt names it
	}
	return s.call(ctx, http.MethodPost, "/model", map[string]any{"model": s.Model}, nil)
}

// checkModel is needed because v1 drops a prompt for an unknown model, and ignores an unknown variant.
func (s *session) checkModel(ctx context.Context, name, effort string) error {
	for began := time.Now(); ; {
		models, err := s.listModels(ctx)
		variants, known := models[name]
		loading := !s.server.v1 && !known && time.Since(began) < modelWait
		switch {
		case loading && sleep(ctx, turnPoll):
			continue
		case err != nil:
			return err
		case !known:
			return fmt.Errorf("opencode has no model %q; set the target's model to one that `opencode models` lists", name)
		case effort != "" && !slices.Contains(variants, effort):
			return fmt.Errorf("opencode's model %q has no variant %q; set the target's effort to one of %q, or remove it", name, effort, variants)
		}
		return nil
	}
}

// listModels returns the variants of each model of the session's directory, by PROVIDER/MODEL.
func (s *session) listModels(ctx context.Context) (map[string][]string, error) {
	variants := map[string][]string{}
	if s.server.v1 {
		var config struct {
			Providers []struct {
				ID     string
				Models map[string]struct{ Variants map[string]struct{} }
			}
		}
		err := s.server.call(ctx, http.MethodGet, s.inDirectory("/config/providers"), nil, &config)
		for _, provider := range config.Providers {
			for id, m := range provider.Models {
				variants[provider.ID+"/"+id] = slices.Sorted(maps.Keys(m.Variants))
			}
		}
		return variants, err
	}
	var models []struct {
		ID, ProviderID string
		Variants       []struct{ ID string }
	}
	err := s.server.call(ctx, http.MethodGet, s.inDirectory("/api/model"), nil, &models)
	for _, m := range models {
		var names []string
		for _, variant := range m.Variants {
			names = append(names, variant.ID)
		}
		variants[m.ProviderID+"/"+m.ID] = names
	}
	return variants, err
}
