package service

import (
	"context"
	"slices"
	"strings"

	"github.com/scheduler/scheduler/internal/apitype"
	"github.com/scheduler/scheduler/internal/store"
)

const (
	maxLabelKeys = 32
	maxGroups    = 50
)

// Groups is the label keys that are in use, and the schedules counted by the values of one of them.
type Groups struct {
	Keys  []string      `json:"keys"`
	Items []store.Group `json:"items"` // the worst off first
	More  bool          `json:"more"`  // the key has further values
}

// Groups counts the schedules by the values of a label key. Without a key it gives only the keys.
func (s *Overview) Groups(ctx context.Context, c apitype.Caller, labelKey string) (reply Groups, err error) {
	samples, err := s.store.LabelKeys(ctx, maxLabelKeys)
	if err != nil {
		return reply, err
	}
	keyCount := len(samples)
	var groups []store.Group
	if labelKey != "" {
		groups, err = s.groups.get(ctx, labelKey, func() ([]store.Group, error) { return s.store.Groups(ctx, labelKey, maxGroups+1) })
		if err != nil {
			return reply, err
		}
	}
	for _, group := range groups {
		samples = append(samples, group.LabelSample)
	}
	_, seen := asReader(s.settings, c)
	shown, err := seen.labels(ctx, s.store, samples)
	if err != nil {
		return reply, err
	}

	reply = Groups{Keys: []string{}, Items: []store.Group{}}
	for _, sample := range samples[:keyCount] {
		key, _, _ := strings.Cut(sample.Label, "=")
		if slices.ContainsFunc(shown[sample.Key], func(pair string) bool { return strings.HasPrefix(pair, key+"=") }) {
			reply.Keys = append(reply.Keys, key)
		}
	}
	for _, group := range groups[:min(len(groups), maxGroups)] {
		if slices.Contains(shown[group.Key], group.Label) {
			reply.Items = append(reply.Items, group)
		}
	}
	reply.More = len(groups) > maxGroups && len(reply.Items) > 0
	return reply, nil
}
