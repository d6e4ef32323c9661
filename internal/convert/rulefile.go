package convert

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

type ruleFile struct {
	// Namespace is set in mimirtool's and cortextool's files.
	Namespace string      `yaml:"namespace"`
	Groups    []fileGroup `yaml:"groups"`
}

type fileGroup struct {
	Name                    string            `yaml:"name"`
	Interval                v1alpha1.Duration `yaml:"interval"`
	Limit                   int               `yaml:"limit"`
	QueryOffset             v1alpha1.Duration `yaml:"query_offset"`
	EvaluationDelay         v1alpha1.Duration `yaml:"evaluation_delay"`
	Labels                  map[string]string `yaml:"labels"`
	SourceTenants           []string          `yaml:"source_tenants"`
	PartialResponseStrategy string            `yaml:"partial_response_strategy"`
	Align                   bool              `yaml:"align_evaluation_time_on_interval"`
	Rules                   []struct {
		Record        string            `yaml:"record"`
		Alert         string            `yaml:"alert"`
		Expr          string            `yaml:"expr"`
		For           v1alpha1.Duration `yaml:"for"`
		KeepFiringFor v1alpha1.Duration `yaml:"keep_firing_for"`
		Labels        map[string]string `yaml:"labels"`
		Annotations   map[string]string `yaml:"annotations"`
	} `yaml:"rules"`
}

func (c *converter) ruleFile(d input.Doc) {
	u := c.newUnit(d, "")
	defer u.finish()
	var in ruleFile
	if !u.decode(&in, input.Error) {
		return
	}
	if in.Namespace == "" {
		in.Namespace = u.fileName()
	}
	u.ruleNamespace(in.Namespace, metadata{}, in.Groups)
}

// fileName gives the file's name without its extension. If another rule file has that name,
// folders are put in front until the name is unique.
func (u unitBuilder) fileName() string {
	own, others := fileNames(u.doc.File), map[string]bool{}
	for _, d := range u.all("", func(d input.Doc) bool { return d.File != u.doc.File && d.At("groups") != nil }) {
		names := fileNames(d.File)
		if set := d.Text("namespace"); set != "" {
			names = []string{set}
		}
		for _, name := range names {
			others[name] = true
		}
	}
	i := slices.IndexFunc(own, func(name string) bool { return !others[name] })
	if i <= 0 {
		return own[0]
	}
	u.warn("", "shares the name %q with another rule file, so its ruler namespace is %q; "+
		"to choose another, add a namespace key", own[0], own[i])
	return own[i]
}

// fileNames lists the candidates for fileName, shortest first.
func fileNames(file string) []string {
	if file == input.Stdin {
		return []string{"rules"}
	}
	extension := filepath.Ext(file)
	parts := strings.Split(filepath.ToSlash(strings.TrimSuffix(file, extension)), "/")
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" || part == ".." })
	var out []string
	for i := range slices.Backward(parts) {
		out = append(out, strings.Join(parts[i:], "-"))
	}
	return append(out, strings.Join(parts, "-")+extension)
}

func (c *converter) prometheusRule(d input.Doc) {
	u := c.newUnit(d, "")
	defer u.finish()
	var in object[struct {
		Groups []fileGroup `yaml:"groups"`
	}]
	if u.decode(&in, input.Error) {
		u.in("spec").ruleNamespace(in.Metadata.Name, in.Metadata, in.Spec.Groups)
	}
}

func (u unitBuilder) ruleNamespace(name string, source metadata, groups []fileGroup) {
	o := &v1alpha1.RuleNamespace{ObjectMeta: u.namedMeta(v1alpha1.RuleNamespaceKind, name, source)}
	o.ForProvider.RuleOptions = v1alpha1.RuleOptions{Scope: u.Scope, Adopt: u.Adopt}
	for i, g := range groups {
		at := u.in(input.Index("groups", i))
		if g.PartialResponseStrategy != "" {
			at.warn("partial_response_strategy", "is read by Thanos only, and is left out")
		}
		if g.Align {
			at.failUnlessLossy("align_evaluation_time_on_interval",
				"has no counterpart, so the group would run at other moments; remove it")
		}
		out := v1alpha1.FileGroup{
			Name: g.Name, Interval: g.Interval, Limit: g.Limit, QueryOffset: cmp.Or(g.QueryOffset, g.EvaluationDelay),
			Labels: g.Labels, SourceTenants: g.SourceTenants,
		}
		for _, r := range g.Rules {
			out.Rules = append(out.Rules, v1alpha1.Rule{
				Record: r.Record, Alert: r.Alert, Expr: intstr.FromString(strings.TrimSpace(r.Expr)),
				For: r.For, KeepFiringFor: r.KeepFiringFor, Labels: r.Labels, Annotations: r.Annotations,
			})
		}
		o.ForProvider.Groups = append(o.ForProvider.Groups, out)
	}
	u.add(v1alpha1.RuleNamespaceKind, o, origins{"groups": "groups"})
}
