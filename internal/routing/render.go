package routing

import (
	"cmp"
	"slices"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// markOf gives a share's mark in full.
func (d Document) markOf(s Share) mark {
	m := d.marks[s.Key]
	m.key, m.Mark, m.priority, m.earlier = s.Key, s.Mark, s.Content.Body.Priority, nil
	if s.Earlier != nil {
		m.earlier = s.Earlier.Body.Route
	}
	return m
}

// render gives the document that holds this content: our routes by priority,
// then the foreign ones in their order, and last the root's markers.
func (d Document) render(owned ownership.Document[Body]) Document {
	c := d.config
	c.Root, c.Receivers, c.Timings, c.Inhibitions, c.Templates = nil, nil, nil, nil, nil
	var ours, foreign, markers []Route
	file := func(b Body) {
		if b.Receiver != nil {
			c.Receivers = append(c.Receivers, *b.Receiver)
		}
		if b.Timing != nil {
			c.Timings = append(c.Timings, *b.Timing)
		}
		if b.Inhibition != nil {
			c.Inhibitions = append(c.Inhibitions, *b.Inhibition)
		}
		if b.Template != nil {
			c.Templates = append(c.Templates, *b.Template)
		}
	}

	shares := slices.SortedFunc(slices.Values(owned.Shares), func(a, b Share) int {
		return position{a.Content.Body.Priority, a.Key}.compare(position{b.Content.Body.Priority, b.Key})
	})
	for _, s := range shares {
		if s.Mark.Live == Reserved && s.Key.Kind != ReceiverKind && s.Content.Names != nil {
			// The content has been written. It must stay ours if the holder that wrote it goes.
			s.Mark.Live = unknownVersion
		}
		b, marker := s.Content.Body, d.markOf(s).marker()
		file(b)
		if s.Key.Kind == BranchKind {
			ours = append(ours, b.Route.with(marker))
			continue
		}
		markers = append(markers, marker)
		if s.Key == RootKey {
			c.Root = new(*b.Route)
			for _, own := range b.Route.Routes {
				ours = append(ours, own.with(ownRouteMarker()))
			}
		}
	}
	for _, f := range owned.Foreign {
		b := f.Content.Body
		file(b)
		switch {
		case f.Content.Permanent:
			c.Root, foreign = new(*b.Route), slices.Concat(b.Route.Routes, foreign)
		case b.Route != nil && f.ID == 0:
			// What has just lost its mark stays ahead of what was always foreign.
			ours = append(ours, *b.Route)
		case b.Route != nil:
			foreign = append(foreign, *b.Route)
		}
	}
	if c.Root != nil {
		c.Root.Routes = slices.Concat(ours, foreign, markers)
		if d.config.Root != nil {
			c.Root.Stored = cmp.Or(c.Root.Stored, d.config.Root.Stored)
		}
	}

	next := Read(c)
	next.base, next.put = d.base, d.put
	return next
}
