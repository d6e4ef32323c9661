package routing

import (
	"maps"
	"slices"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// complete adds to a live share what package ownership does not know of, and
// reports whether that calls for a write. old is the document before the claim.
func (d *Document) complete(s *Share, c Claim, old Document) bool {
	w := c.Wants[0]
	before, marked := old.Share(s.Key)
	switch s.Key.Kind {
	case RootKind:
		// Package ownership assumes that an unmarked root which we take back was ours. If it
		// differs from ours, keep it as the earlier root.
		if root := d.config.Root; !marked && s.Earlier == nil && !root.SameNode(*w.Content.Body.Route) &&
			root.Receiver != "" {
			earlier := *root
			earlier.Routes = nil
			s.Earlier = new(rootContent(earlier))
		}
		if s.Earlier != nil && s.Earlier.Body.Route.Receiver == "" {
			s.Earlier = nil
		}
		return d.disordered && len(w.Content.Body.Route.Routes) > 0
	case BranchKind:
		if marked {
			route := *s.Content.Body.Route
			route.Stored = before.Content.Body.Route.Stored
			s.Content.Body.Route = &route
		}
		return d.disordered
	}
	stamped := s.Key.Kind == ReceiverKind && d.stamp(s, c)
	if s.Content.Body == w.Content.Body {
		d.put = append(slices.Clone(d.put), s.Key)
		if stored := before.Content.Body.Inhibition; stored != nil {
			replacement := *w.Content.Body.Inhibition
			replacement.ID = stored.ID
			s.Content.Body.Inhibition = &replacement
		}
	}
	return stamped
}

// stamp has a receiver written if the holder's secrets are not those that it
// last sent, or if the holder whose secrets it has is gone. It never compares
// them with the backend's: Grafana hides those, and clusters with different
// secrets would flip for ever.
func (d *Document) stamp(s *Share, c Claim) bool {
	w, m := c.Wants[0], d.marks[s.Key]
	// Grafana also hides some plain settings, so the stamp covers the digest.
	stamp := ownership.Hash(w.Digest + c.SecretsVersion)
	last, known := m.sent[c.Holder.UID]
	abandoned := m.from != "" && !slices.ContainsFunc(s.Mark.Holders, func(e ownership.Entry) bool {
		return e.UID == m.from
	})
	if last == stamp && !abandoned && s.Content.Body != w.Content.Body {
		return false
	}
	// A cluster that joins does not replace the secrets of the clusters that were there first.
	if known || abandoned || !slices.ContainsFunc(s.Mark.Holders, func(e ownership.Entry) bool {
		return e.Digest == w.Digest && m.sent[e.UID] != ""
	}) {
		s.Content = w.Content
	}
	if s.Content.Body == w.Content.Body {
		if m.from = ""; c.SecretsVersion != "" {
			m.from = c.Holder.UID
		}
	}
	sent := map[string]string{}
	maps.Copy(sent, m.sent)
	sent[c.Holder.UID], m.sent = stamp, sent
	d.marks = maps.Clone(d.marks)
	d.marks[s.Key] = m
	return true
}
