package rules

import (
	"maps"
	"slices"
	"strings"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// Grafana resolves an alert whose query or position changes. This file keeps
// both as they are while other objects and clusters come and go.

// HoldersAnnotation carries the changing part of an alert's mark on Grafana,
// which leaves names of this form out of notifications.
const HoldersAnnotation = "__provider_slo__"

// WithHoldersInAnnotations returns the group as Grafana should store it. An
// alert's expression keeps only the key, which never changes.
func (g Group) WithHoldersInAnnotations() Group {
	g.Rules = slices.Clone(g.Rules)
	for i, r := range g.Rules {
		m := readMark(r.Expr)
		if r.Alert == "" || m.head == nil {
			continue
		}
		if expr, ok := strings.CutSuffix(r.Expr, " "+m.head.String()); ok {
			g.Rules[i].Expr, g.Rules[i].Annotations = expr, map[string]string{}
			maps.Copy(g.Rules[i].Annotations, r.Annotations)
			g.Rules[i].Annotations[HoldersAnnotation] = m.head.String()
		}
	}
	return g
}

// WithHoldersInExpressions undoes WithHoldersInAnnotations. It also takes the query offset
// from the mark, since Grafana applies an offset and never returns it.
func (g Group) WithHoldersInExpressions() Group {
	g.Rules = slices.Clone(g.Rules)
	for i, r := range g.Rules {
		holders, ok := r.Annotations[HoldersAnnotation]
		if m := readMark(r.Expr); !ok || !m.marked || !strings.HasSuffix(r.Expr, m.id.String()) {
			continue
		}
		r.Expr += " " + strings.Join(strings.Fields(holders), " ")
		r.Annotations = maps.Clone(r.Annotations)
		if delete(r.Annotations, HoldersAnnotation); len(r.Annotations) == 0 {
			r.Annotations = nil
		}
		g.Rules[i] = r
	}
	for _, r := range g.Rules {
		if head := readMark(r.Expr).head; head != nil && g.QueryOffset == nil {
			g.QueryOffset = head.settings.QueryOffset
		}
	}
	return g
}

// crowd refuses a claim that would put a block which needs a group to itself
// beside anything else. It returns nil if the decision may stand.
func (d Document) crowd(c Claim, decision ownership.Decision[Block]) []Verdict {
	after := decision.Document
	i := slices.IndexFunc(c.Wants, func(w Want) bool {
		_, was := d.Share(w.Key)
		_, is := after.Share(w.Key)
		return w.Content.Body.Alone && is && !was
	})
	if i < 0 {
		return nil
	}
	var others []string
	for _, s := range after.Shares {
		switch {
		case s.Key == c.Wants[i].Key:
		case len(s.Mark.Holders) > 0:
			others = append(others, "the rules of "+s.Mark.Holders[0].String())
		default:
			others = append(others, "the rules of "+s.Key.String())
		}
	}
	for _, f := range after.Foreign {
		others = append(others, f.Content.Names...)
	}
	if len(others) == 0 {
		return nil
	}
	verdicts := make([]Verdict, len(c.Wants))
	for i, w := range c.Wants {
		verdicts[i] = Verdict{
			Verdict: ownership.Verdict{Key: w.Key, State: ownership.Occupied, Clashes: others}, Crowded: true,
		}
	}
	return verdicts
}
