package target

import (
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/scheduler/scheduler/internal/strict"
)

// checkEntry reads one target of a config.
func checkEntry(name, text string) (Spec, error) {
	var entry Entry
	if err := strict.Decode([]byte(text), &entry); err != nil {
		return Spec{}, err
	}
	return entry.Check(name, "/etc")
}

// All types are decoded into one struct, so they must agree on a field that they share.
func TestTypesAgreeOnSharedFields(t *testing.T) {
	t.Parallel()
	for _, row := range types {
		for _, own := range configFields(row.settingsStruct()) {
			for shared := range entryStruct().Fields() {
				related := own.Name == shared.Name || configName(own) == configName(shared)
				same := own.Name == shared.Name && configName(own) == configName(shared) &&
					own.Type == shared.Type && own.Tag.Get("public") == shared.Tag.Get("public")
				if related && !same {
					t.Errorf("%s has %s %s `%s`, but another type has %s %s `%s`", row.name, own.Name, own.Type, own.Tag, shared.Name, shared.Type, shared.Tag)
				}
			}
		}
	}
}

// Whatever a type reports as a secret must be missing from what goes into a digest.
func TestNoTypeKeepsASecretForTheDigest(t *testing.T) {
	t.Parallel()
	for _, row := range types {
		settings := row.newSettings()
		for field, value := range reflect.ValueOf(settings).Elem().Fields() {
			text := "value-of-" + field.Name
			for _, sample := range []any{text, &text, []string{text}, map[string]string{"API_KEY": text}} {
				if reflect.TypeOf(sample) == field.Type {
					value.Set(reflect.ValueOf(sample))
				}
			}
		}
		secrets := settings.Secrets()
		public, err := json.Marshal(Spec{Settings: settings, ConfigSecrets: secrets}.WithoutSecrets(secrets))
		if err != nil || slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(string(public), secret) }) {
			t.Errorf("%s has the secrets %q, and gives %s, %v", row.name, secrets, public, err)
		}
	}
}

func TestEntryErrorsListTheTable(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, entry, want string }{
		{"t", `{}`, "type: missing; write one of: .*opencode, .*stdout, .*webhook.*"},
		{"t", `{"type": "inbox"}`, `type "inbox": there is only one target of this type; name it "inbox", or choose another type`},
		{"t", `{"type": "stdout", "batch": "31d"}`, `batch "31d": over the limit of 30d; write a shorter time`},
		{"t", `{"type": "stdout", "budget": {"wakes": 0, "per": "1h"}}`, `budget.wakes "0": want a number from 1 to 10000, as in {wakes: 20, per: 1h}`},
		{"t", `{"type": "stdout", "budget": {"wakes": 20}}`, "budget.per: missing; write a length of time, as in {wakes: 20, per: 1h}"},
		{"t", `{"type": "stdout", "budget": {"wakes": 20, "per": "60d"}}`, `budget.per "60d": over the limit of 30d; write a shorter time`},
		{"t", `{"colour": 1}`, "colour: unknown field; the fields are type, batch, budget, url, secret, headers, timeout, format, rate, previousSecret, username, password, approvals, conversation, model, effort, role, replyTo, command, env.*"},
		{"t", `{"argv": []}`, `argv: unknown field; did you mean "command"\?`},
		{"t", `{"type": "command", "url": "x", "approvals": false}`, "approvals: this type takes only command, env, timeout; remove it, or choose another type"},
		{Inbox, `{"type": "Inbox"}`, "<nil>"},
	} {
		_, err := checkEntry(c.name, c.entry)
		if got := fmt.Sprint(err); !regexp.MustCompile("^" + c.want + "$").MatchString(got) {
			t.Errorf("%s:\n got %s\nwant %s", c.entry, got, c.want)
		}
	}
}

func TestOnlyTargetsThatNeedNothingAfterADeliveryAreOneWay(t *testing.T) {
	t.Parallel()
	for entry, want := range map[string]bool{
		`{"type": "stdout"}`:                              true,
		`{"type": "desktop"}`:                             true,
		`{"type": "command", "command": ["cat"]}`:         true,
		`{"type": "webhook", "url": "http://127.0.0.1/"}`: true,

		`{"type": "webhook", "url": "http://127.0.0.1/", "format": "alertmanager"}`: false,
		`{"type": "opencode"}`:                      false,
		`{"type": "codex"}`:                         false,
		`{"type": "claude", "conversation": "new"}`: false,
	} {
		spec, err := checkEntry("it", entry)
		if err != nil {
			t.Fatal(err)
		}
		built := build(t, spec, nil)
		_, isHost := built.(Host)
		_, startsTurns := built.(*Starter)
		if got := IsOneWay(spec, built); got != want || got && (isHost || startsTurns) {
			t.Errorf("%s: one way is %v, for a %T", entry, got, built)
		}
	}
}

func TestOnlyTheBuiltInOpencodeIsOptional(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	specs := BuiltIn()
	specs["mine"] = Spec{Type: Opencode}
	targets, err := New(specs, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	for name, optional := range map[string]bool{Opencode: true, "mine": false} {
		found, probed := Examine(t.Context(), targets[name])
		if !probed || !found.Failed || found.Optional != optional || (found.IfUnused != "") != optional || !strings.HasPrefix(found.Fix, "start it with") {
			t.Errorf("%s: got %+v, %v", name, found, probed)
		}
	}
	if found, probed := Examine(t.Context(), targets[Stdout]); probed {
		t.Errorf("stdout has nothing to probe, but got %+v", found)
	}
}

func TestATargetMasksTheSecretsOfTheWholeConfig(t *testing.T) {
	t.Parallel()
	spec, err := checkEntry("it", `{"type": "command", "command": ["sh", "-c", "echo an-agents-token >&2; exit 1"]}`)
	if err != nil {
		t.Fatal(err)
	}
	spec.ConfigSecrets = []string{"an-agents-token"}
	err = build(t, spec, nil).Deliver(t.Context(), delivery)
	if got, want := fmt.Sprint(err), "sh: exit status 1; stderr: ***"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
