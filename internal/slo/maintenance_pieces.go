package slo

import (
	"slices"
	"time"
)

// Each window subtracts its own occurrences from an SLO's totals, so no two may have the
// same time. This file cuts a window's occurrences down to the pieces that are its own.

// An edge is where a piece begins or ends.
type edge struct {
	at time.Time
	// after is set if maintenance ends there. The totals are then read once the rates have
	// settled, and otherwise just before the rates show the maintenance.
	after bool
}

// read gives the moment before which the totals are read.
func (e edge) read(t Timing) time.Time {
	if e.after {
		return e.at.Add(t.Settled)
	}
	return e.at.Add(t.Slice)
}

// known gives the moment from which the edge counts. A beginning counts a minute early,
// so that the SLO knows of it in time.
func (e edge) known(t Timing) time.Time {
	if e.after {
		return e.read(t)
	}
	return e.read(t).Add(-time.Minute)
}

// A piece is a time that one window alone takes out of an SLO's totals. Where it meets another
// window's, both have the very same edge, so that no event is left over or counts twice.
type piece struct{ from, to edge }

func (p piece) id() string { return Span{p.from.at, p.to.at}.occurrence() }

// pieces gives the occurrences, less the times that other windows have.
func (t Timing) pieces(own, others []Span) []piece {
	out := t.joined(own)
	for _, cut := range t.joined(others) {
		var rest []piece
		for _, p := range out {
			if !cut.from.known(t).Before(p.to.known(t)) || !p.from.known(t).Before(cut.to.known(t)) {
				rest = append(rest, p)
				continue
			}
			if p.from.known(t).Before(cut.from.known(t)) {
				rest = append(rest, piece{p.from, cut.from})
			}
			if cut.to.known(t).Before(p.to.known(t)) {
				rest = append(rest, piece{cut.to, p.to})
			}
		}
		out = rest
	}
	return out
}

// joined gives a piece for each occurrence, and one for those between which the rates do not settle.
func (t Timing) joined(spans []Span) (out []piece) {
	spans = slices.Clone(spans)
	for i, s := range spans {
		spans[i] = s.widened(max(t.Slice, time.Minute))
	}
	for _, s := range Merge(spans) {
		p := piece{edge{at: s.Start}, edge{at: s.End, after: true}}
		if last := len(out) - 1; last >= 0 && p.from.known(t).Before(out[last].to.known(t)) {
			out[last].to = p.to
		} else {
			out = append(out, p)
		}
	}
	return out
}

// Excused gives the times that some occurrences take out of an SLO's totals.
func (t Timing) Excused(spans []Span) (out []Span) {
	for _, p := range t.joined(spans) {
		out = append(out, Span{p.from.at, p.to.at})
	}
	return out
}
