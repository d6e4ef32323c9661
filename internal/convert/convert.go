// Package convert turns other tools' files into the provider's objects. It reports everything that
// it cannot carry over: as a warning if the meaning is kept, and as an error if it is not. It does
// no I/O.
package convert

import (
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

// Options are the settings that the source files do not contain.
type Options struct {
	// Namespace is for objects whose source has none. It may be empty.
	Namespace string
	// Scope is given to SLOs and rules. Fleet keeps their selectors as written.
	Scope v1alpha1.Scope
	// SlothPeriod is the window that Sloth was started with.
	SlothPeriod string
	// Adopt sets adopt: true on every object whose content may already exist in a backend.
	Adopt bool
	// Lossy converts a source even where a part of its meaning is lost.
	Lossy bool
	// Config is optional. It becomes every object's providerConfigRef.
	Config *xpv2.ProviderConfigReference
	// FindTemplates is optional. It gives the files that a pattern under templates in an
	// alertmanager.yml stands for, in Alertmanager's order.
	FindTemplates func(configFile, pattern string) ([]TemplateFile, error)
}

// A Result has the units that were converted, and the problems of all sources.
type Result struct {
	Units []*Unit
	// Refused counts the units that were left out because of an error.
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
	// used has the documents that another document has referred to.
	used map[input.Doc]bool
	// warned has the warnings that are given only once, and have been given.
	warned map[string]bool
	// names maps each object's kind, namespace and name to the name it came from.
	names map[string]string
	// sloNamespaces lists, for each SLO name, the namespaces that have an SLO of that name.
	// sharedSLONames has the names that an earlier run found in more than one namespace.
	sloNamespaces  map[string][]string
	sharedSLONames map[string]bool
	// global and definitions are what an alertmanager.yml in the input gives AlertmanagerConfigs:
	// the settings that their receivers inherit, and the templates that they can call.
	global      *yaml.Node
	definitions map[string]string
}

// A format converts one document of a tool.
type format func(*converter, input.Doc)

// Convert converts every document that it knows.
func Convert(docs []input.Doc, o Options) Result {
	first := convertAll(docs, o, nil)
	shared := map[string]bool{}
	for name, namespaces := range first.sloNamespaces {
		if len(namespaces) > 1 {
			shared[name] = true
		}
	}
	if len(shared) == 0 {
		return first.result
	}
	// Convert again, and rename every SLO of a shared name, so that the order of the files does
	// not decide which one keeps it.
	return convertAll(docs, o, shared).result
}

func convertAll(docs []input.Doc, o Options, shared map[string]bool) *converter {
	c := &converter{
		Options: o, sharedSLONames: shared, embedded: map[string]*input.Usage{},
		used: map[input.Doc]bool{}, warned: map[string]bool{}, names: map[string]string{},
		sloNamespaces: map[string][]string{},
	}
	c.byKind, c.byName = index(docs)
	// A route that another route selects comes last, because converting the other one may use it.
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
	c.alertmanagerConfigs()
	for _, d := range append(rest, selected...) {
		if !c.used[d] {
			c.convertUnused(d)
		}
	}
	return c
}

// kinds lists the kinds that can be converted. A kind that is nearly one of them is reported as a
// misspelling.
var kinds = []string{
	"SLO", "ServiceLevelObjective", "PrometheusServiceLevel", "PrometheusRule",
	"GrafanaNotificationPolicy", grafanaRouteKind, "GrafanaContactPoint", "GrafanaMuteTiming",
	"GrafanaNotificationTemplate", operatorConfigKind,
}

// formatOf gives a document's format, or nil if the document is only referred to by others or is
// unknown. It looks at fields as well as kind, since Pyrra's files need neither apiVersion nor
// kind.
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
	case kind == "GrafanaNotificationTemplate":
		return (*converter).grafanaTemplate
	case embeddedField(d) != "":
		return (*converter).embeddedAlertmanager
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

// convertUnused handles a document that has no format and that no other document has referred to.
// Most are only reported.
func (c *converter) convertUnused(d input.Doc) {
	u := c.newUnit(d, "")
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
	case kind == "Alertmanager":
		u.warn("kind", "Alertmanager is read only for AlertmanagerConfigs, and the input has none, so it is left out")
	case kind != "SLI" && input.Nearest(kind, kinds) != "":
		u.fail("kind", "is not a known kind; %s", input.Suggest(kind, kinds))
		u.finish()
	case kind == "AlertWindows":
		u.warn("kind", "AlertWindows has no counterpart of its own; "+
			"to have it written into Sloth SLOs, convert them with it and --sloth-period=%s", d.Text("spec.sloPeriod"))
	case strings.HasPrefix(version, "openslo"):
		u.warn("kind", "%s has no counterpart of its own, and no converted SLO refers to it, so it is left out", kind)
	default:
		u.warn("kind", "%s has no counterpart, and is left out", kind)
	}
}
