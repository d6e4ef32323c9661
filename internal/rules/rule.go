// Package rules is the ruler's side of ownership: rule groups, the marks in
// them, and the folding of one SLO's copies into one block. It does no I/O.
package rules

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"
)

// SLOLabel carries an SLO's external name on all of its rules.
const SLOLabel = "slo"

// A Rule is a recording or alerting rule, as in a Prometheus rule file.
type Rule struct {
	Record        string            `yaml:"record,omitempty"`
	Alert         string            `yaml:"alert,omitempty"`
	Expr          string            `yaml:"expr"`
	For           model.Duration    `yaml:"for,omitempty"`
	KeepFiringFor model.Duration    `yaml:"keep_firing_for,omitempty"`
	Labels        map[string]string `yaml:"labels,omitempty"`
	Annotations   map[string]string `yaml:"annotations,omitempty"`
	// Unknown keeps the fields of newer rulers through a rewrite.
	Unknown map[string]yaml.Node `yaml:",inline"`
}

// Name is the rule's record or alert name.
func (r Rule) Name() string { return r.Record + r.Alert }

// identity is equal for two rules that would record the same series or fire the same alert.
// All SLOs use the same few rule names, so the slo label tells them apart.
func (r Rule) identity() string {
	p := "record " + r.Record
	if r.Alert != "" {
		p = "alert " + r.Alert
	}
	if slo := r.Labels[SLOLabel]; slo != "" {
		p += "{slo=" + strconv.Quote(slo) + "}"
	}
	return p
}

// sameFields compares everything but the expression.
func (r Rule) sameFields(o Rule) bool {
	return r.Record == o.Record && r.Alert == o.Alert && r.For == o.For && r.KeepFiringFor == o.KeepFiringFor &&
		maps.Equal(r.Labels, o.Labels) && maps.Equal(r.Annotations, o.Annotations)
}

// A Group is what a ruler stores and replaces as a whole. One without rules
// does not exist.
type Group struct {
	Name     string `yaml:"name"`
	Settings `yaml:",inline"`
	Labels   map[string]string `yaml:"labels,omitempty"`
	Rules    []Rule            `yaml:"rules"`
	// Unknown keeps the fields that we do not manage through a rewrite.
	Unknown map[string]yaml.Node `yaml:",inline"`
	// Version is set by a ruler with conditional writes, on a group that exists. A write must
	// have the version of the read that it is based on.
	Version string `yaml:"-"`
}

// Exists reports whether a ruler can store the group.
func (g Group) Exists() bool { return len(g.Rules) > 0 }

// Identical reports whether both have the same settings and rules, to the letter.
func (g Group) Identical(o Group) bool {
	return len(g.differences(o.Settings, true)) == 0 && maps.Equal(g.Labels, o.Labels) &&
		slices.EqualFunc(g.Rules, o.Rules, func(a, b Rule) bool { return a.Expr == b.Expr && a.sameFields(b) })
}

// An Address locates a group within a tenant.
type Address struct {
	Namespace string
	Group     string
}

func (a Address) String() string {
	return "group " + strconv.Quote(a.Group) + " in namespace " + strconv.Quote(a.Namespace)
}

// SortedAddresses lists a map's addresses, by namespace and then by name.
func SortedAddresses[V any](m map[Address]V) []Address {
	return slices.SortedFunc(maps.Keys(m), func(a, b Address) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Group, b.Group))
	})
}

// Literal escapes text for an alert's label or annotation, which the ruler
// would otherwise expand as a template.
func Literal(text string) string { return strings.ReplaceAll(text, "{{", `{{"{{"}}`) }

// WithLabels returns the rule with the labels that it does not set itself.
func (r Rule) WithLabels(defaults map[string]string) Rule {
	if len(defaults) == 0 {
		return r
	}
	labels := maps.Clone(defaults)
	maps.Copy(labels, r.Labels)
	r.Labels = labels
	return r
}
