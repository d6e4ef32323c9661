package convert

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// shortestWindow is the shortest alert window, since alerts read rates that are recorded over five
// minutes.
const shortestWindow = 5 * time.Minute

// newSLO gives an SLO whose slo label is the name. Two SLOs cannot have the same slo label, so a
// name that is in several namespaces gets the namespace in front.
func (u unitBuilder) newSLO(name string, source metadata) *v1alpha1.ServiceLevelObjective {
	o := &v1alpha1.ServiceLevelObjective{ObjectMeta: u.meta(v1alpha1.ServiceLevelObjectiveKind, name, source)}
	if !slices.Contains(u.sloNamespaces[name], o.Namespace) {
		u.sloNamespaces[name] = append(u.sloNamespaces[name], o.Namespace)
	}
	if u.sharedSLONames[name] && o.Namespace != "" {
		name, o.ForProvider.Group = o.Namespace+"/"+name, slug(o.Namespace+"-"+o.Name)
		u.from(u.doc, "metadata").warn("name", "gives an SLO the name of one in another namespace, so its slo label "+
			"becomes %q; check the routes and silences that match on slo", name)
	}
	meta.SetExternalName(o, name)
	o.ForProvider.Scope = u.Scope
	return o
}

// addSLO removes the labels that an SLO cannot set, and adds the SLO to the unit.
func (u unitBuilder) addSLO(o *v1alpha1.ServiceLevelObjective, from origins) {
	p := &o.ForProvider
	a := &p.Alerting
	tiers := []map[string]string{a.Labels, a.Page.Labels, a.Ticket.Labels, a.Absent.Labels}
	if a.Exhausted != nil {
		tiers = append(tiers, a.Exhausted.Labels)
	}
	for _, labels := range append(tiers, p.Labels) {
		for _, name := range slices.Sorted(maps.Keys(labels)) {
			switch value := labels[name]; {
			case name == rules.SLOLabel && value == meta.GetExternalName(o):
			case name == rules.SLOLabel || slices.Contains(p.GroupBy, name):
				u.failUnlessLossy(from["labels"],
					"sets the label %s, which identifies the SLO's series here and cannot be set; rename the label",
					name)
			case name == "cluster" && u.Scope == v1alpha1.ScopeCluster:
				u.warn(from["labels"], "sets cluster=%q, and scope: Cluster replaces that with each cluster's name; "+
					"check that routes expect it", value)
			case strings.Contains(value, "{{"):
				u.failUnlessLossy(from["labels"],
					"has a template in the label %s, and labels are plain text here; move it to an annotation", name)
			default:
				continue
			}
			delete(labels, name)
		}
	}
	if p.Target != nil && *p.Target > 0 && *p.Target < 1 {
		u.warn(from["target"], "is %v per cent; if a share of 1 was meant, write %v", *p.Target,
			rounded(*p.Target*100, 10))
	}
	u.add(v1alpha1.ServiceLevelObjectiveKind, o, from)
}

// addGroup gives an SLO a RuleGroup to take its settings from.
func (u unitBuilder) addGroup(o *v1alpha1.ServiceLevelObjective, settings v1alpha1.RuleGroupParameters) {
	g := &v1alpha1.RuleGroup{
		ObjectMeta: u.meta(v1alpha1.RuleGroupKind, cmp.Or(o.ForProvider.Group, o.Name),
			metadata{Namespace: o.Namespace}),
	}
	g.ForProvider, o.ForProvider.Group = settings, g.Name
	u.add(v1alpha1.RuleGroupKind, g, nil)
}

func (u unitBuilder) duration(field, text string) time.Duration {
	d, err := model.ParseDuration(text)
	if err != nil || d == 0 {
		u.fail(field, "is %q; write a duration as in 5m, 1h or 28d", text)
	}
	return time.Duration(d)
}

func durationOf(d time.Duration) v1alpha1.Duration {
	return v1alpha1.Duration(model.Duration(d).String())
}

// rounded keeps some significant digits, and so drops the noise of binary fractions.
func rounded(v float64, digits int) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64) // It parses what it printed.
	return v
}

// A burn is one alert condition of a source: the burn rate is above factor in both windows.
type burn struct {
	short, long time.Duration
	factor      float64
}

// windows turns burn rates into shares of an SLO's budget. It leaves out a condition that could
// never be true, so an empty result means that the source's alert could never fire.
func (u unitBuilder) windows(field string, burns []burn, target float64, window time.Duration) []v1alpha1.BurnWindow {
	var out []v1alpha1.BurnWindow
	for _, b := range burns {
		if b.factor*(100-target) >= 100 {
			u.warn(field, "at a target of %v%%, a burn rate of %.3g needs more errors than there are events, so that "+
				"condition is left out", target, b.factor)
			continue
		}
		short := max(b.short.Round(time.Minute), shortestWindow)
		long := max(b.long.Round(time.Minute), short+time.Minute)
		if long > b.long.Round(time.Minute) {
			u.warn(field, "an alert's long window of %s becomes %s, since it must be longer than the short one of "+
				"%s; at the same burn rate, the alert fires later and misses briefer bursts",
				durationOf(b.long), durationOf(long), durationOf(short))
		} else if b.short < shortestWindow {
			u.warnOnce(field, "an alert's short window under 5m becomes 5m, here and in all that follow; "+
				"the alert fires as before, and ends a little later")
		}
		out = append(out, v1alpha1.BurnWindow{
			Short: durationOf(short), Long: durationOf(long),
			BudgetPercent: rounded(100*b.factor*float64(long)/float64(window), 4),
		})
	}
	return out
}

// A burnWithSeverity is a condition, and the severity of the alert that it raises.
type burnWithSeverity struct {
	burn
	severity string
}

// tiers divides the conditions into a page and a ticket by severity. They must be sorted with the
// most urgent first.
func (u unitBuilder) tiers(
	field string, burns []burnWithSeverity, target float64, window time.Duration,
) (page, ticket v1alpha1.BurnTier) {
	var severities []string
	for _, b := range burns {
		if !slices.Contains(severities, b.severity) {
			severities = append(severities, b.severity)
		}
	}
	if len(severities) > 2 {
		u.failUnlessLossy(field, "has the severities %s, and an SLO has two burn alerts, so the faster half gets %s "+
			"and the slower half %s; use two severities",
			strings.Join(severities, ", "), burns[0].severity, burns[len(burns)/2].severity)
	}
	var parts [2][]burn
	var labels [2]map[string]string
	for i, b := range burns {
		tier := slices.Index(severities, b.severity)
		if len(severities) > 2 {
			tier = min(i/(len(burns)/2), 1)
		}
		if parts[tier] = append(parts[tier], b.burn); labels[tier] == nil {
			labels[tier] = map[string]string{"severity": b.severity}
		}
	}
	tier := func(i int, usual string) v1alpha1.BurnTier {
		t := v1alpha1.BurnTier{Windows: u.windows(field, parts[i], target, window)}
		if t.Disabled = len(t.Windows) == 0; !t.Disabled && labels[i]["severity"] != usual {
			t.Labels = labels[i]
		}
		return t
	}
	return tier(0, "critical"), tier(1, "warning")
}
