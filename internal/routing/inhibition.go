package routing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// An Inhibition mutes the alerts that match Target while one that matches Source fires,
// and has the same values of the Equal labels.
type Inhibition struct {
	// Name is that of the share that it was written for, and empty for a hand-made one.
	// Backends store it as a matcher: see StoredSource.
	Name   string    `json:"name,omitempty"`
	Source []Matcher `json:"source"`
	Target []Matcher `json:"target"`
	Equal  []string  `json:"equal,omitempty"`

	// ID tells it from the others of the same read. A write with an ID replaces that one.
	ID string `json:"-"`
	// Version is Grafana's, on what was read.
	Version string `json:"-"`
	// Provenance is set if Grafana provisions it from elsewhere, such as an import.
	Provenance string `json:"-"`
}

// StoredSource gives the source matchers with one more that holds the name. Older
// Alertmanagers refuse a rule with a name of its own. That matcher is true of every alert.
func (in Inhibition) StoredSource() []Matcher {
	if in.Name == "" {
		return in.Source
	}
	return append(slices.Clip(in.Source), Matcher{MarkLabel, "!=", ownership.Join(InhibitionKind, in.Name)})
}

// SetStoredSource undoes StoredSource.
func (in *Inhibition) SetStoredSource(stored []Matcher) {
	in.Name, in.Source = "", nil
	for _, m := range stored {
		parts, _ := ownership.Split(m.Value)
		if in.Name == "" && m.Name == MarkLabel && m.Op == "!=" && len(parts) == 2 && parts[0] == InhibitionKind {
			in.Name = parts[1]
		} else {
			in.Source = append(in.Source, m)
		}
	}
}

// InhibitionID gives the name in Grafana of an inhibition that is to be written. A new one gets
// the name that any other cluster would pick, so that two cannot both create it.
func (c Config) InhibitionID(in Inhibition) string {
	for n := 0; in.ID == ""; n++ {
		id := fmt.Sprintf("%s%03d", UIDPrefix(in.Name), n)
		if !slices.ContainsFunc(c.Inhibitions, func(o Inhibition) bool { return o.ID == id }) {
			return id
		}
	}
	return in.ID
}

// tidy gives what the inhibition says, in one spelling.
func (in Inhibition) tidy() Inhibition {
	return Inhibition{
		Name: in.Name, Source: sortMatchers(in.Source), Target: sortMatchers(in.Target),
		Equal: slices.Compact(slices.Sorted(slices.Values(in.Equal))),
	}
}

// EveryAlert stands in where a matcher is required, and the source of an object has none.
var EveryAlert = Matcher{Name: "alertname", Op: "=~", Value: ".*"}

// String is the same for two inhibitions that say the same, whatever their names.
func (in Inhibition) String() string {
	in = in.tidy()
	side := func(matchers []Matcher) string {
		return matcherList(slices.DeleteFunc(matchers, func(m Matcher) bool { return m == EveryAlert }))
	}
	return fmt.Sprintf("an inhibit rule from %s to %s with equal %q", side(in.Source), side(in.Target), in.Equal)
}

func matcherList(matchers []Matcher) string {
	var texts []string
	for _, m := range sortMatchers(matchers) {
		texts = append(texts, m.String())
	}
	return "{" + strings.Join(texts, ",") + "}"
}

// Matches reports whether all of the matchers are true of an alert.
func Matches(matchers []Matcher, alert map[string]string) (bool, error) {
	for _, m := range matchers {
		compiled, err := m.compile()
		if err != nil {
			return false, fmt.Errorf("cannot read the matcher %s: %w", m, err)
		}
		if !compiled.Matches(alert[m.Name]) {
			return false, nil
		}
	}
	return true, nil
}

// Mutes reports whether one firing alert inhibits another by this rule.
func (in Inhibition) Mutes(source, target map[string]string) (bool, error) {
	if slices.ContainsFunc(in.Equal, func(label string) bool { return source[label] != target[label] }) {
		return false, nil
	}
	var first error
	matches := func(matchers []Matcher, alert map[string]string) bool {
		ok, err := Matches(matchers, alert)
		first = cmp.Or(first, err)
		return ok
	}
	// Alerts that match both sides do not inhibit each other.
	mutes := matches(in.Source, source) && matches(in.Target, target) &&
		(!matches(in.Source, target) || !matches(in.Target, source))
	return mutes, first
}

// An Inhibitor is a firing alert that mutes another, and the rule by which it does.
type Inhibitor struct {
	Rule  Inhibition
	Alert map[string]string
}

// Inhibitors lists what keeps an alert from being sent while these others fire.
func (d Document) Inhibitors(target map[string]string, firing []map[string]string) ([]Inhibitor, error) {
	if d.config.Unsupported[InhibitionKind] != "" {
		return nil, nil
	}
	var out []Inhibitor
	for _, rule := range d.config.Inhibitions {
		for _, source := range firing {
			if mutes, err := rule.Mutes(source, target); err != nil {
				return nil, err
			} else if mutes {
				out = append(out, Inhibitor{Rule: rule, Alert: source})
			}
		}
	}
	return out, nil
}

func (in Inhibition) key() ownership.Key { return ownership.Key{Kind: InhibitionKind, Name: in.Name} }

// readInhibitions records the inhibitions. Somebody may have copied one with its name:
// the one that still is what the mark says is then the share's.
func (d *Document) readInhibitions() {
	all, original := d.config.Inhibitions, map[string]int{}
	intact := func(in Inhibition) bool { return WantInhibition(in).Digest == d.marks[in.key()].Live }
	for i, in := range all {
		if first, twice := original[in.Name]; !twice || in.Name != "" && !intact(all[first]) && intact(in) {
			original[in.Name] = i
		}
	}
	for i, in := range all {
		if in.Name != "" && original[in.Name] == i {
			d.add(in.key(), inhibitionContent(in), ownership.Unmarked)
		} else {
			d.foreign(content{Body: Body{Inhibition: &in}, Names: []string{in.String()}}, ownership.Unmarked)
		}
	}
}

// hasInhibition reports whether an inhibition has the ID.
func (d Document) hasInhibition(id string) bool {
	return slices.ContainsFunc(d.config.Inhibitions, func(in Inhibition) bool { return in.ID == id })
}

// changeForeignInhibitions adds what a change does to the inhibitions that are no share's.
// One that has been adopted is replaced in its place, and any repetition of it goes. One
// that has been released, or is a copy, loses its name, or it would be taken for ours.
func (d Document) changeForeignInhibitions(c *Change, base Document) {
	belongsTo := func(doc Document, in Inhibition) bool {
		s, _ := doc.Share(in.key())
		return s.Content.Body.Inhibition != nil && s.Content.Body.Inhibition.ID == in.ID
	}
	for _, was := range d.base.Inhibitions {
		m, marked := base.marks[was.key()]
		stays := d.hasInhibition(was.ID)
		successor := slices.IndexFunc(c.PutInhibitions, func(in Inhibition) bool {
			return in.ID == "" && (in.Name == was.Name || in.String() == was.String())
		})
		switch {
		case stays && marked && !m.newer && m.Live != Reserved && !belongsTo(d, was):
			was.Name = ""
			c.PutInhibitions = append(c.PutInhibitions, was)
		case stays || belongsTo(base, was):
		case successor >= 0:
			c.PutInhibitions[successor].ID = was.ID
		default:
			c.DeleteInhibitions = append(c.DeleteInhibitions, was.ID)
		}
	}
}
