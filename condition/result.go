package condition

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/scheduler/scheduler/internal/strict"
)

const resultShape = "return true, false or {wake, state?, message?, done?}, with up in place of wake to say up or down"

var resultKeys = []string{"wake", "up", "state", "message", "done", "certificateExpiresAt"}

// readResult fills in v from what the script returned. After an error v is unchanged.
// The state is never decoded, as that would lose lone surrogates.
func (v *Verdict) readResult(value json.RawMessage) error {
	value = bytes.TrimSpace(value)
	if len(value) == 0 {
		return errors.New("the script returned nothing, and a last expression is not a result; " + resultShape)
	}
	if wake, ok := parseBool(value); ok {
		v.Wake = wake
		return nil
	}
	fields := map[string]json.RawMessage{} // left to make the map, the library would reserve 5 KB
	if value[0] != '{' || fastjson.Unmarshal(value, &fields) != nil {
		return fmt.Errorf("the script returned %s; %s", excerpt(value), resultShape)
	}
	if err := refuseUnknownKeys(fields); err != nil {
		return err
	}
	key, answer, err := readAnswer(fields)
	if err != nil {
		return err
	}
	done, ok := parseBool(fields["done"])
	if !ok && !isNullOrMissing(fields["done"]) {
		return fmt.Errorf("the result's done is %s; it must be true or false, or be left out", excerpt(fields["done"]))
	}
	var message string
	raw := fields["message"]
	if !isNullOrMissing(raw) && json.Unmarshal(raw, &message) != nil {
		return fmt.Errorf("the result's message is %s; it must be a string, so write String(…) or JSON.stringify(…)", excerpt(raw))
	}
	var expiresAt time.Time
	raw = fields["certificateExpiresAt"]
	if !isNullOrMissing(raw) && (key != "up" || json.Unmarshal(raw, &expiresAt) != nil) {
		return fmt.Errorf("the result's certificateExpiresAt is %s; it must be a time such as tls.expiresAt, and goes only with up", excerpt(raw))
	}
	if key == "up" {
		v.Probe = &Probe{Up: answer, Cause: message, CertificateExpiresAt: expiresAt}
	} else {
		v.Wake = answer
	}
	v.Done = done
	v.Message = message
	if state, ok := fields["state"]; ok {
		v.State = state
	}
	return nil
}

// readAnswer reads wake, or up if the result has that in its place.
func readAnswer(fields map[string]json.RawMessage) (key string, answer bool, err error) {
	key = "wake"
	switch {
	case fields["wake"] != nil && fields["up"] != nil:
		return "", false, errors.New("the result has both wake and up; return up alone to wake when that changes, or keep it inside state")
	case fields["up"] != nil:
		key = "up"
	case fields["wake"] == nil:
		return "", false, errors.New("the result's wake is missing or undefined; " + resultShape)
	}
	answer, ok := parseBool(fields[key])
	if !ok {
		return "", false, fmt.Errorf("the result's %s is %s; it must be true or false, so compare it or write Boolean(…)", key, excerpt(fields[key]))
	}
	return key, answer, nil
}

// refuseUnknownKeys names the first unknown key. Counting first spares a good result the sorting.
func refuseUnknownKeys(fields map[string]json.RawMessage) error {
	known := 0
	for _, key := range resultKeys {
		if fields[key] != nil {
			known++
		}
	}
	if known == len(fields) {
		return nil
	}
	keys := slices.Sorted(maps.Keys(fields))
	unknown := slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(resultKeys, key) })
	key := unknown[0]
	near := strict.Nearest(key, resultKeys)
	if near != "" {
		return fmt.Errorf("the result has the unknown key %q; did you mean %q?", cut(key, 60), near)
	}
	return fmt.Errorf("the result has the unknown key %q; %s, and keep your own values inside state", cut(key, 60), resultShape)
}

func parseBool(raw []byte) (value, ok bool) {
	value = string(raw) == "true"
	return value, value || string(raw) == "false"
}

func isNullOrMissing(raw []byte) bool { return raw == nil || string(raw) == "null" }

// excerpt returns the start of a value, for an error.
func excerpt(raw []byte) string { return cut(string(raw), 80) }
