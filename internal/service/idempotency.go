package service

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base32"
	"encoding/json"
	"errors"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/service/admission"
	"github.com/scheduler/scheduler/internal/store"
	"github.com/scheduler/scheduler/schedule"
)

// CreateOnce is Create for a request that may be repeated, at any server. A caller's key creates at most
// one schedule, and a repeat gets that schedule as it now stands. A request that is refused does not use its key up.
func (s *Schedules) CreateOnce(ctx context.Context, c apitype.Caller, key string, body []byte, consent apitype.Consent) (schedule.Schedule, error) {
	spec, err := schedule.Parse(body)
	if err != nil {
		return schedule.Schedule{}, err
	}
	once, err := newKeyedRequest(c, key, spec)
	if err != nil {
		return schedule.Schedule{}, err
	}
	req := s.approvals.newRequest(c, consent)
	host := req.FindHost(ctx, &spec)

	earlier, err := s.store.Creation(ctx, once.KeyHash)
	if errors.Is(err, store.ErrNotFound) {
		made, failure := s.create(ctx, req, host, spec, body, once)
		if failure == nil {
			return s.finishCreate(ctx, req, host, made)
		}
		// A request with the same key may have come first, and taken the key, the name or the last of the quota.
		earlier, err = s.store.Creation(ctx, once.KeyHash)
		if err != nil {
			return schedule.Schedule{}, failure
		}
	}
	if err != nil {
		return schedule.Schedule{}, err
	}
	made, err := s.recall(ctx, req, once, earlier)
	if err != nil {
		return schedule.Schedule{}, err
	}
	return s.finishCreate(ctx, req, host, made)
}

// keyedRequest is a request to create a schedule that has an idempotency key.
type keyedRequest struct {
	store.Creation
	key string
}

// newKeyedRequest hashes the parsed spec, so that a repeat may lay its JSON out differently.
func newKeyedRequest(c apitype.Caller, key string, spec schedule.Spec) (*keyedRequest, error) {
	text, err := json.Marshal(spec)
	once := &keyedRequest{key: key}
	once.KeyHash = hashSecret(c.Owner() + "\x00" + key)
	once.SpecHash = hashSecret(string(text))
	if spec.IsHeartbeat() {
		once.Salt = rand.Text()
	}
	return once, err
}

// heartbeatSecret is derived, so that a repeat can be given the same URL although no secret is stored.
func (k *keyedRequest) heartbeatSecret(salt string) string {
	sum := hashSecret(salt + "\x00" + k.key)
	return secretPrefix + base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(sum[:16])
}

// recall answers a repeat with the schedule that the earlier request made.
func (s *Schedules) recall(ctx context.Context, req admission.Request, once *keyedRequest, earlier store.Creation) (newSchedule, error) {
	if !bytes.Equal(earlier.SpecHash, once.SpecHash) {
		return newSchedule{}, keyIsUsed(earlier, "from a different body; edit that schedule, or send a new key to create another")
	}
	found, err := getVisible(ctx, s.store, req.Caller, earlier.ScheduleID)
	if apitype.CodeOf(err) == apitype.NotFound {
		return newSchedule{}, keyIsUsed(earlier, "which has since been removed or rejected; send a new key to create another")
	}
	if err != nil {
		return newSchedule{}, err
	}
	made := newSchedule{Listed: found, reply: earlier.FirstReply}
	if earlier.Salt == "" {
		return made, nil
	}
	secret := once.heartbeatSecret(earlier.Salt)
	_, _, err = s.store.HeartbeatOf(ctx, hashSecret(secret))
	if errors.Is(err, store.ErrNotFound) {
		return made, nil // the URL has been replaced or revoked
	}
	made.secret = secret
	return made, err
}

func keyIsUsed(earlier store.Creation, how string) error {
	return apitype.Errorf(apitype.Conflict, "%s: it has already created %s, %s", apitype.IdempotencyHeader, earlier.ScheduleID, how).
		WithField(apitype.IdempotencyHeader)
}
