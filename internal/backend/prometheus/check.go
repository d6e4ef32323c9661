package prometheus

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/VictoriaMetrics/metricsql"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Kubernetes stores any rule. The operator then drops a whole object for one that is invalid, and
// vmalert keeps all of its old rules. So these checks stand in for a ruler's refusal.

var stablePromQL = parser.NewParser(parser.Options{})

func checkPromQL(r rules.Rule) error {
	if _, err := stablePromQL.ParseExpr(r.Expr); err != nil {
		return fmt.Errorf("uses experimental PromQL (%w), for which the operator would drop all rules of its "+
			"PrometheusRule; write it without", err)
	}
	return nil
}

var (
	nativeHistogram = regexp.MustCompile(`\bhistogram_(count|sum)\s*\(`)
	// vmalert replaces these by its environment variables, anywhere in a rule file.
	environment = regexp.MustCompile(`%\{[A-Za-z_][\w.-]*\}`)
)

func checkMetricsQL(r rules.Rule) error {
	if _, err := metricsql.Parse(r.Expr); err != nil && nativeHistogram.MatchString(r.Expr) {
		return errors.New("reads a native histogram, which MetricsQL cannot do; " +
			"use the histogram's classic buckets, and remove native: true")
	} else if err != nil {
		reason, _, _ := strings.Cut(err.Error(), "; unparsed data")
		return fmt.Errorf("is not valid MetricsQL (%s); write it with the functions that VictoriaMetrics has", reason)
	}
	if found := environment.FindString(fmt.Sprint(r.Name(), r.Expr, r.Labels, r.Annotations)); found != "" {
		return fmt.Errorf("has %s, which vmalert would replace by an environment variable; "+
			"put a space after the percent sign", found)
	}
	for _, texts := range []map[string]string{r.Labels, r.Annotations} {
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			if !strings.Contains(texts[name], "{{") {
				continue
			}
			if _, err := template.New(name).Funcs(vmalertFunctions).Parse(templateVariables + texts[name]); err != nil {
				return fmt.Errorf("has a template that vmalert cannot load (%w); write it without that", err)
			}
		}
	}
	return nil
}

// templateVariables are those that Prometheus and vmalert both define.
const templateVariables = "{{$labels := 0}}{{$value := 0}}{{$externalLabels := 0}}{{$externalURL := 0}}"

// vmalertFunctions are those of Prometheus's template functions that vmalert has too.
var vmalertFunctions = func() template.FuncMap {
	functions := template.FuncMap{}
	for name := range strings.FieldsSeq(`args externalURL first humanize humanize1024 humanizeDuration
		humanizePercentage humanizeTimestamp label match now parseDuration pathPrefix query reReplaceAll safeHtml
		sortByLabel stripDomain stripPort strvalue title toLower toTime toUpper value`) {
		functions[name] = fmt.Sprint
	}
	return functions
}()

// longestQuery is the default of VictoriaMetrics's -search.maxQueryLen.
const longestQuery = 16 << 10

// checkVMAlertGroup refuses a write that would break a group which works. A folded rule grows with
// each cluster, and the one that joins must not stop the others' rules. A new group may have longer
// rules, since the server's limit can be raised.
func checkVMAlertGroup(stored, next rules.Group) error {
	if name := duplicate(next); name != "" && duplicate(stored) == "" {
		return problem.Errorf(problem.ErrRejected, "it would have the rule %s twice, with the same expression "+
			"and labels, and vmalert loads no such group; remove one, or give it another label", name)
	}
	if name := tooLong(next); name != "" && stored.Exists() && tooLong(stored) == "" {
		return problem.Errorf(problem.ErrRejected, "the rule %s would have over %d KiB, which VictoriaMetrics "+
			"refuses by default; use a new group, or if many clusters share this one, "+
			"set spec.ruler.defaultNamespace to ${cluster}", name, longestQuery>>10)
	}
	return nil
}

// duplicate names a rule that vmalert takes for the same as an earlier one.
func duplicate(g rules.Group) string {
	seen := map[string]bool{}
	for _, r := range g.Rules {
		expr, _ := rules.CutMark(r.Expr)
		same := fmt.Sprintf("%q %q %q %q", r.Record, r.Alert, expr, r.Labels)
		if seen[same] {
			return r.Name()
		}
		seen[same] = true
	}
	return ""
}

func tooLong(g rules.Group) string {
	for _, r := range g.Rules {
		if expr, _ := rules.CutMark(r.Expr); len(expr) > longestQuery {
			return r.Name()
		}
	}
	return ""
}
