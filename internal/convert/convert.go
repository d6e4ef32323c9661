// Package convert turns other tools' files into the provider's objects. What
// it cannot carry over it names, as a warning where the meaning is kept and as
// an error where it is not. It does no I/O.
package convert

import (
	"strings"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

// Options are what the files cannot say.
type Options struct {
	// Namespace is for objects whose source has none. It may be empty.
	Namespace string
	// Scope is given to SLOs and rules. Fleet keeps their selectors as written.
	Scope v1alpha1.Scope
	// SlothPeriod is the window that Sloth was started with.
	SlothPeriod string
	// Adopt is set on all that may already exist in a backend.
	Adopt bool
	// Lossy converts a source even where a part of its meaning is lost.
	Lossy bool
}

// A Result is the units that converted, and the problems of all.
type Result struct {
	Units []*Unit
	// Refused counts the units that did not.
	Refused  int
	Problems input.Problems
}

type converter struct {
	Options
	// byKind and byName find the documents that others refer to. Kinds are in lower case.
	byKind map[string][]input.Doc
	byName map[kindAndName][]input.Doc
	// embedded counts, for each file, the size of the alertmanager.yml files inside it.
	embedded map[string]*input.Usage
	result   Result
	// used has the documents that another has drawn on.
	used map[input.Doc]bool
	// said has the messages that are given only once.
	said map[string]bool
	// names maps each object's kind, namespace and name to the name it came from.
	names map[string]string
	// homes has the namespaces that have an SLO of each name, and shared those
	// names that an earlier pass found in several.
	homes  map[string][]string
	shared map[string]bool
}

// A format converts one document. It is nil for one that only supports others.
type format func(*converter, input.Doc)

// Convert converts every document that it knows.
func Convert(docs []input.Doc, o Options) Result {
	first := pass(docs, o, nil)
	shared := map[string]bool{}
	for name, namespaces := range first.homes {
		if len(namespaces) > 1 {
			shared[name] = true
		}
	}
	if len(shared) == 0 {
		return first.result
	}
	// All SLOs of such a name change, so that the order of files decides nothing.
	return pass(docs, o, shared).result
}

func pass(docs []input.Doc, o Options, shared map[string]bool) *converter {
	c := &converter{
		Options: o, shared: shared, embedded: map[string]*input.Usage{},
		used: map[input.Doc]bool{}, said: map[string]bool{}, names: map[string]string{}, homes: map[string][]string{},
	}
	c.byKind, c.byName = index(docs)
	// What is left over may still draw on other documents, which so come last.
	var rest, selected []input.Doc
	for _, d := range docs {
		switch convert := formatOf(d); {
		case convert != nil:
			convert(c, d)
		case c.selectedByRoute(d):
			selected = append(selected, d)
		default:
			rest = append(rest, d)
		}
	}
	for _, d := range append(rest, selected...) {
		if !c.used[d] {
			c.leftOver(d)
		}
	}
	return c
}

// kinds are those that convert. One that is nearly the same is a misspelling.
var kinds = []string{
	"SLO", "ServiceLevelObjective", "PrometheusServiceLevel", "PrometheusRule",
	"GrafanaNotificationPolicy", grafanaRouteKind, "GrafanaContactPoint", "GrafanaMuteTiming",
}

// formatOf goes by shape where the source tool does, since Pyrra reads neither
// apiVersion nor kind in a file.
func formatOf(d input.Doc) format {
	has := func(path string) bool { return d.At(path) != nil }
	switch kind := d.Text("kind"); {
	case has("spec.forProvider"):
		return nil
	case kind == "SLO":
		return (*converter).openSLO
	case kind == "ServiceLevelObjective" || has("spec.indicator") && has("spec.window"):
		return (*converter).pyrra
	case kind == "PrometheusServiceLevel":
		return (*converter).slothObject
	case kind == "PrometheusRule":
		return (*converter).prometheusRule
	case kind == "GrafanaNotificationPolicy":
		return (*converter).grafanaPolicy
	case kind == "GrafanaContactPoint":
		return (*converter).grafanaContactPoint
	case kind == "GrafanaMuteTiming":
		return (*converter).grafanaMuteTiming
	case wrapped(d) != "":
		return (*converter).wrappedAlertmanager
	case kind != "":
		return nil
	case has("route") || has("receivers"):
		return (*converter).alertmanager
	case has("slos") || d.Text("version") == "prometheus/v1":
		return (*converter).slothFile
	case has("groups"):
		return (*converter).ruleFile
	default:
		return nil
	}
}

// leftOver deals with a document that no other has drawn on.
func (c *converter) leftOver(d input.Doc) {
	u := c.unit(d, "")
	switch kind, version := d.Text("kind"), d.Text("apiVersion"); {
	case kind == "":
		u.fail("", "is in no format that convert knows; check its top-level keys, or leave the file out")
		u.finish()
	case strings.HasPrefix(version, v1alpha1.GroupVersion.Group):
		u.warn("kind", "%s is already the provider's, and is left out; apply it as it is", kind)
	case kind == grafanaRouteKind:
		c.grafanaRoute(d)
	case kind == "Secret" || kind == "ConfigMap":
		u.warn("kind", "%s needs no converting, and is left out; go on applying it if anything refers to it", kind)
	case kind != "SLI" && input.Nearest(kind, kinds) != "":
		u.fail("kind", "is not a known kind; %s", input.Suggest(kind, kinds))
		u.finish()
	case kind == "AlertWindows":
		u.warn("kind", "AlertWindows has no counterpart of its own; to have it written into Sloth SLOs, convert them with it and --sloth-period=%s", d.Text("spec.sloPeriod"))
	case strings.HasPrefix(version, "openslo"):
		u.warn("kind", "%s has no counterpart of its own, and no converted SLO refers to it, so it is left out", kind)
	default:
		u.warn("kind", "%s has no counterpart, and is left out", kind)
	}
}
