package prometheus

import (
	"encoding/json/v2"
	"fmt"
	"strings"

	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Ownership marks are kept in one annotation, and not in the rules. vmalert takes a rule whose
// comment has changed for a new one, and any change to a rule makes the server reload.
const (
	marksAnnotation = "slo.m.crossplane.io/marks"
	marksFormat     = 1
)

// marks is the content of that annotation.
type marks struct {
	Format int `json:"format"`
	// Namespace is the ruler namespace, if the object's name differs from it.
	Namespace string `json:"namespace,omitempty"`
	// Groups has an entry for every rule of each group that has any mark.
	Groups map[string][]entry `json:"groups,omitempty"`
}

// An entry finds its rule again after a hand edit has moved or changed it.
type entry struct {
	// Rule is the rule's name, and its slo label if it has one.
	Rule string `json:"rule"`
	// Sum is a checksum of the whole rule.
	Sum string `json:"sum"`
	// Mark is empty for a foreign rule.
	Mark string `json:"mark,omitempty"`
}

func entryOf(r rules.Rule) entry {
	whole := fmt.Sprintf("%q %q %q %s %s %q %q",
		r.Record, r.Alert, r.Expr, r.For, r.KeepFiringFor, r.Labels, r.Annotations)
	return entry{Rule: strings.TrimSpace(r.Name() + " " + r.Labels[rules.SLOLabel]), Sum: ownership.Hash(whole)}
}

// marks decodes the annotation. Without it, no rule has a mark.
func (o *object) marks() (m marks, err error) {
	if text, ok := o.Metadata.Annotations[marksAnnotation]; ok {
		switch err := json.Unmarshal([]byte(text), &m); {
		case m.Format > marksFormat:
			return marks{}, problem.Errorf(problem.ErrUnavailable, "the PrometheusRule %s has marks from a newer "+
				"provider-slo, so it is left alone; upgrade this cluster's provider", o.Metadata.Name)
		case err != nil || m.Format != marksFormat:
			return marks{}, problem.Errorf(problem.ErrUnavailable, "the annotation %s of the PrometheusRule %s is "+
				"damaged, so the object is left alone; remove the annotation, and each holder marks its rules again",
				marksAnnotation, o.Metadata.Name)
		}
	}
	if m.Groups == nil {
		m.Groups = map[string][]entry{}
	}
	return m, nil
}

// annotation gives nil if there is nothing to keep.
func (m marks) annotation() *string {
	if m.Namespace == "" && len(m.Groups) == 0 {
		return nil
	}
	m.Format = marksFormat
	text, _ := json.Marshal(m, json.Deterministic(true)) // Text that cannot be encoded fails in the rules too.
	return new(string(text))
}

// withMarks fills in the marks of a group's present rules from the entries that were saved with
// its last write. A rule that is unchanged has its own entry, wherever it has moved. The others of
// one name are taken to be edits, in order, if their number is unchanged. Otherwise nothing says
// which is whose, and they are foreign.
func withMarks(now, saved []entry) []entry {
	bySum := map[string][]int{}
	for i, e := range saved {
		bySum[e.Sum] = append(bySum[e.Sum], i)
	}
	found := make([]bool, len(saved))
	changed := map[string][]int{}
	for i, e := range now {
		if same := bySum[e.Sum]; len(same) > 0 {
			now[i].Mark, found[same[0]], bySum[e.Sum] = saved[same[0]].Mark, true, same[1:]
		} else {
			changed[e.Rule] = append(changed[e.Rule], i)
		}
	}
	lost := map[string][]string{}
	for i, e := range saved {
		if !found[i] {
			lost[e.Rule] = append(lost[e.Rule], e.Mark)
		}
	}
	for name, marks := range lost {
		if len(marks) == len(changed[name]) {
			for n, i := range changed[name] {
				now[i].Mark = marks[n]
			}
		}
	}
	return now
}
