package main

import (
	"fmt"
	"slices"
)

// peer is another way to do a burst's work.
type peer struct {
	name string
	// prepare makes its database, and returns the function that runs one burst and gives the rate.
	prepare func() (burst func() float64)
}

// race times bursts of the session "burst" against those of its peers, and returns how many ran in all.
//
// They take turns, and each ratio is the median of those in one round. A machine's speed drifts
// within a minute, so rates that were measured further apart would not compare.
func (s *server) race(peers ...peer) (bursts int) {
	if !s.peers {
		peers = nil
	}
	burstOf := make([]func() float64, len(peers))
	for i, p := range peers {
		burstOf[i] = p.prepare()
	}

	var ours []float64
	costs := map[float64]cost{}
	rates := make([][]float64, len(peers))
	ratios := make([][]float64, len(peers))
	for range s.rounds {
		rate, each := s.costedBurst("burst", s.due)
		s.db.settle() // or autovacuum might do it during another's turn
		ours = append(ours, rate)
		costs[rate] = each
		for i, burst := range burstOf {
			theirs := burst()
			rates[i] = append(rates[i], theirs)
			ratios[i] = append(ratios[i], rate/theirs)
		}
	}

	report("scheduler", "%6.0f a second; each takes %s", middle(ours), costs[middle(ours)])
	for i, p := range peers {
		spread := fmt.Sprintf("%.2fx to %.2fx", slices.Min(ratios[i]), slices.Max(ratios[i]))
		report(p.name, "%6.0f a second; scheduler is %.2fx that (%s)", middle(rates[i]), middle(ratios[i]), spread)
	}
	return s.rounds * (1 + len(peers))
}
