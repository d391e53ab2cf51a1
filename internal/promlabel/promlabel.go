// Package promlabel gives a schedule's labels names that Prometheus and Alertmanager take.
package promlabel

import (
	"maps"
	"slices"

	"github.com/scheduler/scheduler/internal/lazyregexp"
)

var (
	notInName   = lazyregexp.New(`[^a-zA-Z0-9_]`)
	digitAtHead = lazyregexp.New(`^[0-9]`)
)

// Add returns ours together with the labels, each with the prefix and a valid name. A key that is valid as it is
// keeps its name, unless that is one of ours. Any other whose name is taken gets underscores at its end, until it is free.
func Add(ours map[string]string, prefix string, labels map[string]string) map[string]string {
	all := maps.Clone(ours)
	isTaken := func(name string) bool {
		_, found := all[name]
		return found
	}
	var others []string
	for key, value := range labels {
		name := prefix + key
		if valid(name) == name && !isTaken(name) {
			all[name] = value
		} else {
			others = append(others, key)
		}
	}
	slices.Sort(others)
	for _, key := range others {
		name := valid(prefix + key)
		for isTaken(name) {
			name += "_"
		}
		all[name] = labels[key]
	}
	return all
}

func valid(name string) string {
	return digitAtHead().ReplaceAllString(notInName().ReplaceAllString(name, "_"), "_$0")
}
