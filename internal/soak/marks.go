package soak

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// This file reads marks as docs/ownership.md and docs/routing-ownership.md describe
// them. It uses none of the provider's parsers, so that a mistake in them cannot hide
// from the checker.

// A mark has the fields that the checker needs.
type mark struct {
	// key is as it is written, such as SLO~checkout~eu.
	key, live string
	// foldLabel and foldDigest are set on each rule of a folded block.
	foldLabel, foldDigest string
	entries               map[holder]string
	unheld                []string
	// earlier is the root that the first policy replaced, in base64.
	earlier string
}

// parseMark reads the fields that follow a mark's version.
func parseMark(text string) mark {
	var m mark
	for field := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(field, "=")
		switch digest, holds := strings.CutPrefix(name, "hold."); {
		case name == "key":
			m.key, _ = url.QueryUnescape(value)
		case name == "live":
			m.live = value
		case name == "fold":
			m.foldLabel, m.foldDigest, _ = strings.Cut(value, "~")
		case name == "unheld":
			m.unheld = strings.Split(value, "~")
		case name == "earlier":
			m.earlier = value
		case name == "wait":
			m.addEntries(value, "")
		case holds:
			m.addEntries(value, digest)
		}
	}
	return m
}

func (m *mark) addEntries(list, digest string) {
	if m.entries == nil {
		m.entries = map[holder]string{}
	}
	for entry := range strings.SplitSeq(list, ",") {
		cluster, rest, _ := strings.Cut(entry, "~")
		uid, _, _ := strings.Cut(rest, "~")
		m.entries[holder{cluster, uid}] = digest
	}
}

var hashSeed = maphash.MakeSeed()

func hash(text string) uint64 { return maphash.String(hashSeed, text) }

// hashRule leaves out the expression, which has the mark.
func hashRule(r rules.Rule) uint64 {
	sum := hash(r.Name()) + uint64(r.For)
	for _, pairs := range []map[string]string{r.Labels, r.Annotations} {
		sum *= 31
		for name, value := range pairs {
			sum += hash(name) * (hash(value) | 1)
		}
	}
	return sum
}

// A block is the rules of a group that have one key, and if folded one digest.
type block struct {
	mark  mark
	rules []rules.Rule
}

func parseGroup(g rules.Group) document {
	doc := document{shares: map[string]share{}}
	var blocks []*block
	for _, r := range g.Rules {
		expr, text, marked := strings.Cut(r.Expr, "\n# provider-slo:v1 ")
		if !marked {
			rest := strconv.FormatUint(hashRule(r)+uint64(g.Interval), 36)
			doc.foreign += r.Name() + ": " + r.Expr + " " + rest + "\n"
			continue
		}
		m := parseMark(text)
		i := slices.IndexFunc(blocks, func(b *block) bool {
			return b.mark.key == m.key && b.mark.foldDigest == m.foldDigest
		})
		if i < 0 {
			i, blocks = len(blocks), append(blocks, &block{mark: m})
		}
		r.Expr = expr
		blocks[i].rules = append(blocks[i].rules, r)
	}
	for _, b := range blocks {
		b.addTo(doc.shares)
	}
	joinRules(doc.shares)
	return doc
}

// addTo adds the block's share, or one for each cluster if it is folded.
func (b *block) addTo(shares map[string]share) {
	m := b.mark
	clusters := slices.Clone(m.unheld)
	for h := range m.entries {
		clusters = append(clusters, h.cluster)
	}
	slices.Sort(clusters)
	clusters = slices.Compact(clusters)
	// A folded block must select exactly its clusters. Its content is the same for any.
	selector := m.foldLabel + `="` + strings.Join(clusters, "|") + `"`
	if len(clusters) > 1 {
		selector = strings.Replace(selector, "=", "=~", 1)
	}
	// One of its rules lists a constant series for each cluster.
	var constants []string
	for _, cluster := range clusters {
		constants = append(constants, `label_replace(vector(1), "`+m.foldLabel+`", "`+cluster+`", "", "")`)
	}
	list := strings.Join(constants, " or ")

	s := share{live: m.live, entries: m.entries}
	for _, r := range b.rules {
		if m.foldLabel != "" {
			r.Expr = strings.Replace(strings.ReplaceAll(r.Expr, selector, ""), list, "", 1)
		}
		// A MaintenanceWindow has no labels but its reason.
		version, _ := strconv.Atoi(cmp.Or(r.Labels["version"], r.Labels["reason"]))
		s.rules = append(s.rules, ruleName(r.Name(), r.Labels))
		s.version, s.content = max(s.version, version), s.content*31+hashRule(r)+hash(r.Expr)
	}
	if m.foldLabel == "" {
		shares[m.key] = s
		return
	}
	if !strings.Contains(b.rules[0].Expr, selector) {
		s.version = -1
	}
	for _, cluster := range clusters {
		s.entries = map[holder]string{}
		for h, digest := range m.entries {
			if h.cluster == cluster {
				s.entries[h] = digest
			}
		}
		shares[m.key+"~"+cluster] = s
	}
}

const (
	rootKey = "NotificationPolicy~root"
	// A version in a tree is written as a year, which a mute timing can carry too.
	firstYear = 1000
)

var year = regexp.MustCompile(`\d{4}`)

// markOf gives the mark that a route carries, if it is there to carry one.
func markOf(r routing.Route) (mark, bool) {
	for _, m := range r.Matchers {
		if text, ok := strings.CutPrefix(m.Value, "v1 "); ok && m.Name == "provider_slo" {
			return parseMark(text), true
		}
	}
	return mark{}, false
}

// routeText gives a route and those under it, without how they are stored.
func routeText(r routing.Route) string {
	parts := []string{r.Receiver, strconv.FormatBool(r.Continue)}
	parts = slices.Concat(parts, r.GroupBy, r.MuteTimings, r.ActiveTimings)
	for _, m := range r.Matchers {
		parts = append(parts, m.Name+m.Op+m.Value)
	}
	if r.GroupWait != nil || r.GroupInterval != nil || r.RepeatInterval != nil {
		parts = append(parts, fmt.Sprint(r.GroupWait, r.GroupInterval, r.RepeatInterval))
	}
	for _, child := range r.Routes {
		parts = append(parts, routeText(child))
	}
	return "{" + strings.Join(parts, " ") + "}"
}

// withContent gives the share of a mark in a tree, whose content has the text.
func (m mark) withContent(text string) share {
	s := share{live: m.live, entries: m.entries, content: hash(text)}
	if m.live == "none" {
		s.live = ""
	}
	if n, err := strconv.Atoi(year.FindString(text)); err == nil {
		s.version = n - firstYear
	}
	return s
}

func parseTree(c routing.Config) document {
	doc, root := document{shares: map[string]share{}}, *cmp.Or(c.Root, &routing.Route{})
	// marks has those that stand directly under the root.
	marks := map[string]mark{}
	children := root.Routes
	root.Routes = nil
	for _, r := range children {
		if m, ok := markOf(r); ok {
			marks[m.key], doc.shares[m.key] = m, m.withContent("")
			continue
		}
		if last := len(r.Routes) - 1; last >= 0 {
			if m, ok := markOf(r.Routes[last]); ok {
				r.Routes = r.Routes[:last]
				doc.shares[m.key] = m.withContent(routeText(r))
				continue
			}
		}
		doc.foreign += routeText(r)
	}
	if m, marked := marks[rootKey]; marked {
		// The hand-made root is then kept in the mark.
		doc.shares[rootKey], root = m.withContent(routeText(root)), routing.Route{}
		text, _ := base64.RawURLEncoding.DecodeString(m.earlier)
		_ = json.Unmarshal(text, &root) // A damaged root shows as changed foreign content.
	}
	doc.foreign += routeText(root)

	add := func(kind, name, text string) {
		key := kind + "~" + name
		if m, marked := marks[key]; !isOurs(path.Base(name)) {
			doc.foreign += name + text
		} else if marked {
			doc.shares[key] = m.withContent(text)
		} else {
			doc.unmarked = append(doc.unmarked, key)
		}
	}
	for _, r := range c.Receivers {
		var text strings.Builder
		for _, in := range r.Integrations {
			fmt.Fprint(&text, in.Type, in.Settings)
		}
		add("ContactPoint", r.Name, text.String())
	}
	for _, t := range c.Timings {
		add("MuteTiming", t.Name, fmt.Sprint(t.Intervals))
	}
	for _, t := range c.Templates {
		add("NotificationTemplate", t.Name, fmt.Sprint(t.Text, t.Unloaded))
	}
	for _, in := range c.Inhibitions {
		add("InhibitRule", in.Name, fmt.Sprint(in.Source, in.Target, in.Equal))
	}
	for key := range marks {
		// Grafana's are written apart from their marks, so their content is judged only at rest.
		if s := doc.shares[key]; key != rootKey && c.Dialect == routing.Grafana {
			s.content = 0
			doc.shares[key] = s
		}
	}
	return doc
}
