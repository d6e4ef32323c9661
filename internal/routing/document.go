package routing

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/alertmanager/dispatch"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// A Document is a Config with its marks read. It is never modified.
type Document struct {
	// base is what the backend has, and config that with claims applied.
	base, config Config
	// put lists the shares outside the tree whose content those claims have set.
	put []ownership.Key

	owned ownership.Document[Body]
	marks map[ownership.Key]mark
	// names has those of all content.
	names map[string]bool
	// definitions has the body of all that the templates define.
	definitions map[string]string
	// disordered is set if our routes do not come first, by priority.
	disordered bool
	compiled   func() (*dispatch.Route, error)
}

// Read finds the shares of a config.
func Read(c Config) Document {
	d := Document{base: c, config: c, marks: map[ownership.Key]mark{}, names: map[string]bool{}}
	d.compiled = sync.OnceValues(func() (*dispatch.Route, error) { return compile(c.Root) })
	if c.Root != nil {
		d.readTree(*c.Root)
	}
	d.readInhibitions()
	d.readTemplates()
	for _, r := range c.Receivers {
		d.add(ownership.Key{Kind: ReceiverKind, Name: r.Name}, d.withCalls(receiverContent(r)), ownership.Unmarked)
	}
	for _, t := range c.Timings {
		d.add(ownership.Key{Kind: TimingKind, Name: t.Name}, timingContent(t), ownership.Unmarked)
	}
	hasContent := make(map[ownership.Key]bool, len(d.owned.Shares))
	for _, s := range d.owned.Shares {
		hasContent[s.Key] = true
	}
	for k, m := range d.marks {
		if outsideTree(k) && !hasContent[k] && !m.newer {
			d.owned.Shares = append(d.owned.Shares, Share{Key: k, Mark: m.Mark})
		}
	}
	slices.SortFunc(d.owned.Shares, func(a, b Share) int { return compareKeys(a.Key, b.Key) })
	if c.Dialect == Grafana {
		// Grafana's own receiver has no integrations, so it may not be listed.
		d.owned.Foreign = append(d.owned.Foreign,
			unowned{Content: content{Names: []string{ReceiverName(GrafanaEmpty)}}, Standing: ownership.Protected})
	}
	return d
}

// GrafanaEmpty is the receiver that comes with Grafana, and drops what it gets.
const GrafanaEmpty = "empty"

func (d *Document) note(c content) {
	for _, name := range c.Names {
		d.names[name] = true
	}
}

func (d *Document) foreign(c content, s ownership.Standing) {
	d.note(c)
	d.owned.Foreign = append(d.owned.Foreign, unowned{ID: len(d.owned.Foreign) + 1, Content: c, Standing: s})
}

// add records content as a share if it has a mark, and else as foreign.
func (d *Document) add(k ownership.Key, c content, unmarked ownership.Standing) {
	switch m, marked := d.marks[k]; {
	case m.newer:
		d.foreign(c, ownership.Protected)
	case !marked, m.Live == Reserved && !m.wrote(c.Body):
		d.foreign(c, unmarked)
	default:
		d.note(c)
		s := Share{Key: k, Mark: m.Mark, Content: c}
		if m.earlier != nil {
			s.Earlier = new(rootContent(*m.earlier))
			// The earlier root's receiver stays, so that it can come back.
			s.Content.Needs = slices.Concat(c.Needs, s.Earlier.Needs)
		}
		d.owned.Shares = append(d.owned.Shares, s)
	}
}

// wrote reports whether content under a reservation came from one of its holders.
func (m mark) wrote(b Body) bool {
	if r := b.Receiver; r != nil {
		return slices.ContainsFunc(r.Integrations, func(in Integration) bool {
			return strings.HasPrefix(in.UID, UIDPrefix(r.Name))
		})
	}
	// An inhibition has the mark's name in it.
	return b.Inhibition != nil || slices.ContainsFunc(m.Holders, func(e ownership.Entry) bool {
		return b.Timing != nil && e.Digest == WantTiming(*b.Timing).Digest ||
			b.Template != nil && e.Digest == WantTemplate(*b.Template).Digest
	})
}

func (d *Document) readTree(root Route) {
	var routes, unknownMarkers []Route
	for _, child := range root.Routes {
		m, isMarker := readMarker(child)
		if !isMarker {
			routes = append(routes, child)
			continue
		}
		_, taken := d.marks[m.key]
		known := !taken && (m.key == RootKey || outsideTree(m.key))
		if known {
			d.marks[m.key] = m
		}
		if !known || m.newer {
			unknownMarkers = append(unknownMarkers, child)
		}
	}

	root.Routes = d.readRoutes(routes)
	standing := ownership.Unmarked
	if root.Receiver == "" || d.config.Dialect == Grafana && isGrafanaDefault(root) {
		standing = ownership.Default
	}
	d.add(RootKey, rootContent(root), standing)
	for _, r := range unknownMarkers {
		d.foreign(content{Body: Body{Route: &r}}, ownership.Protected)
	}
}

// readRoutes records the branches and foreign routes, and returns the policy's own.
func (d *Document) readRoutes(routes []Route) (own []Route) {
	rootMark, rootMarked := d.marks[RootKey]
	var order []position
	unmarked := false
	original := originals(routes)
	for i, r := range routes {
		m, inner := unwrap(r)
		switch {
		case m.newer:
			d.foreign(branchContent(r, 0), ownership.Protected)
			continue
		case m.key == RootKey && rootMarked && !rootMark.newer:
			own, m.priority = append(own, inner), 0
		case m.key.Kind == BranchKind && original[m.key] == i:
			d.marks[m.key] = m
			d.add(m.key, branchContent(inner, m.priority), ownership.Unmarked)
		default:
			if m.key.Kind == BranchKind {
				// A copy that kept the mark would be ours once the original has gone.
				r = inner
			}
			d.foreign(branchContent(r, 0), ownership.Unmarked)
			unmarked = true
			continue
		}
		order = append(order, position{m.priority, m.key})
		d.disordered = d.disordered || unmarked
	}
	d.disordered = d.disordered || !slices.IsSortedFunc(order, position.compare)
	return own
}

// originals finds the branch of each key. Somebody may have copied one with its
// mark, and changed the copy: the one that still is what the mark says wins.
func originals(routes []Route) map[ownership.Key]int {
	out := map[ownership.Key]int{}
	intact := func(r Route) bool {
		m, inner := unwrap(r)
		return WantBranch(m.key.Name, m.key.Cluster, inner, m.priority).Digest == m.Live
	}
	for i, r := range routes {
		if m, _ := unwrap(r); m.key.Kind == BranchKind && !m.newer {
			if first, twice := out[m.key]; !twice || !intact(routes[first]) && intact(r) {
				out[m.key] = i
			}
		}
	}
	return out
}

// A position orders our routes under the root.
type position struct {
	priority int32
	key      ownership.Key
}

func (p position) compare(o position) int {
	return cmp.Or(cmp.Compare(p.priority, o.priority), compareKeys(p.key, o.key))
}

func compareKeys(a, b ownership.Key) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Cluster, b.Cluster))
}

func isGrafanaDefault(root Route) bool {
	return (root.Receiver == "grafana-default-email" || root.Receiver == GrafanaEmpty) &&
		root.SameNode(Route{Receiver: root.Receiver, GroupBy: []string{"grafana_folder", "alertname"}})
}

// Config gives the configuration, markers included.
func (d Document) Config() Config { return d.config }

// Shares lists all marked content, by key.
func (d Document) Shares() []Share { return d.owned.Shares }

// Share returns the share with the key.
func (d Document) Share(k ownership.Key) (Share, bool) { return d.owned.Share(k) }

// Revision changes when a share's live content does, or the secrets that it was written with.
func (d Document) Revision(k ownership.Key) string {
	m := d.marks[k]
	return m.Live + " " + m.sent[m.from]
}

// Holders lists the clusters that hold a share.
func (d Document) Holders(k ownership.Key) []string {
	var out []string
	for _, h := range d.marks[k].Holders {
		out = append(out, h.Cluster)
	}
	return out
}

// Has reports whether a key's content is there, whoever wrote it. Only a mark
// gives a branch a key.
func (d Document) Has(k ownership.Key) bool {
	switch k.Kind {
	case RootKind:
		return d.config.Root != nil
	case ReceiverKind:
		return d.names[ReceiverName(k.Name)]
	case TimingKind:
		return d.names[TimingName(k.Name)]
	case InhibitionKind:
		return d.names[inhibitionName(k.Name)]
	case TemplateKind:
		return d.names[templateName(k.Name)]
	}
	_, ok := d.Share(k)
	return ok
}

func (d Document) anyContent(test func(content) bool) bool {
	return slices.ContainsFunc(d.owned.Shares, func(s Share) bool { return test(s.Content) }) ||
		slices.ContainsFunc(d.owned.Foreign, func(f unowned) bool { return test(f.Content) })
}

// NeededOutside reports whether content that is not one Kubernetes namespace's needs the
// receiver, timing or definition of a name. See ReceiverName.
func (d Document) NeededOutside(namespace, name string) bool {
	d.owned.Shares = slices.DeleteFunc(slices.Clone(d.owned.Shares), func(s Share) bool {
		return len(s.Mark.Holders) > 0 && s.Mark.Holders[0].Object.Namespace == namespace
	})
	return d.anyContent(func(c content) bool { return slices.Contains(c.Needs, name) })
}
