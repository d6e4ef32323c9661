package figures

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// NoPage is a value of Filter.State beside the states. It keeps the SLOs whose page would not arrive.
const NoPage = "NoPage"

// A Filter picks SLOs. An empty field picks all.
type Filter struct {
	// Search is words, each of which must be in the name, the cluster, a label or the description.
	Search  string
	Cluster string
	Team    string
	// Label is a selector as kubectl takes it, such as tier=1,team!=search.
	Label string
	// State is one of the States, or NoPage. Healthy leaves out an SLO whose page would not arrive.
	State string
}

// NeedsRules reports whether the filter asks for what only Options.Rules gives.
func (f Filter) NeedsRules() bool { return f.asksFor(NoPage) || f.asksFor(Healthy) }

func (f Filter) asksFor(s State) bool { return strings.EqualFold(f.State, string(s)) }

// InState reports whether the filter's State keeps an SLO.
func (f Filter) InState(s SLO) bool {
	if s.Page.Outcome.Fails() && f.NeedsRules() {
		return f.asksFor(NoPage)
	}
	return f.State == "" || f.asksFor(s.State)
}

// Apply keeps the order.
func (f Filter) Apply(slos []SLO) ([]SLO, error) {
	selector, err := labels.Parse(f.Label)
	if err != nil {
		return nil, fmt.Errorf("cannot read the label selector: %w; write it as in tier=1,team!=search", err)
	}
	names := []string{NoPage}
	for _, s := range States() {
		names = append(names, string(s))
	}
	if f.State != "" && !slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, f.State) }) {
		return nil, fmt.Errorf("there is no state %q; use one of %s", f.State, strings.Join(names, ", "))
	}
	words := strings.Fields(strings.ToLower(f.Search))
	return slices.DeleteFunc(slices.Clone(slos), func(s SLO) bool {
		return !f.InState(s) || f.Cluster != "" && s.Cluster != f.Cluster || f.Team != "" && s.Team() != f.Team ||
			!selector.Matches(labels.Set(s.Labels)) || !mentions(s, words)
	}), nil
}

func mentions(s SLO, words []string) bool {
	if len(words) == 0 {
		return true
	}
	text := s.Name + " " + s.Cluster + " " + labels.Set(s.Labels).String()
	if s.Rules != nil {
		text += " " + s.Rules.Description()
	}
	text = strings.ToLower(text)
	return !slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(text, w) })
}
