package convert

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

// Sloth's file form and its object differ in the spelling of some fields. Each
// is decoded as its own form spells it, since Sloth ignores the other spelling.
type slothSpelling struct{ errorQuery, totalQuery, errorRatioQuery, page, ticket, plugins string }

var (
	slothFileSpelling = slothSpelling{
		"error_query", "total_query", "error_ratio_query", "page_alert", "ticket_alert", "slo_plugins",
	}
	slothObjectSpelling = slothSpelling{
		"errorQuery", "totalQuery", "errorRatioQuery", "pageAlert", "ticketAlert", "sloPlugins",
	}
)

// formFields holds the fields that Sloth's file and Sloth's Kubernetes object spell differently.
type formFields[T any] map[string]T

type slothSpec struct {
	Version string                `yaml:"version"`
	Service string                `yaml:"service"`
	Labels  map[string]string     `yaml:"labels"`
	SLOs    []yaml.Node           `yaml:"slos"`
	Rest    formFields[yaml.Node] `yaml:",inline"`
}

type slothSLO struct {
	Name        string            `yaml:"name"`
	Description string            `yaml:"description"`
	Objective   *float64          `yaml:"objective"`
	Labels      map[string]string `yaml:"labels"`
	Plugins     yaml.Node         `yaml:"plugins"`
	SLI         struct {
		Events formFields[string] `yaml:"events"`
		Raw    formFields[string] `yaml:"raw"`
		Plugin yaml.Node          `yaml:"plugin"`
	} `yaml:"sli"`
	Alerting struct {
		Name        string                `yaml:"name"`
		Labels      map[string]string     `yaml:"labels"`
		Annotations map[string]string     `yaml:"annotations"`
		Rest        formFields[yaml.Node] `yaml:",inline"`
	} `yaml:"alerting"`
}

type slothAlert struct {
	Disable     bool              `yaml:"disable"`
	Labels      map[string]string `yaml:"labels"`
	Annotations map[string]string `yaml:"annotations"`
}

// warnOfUnknownKeys warns of each key in the formFields that Sloth would ignore.
func warnOfUnknownKeys[T any](u unitBuilder, rest formFields[T], known ...string) {
	for key := range input.Entries(u.node("")) {
		if _, isRest := rest[key.Value]; isRest && !slices.Contains(known, key.Value) {
			u.note(u.doc.Unknown(input.Warning, u.path, key, known))
		}
	}
}

func (c *converter) slothFile(d input.Doc) {
	u := c.newUnit(d, "")
	defer u.finish()
	var spec slothSpec
	if u.decodeAnySize(&spec, input.Warning) {
		u.sloth(spec, metadata{}, slothFileSpelling)
	}
}

func (c *converter) slothObject(d input.Doc) {
	u := c.newUnit(d, "")
	defer u.finish()
	var in object[slothSpec]
	if u.decodeAnySize(&in, input.Warning) {
		u.in("spec").sloth(in.Spec, in.Metadata, slothObjectSpelling)
	}
}

const maxSlothSLOs = 20_000

// sloth converts each SLO of a service as a unit of its own.
func (u unitBuilder) sloth(spec slothSpec, source metadata, spell slothSpelling) {
	warnOfUnknownKeys(u, spec.Rest, "service", "labels", "slos", spell.plugins)
	if spec.Service == "" {
		u.fail("service", "is missing; add the service's name")
	}
	if len(spec.SLOs) == 0 {
		u.fail("slos", "is missing or empty; add an SLO")
	}
	if len(spec.SLOs) > maxSlothSLOs {
		u.fail("slos", "is over the limit of %d SLOs in one service; split it", maxSlothSLOs)
	}
	for i := 0; i < len(spec.SLOs) && !u.failed; i++ {
		one := u.newUnit(u.doc, input.Index(input.Join(u.path, "slos"), i))
		var in slothSLO
		if one.decode(&in, input.Warning) {
			one.slothSLO(in, spec, source, spell, input.Join(u.path, spell.plugins))
		}
		one.finish()
	}
}

func (u unitBuilder) slothSLO(
	in slothSLO, service slothSpec, source metadata, spell slothSpelling, sharedPlugins string,
) {
	if in.Name == "" {
		u.fail("name", "is missing; add the SLO's name")
	}
	if in.Objective == nil {
		u.fail("objective", "is missing; give a percentage such as 99.9")
		return
	}
	id := service.Service + "-" + in.Name
	o := u.newSLO(id, source)
	p := &o.ForProvider
	p.Target, p.Window, p.Description = in.Objective, v1alpha1.Duration(u.SlothPeriod), in.Description
	p.Labels = merged(service.Labels, in.Labels)

	switch sli := u.in("sli"); {
	case sli.has("plugin"):
		p.Indicator = sli.in("plugin").slothSLIPlugin(*in.Objective)
	case sli.has("events") == sli.has("raw"):
		sli.fail("", "set exactly one of events and raw")
	case sli.has("events"):
		events := sli.in("events")
		warnOfUnknownKeys(events, in.SLI.Events, spell.errorQuery, spell.totalQuery)
		errors, total := events.query(spell.errorQuery, in.SLI.Events[spell.errorQuery]),
			events.query(spell.totalQuery, in.SLI.Events[spell.totalQuery])
		p.Indicator = events.eventsIndicator(spell.errorQuery, false, errors, total)
		p.GroupBy = events.grouping(spell.totalQuery, total)
	default:
		raw := sli.in("raw")
		warnOfUnknownKeys(raw, in.SLI.Raw, spell.errorRatioQuery)
		ratio := raw.query(spell.errorRatioQuery, in.SLI.Raw[spell.errorRatioQuery])
		p.Indicator = raw.ratioIndicator(spell.errorRatioQuery, false, ratio)
		p.GroupBy = raw.grouping(spell.errorRatioQuery, ratio)
	}

	alerting := u.in("alerting")
	warnOfUnknownKeys(alerting, in.Alerting.Rest, "name", "labels", "annotations", spell.page, spell.ticket)
	a := &p.Alerting
	// Sloth's labels go on alerts only. Sloth also records slo:objective:ratio, and with these
	// labels its dashboards would show our series too.
	a.Labels = merged(map[string]string{"sloth_id": id, "sloth_service": service.Service, "sloth_slo": in.Name},
		in.Alerting.Labels)
	a.Name, a.Annotations, a.Absent.Disabled = in.Alerting.Name, in.Alerting.Annotations, true
	a.Page, a.Ticket = alerting.in(spell.page).slothTier("page", p), alerting.in(spell.ticket).slothTier("ticket", p)
	if a.Page.Disabled && a.Ticket.Disabled && len(in.Alerting.Labels) == 0 {
		a.Labels = nil
	}

	u.slothChains(o, sharedPlugins)
	u.addSLO(o, origins{
		"target": "objective", "indicator": "sli", "groupBy": "sli", "alerting": "alerting", "labels": "labels",
		"description": "description",
	})
}

func (u unitBuilder) slothTier(tier string, p *v1alpha1.SLOParameters) v1alpha1.BurnTier {
	var in slothAlert
	if !u.decode(&in, input.Warning) || in.Disable {
		return v1alpha1.BurnTier{Tier: v1alpha1.Tier{Disabled: true}}
	}
	out := v1alpha1.BurnTier{
		Tier: v1alpha1.Tier{
			Labels: merged(map[string]string{"sloth_severity": tier}, in.Labels), Annotations: merged(in.Annotations),
		},
	}
	// The tier's default severity would replace one that is set on the SLO or on all alerts, so
	// copy that one here.
	if severity := cmp.Or(in.Labels["severity"], p.Alerting.Labels["severity"], p.Labels["severity"]); severity != "" {
		out.Labels["severity"] = severity
	} else {
		u.warn("labels", "has no severity, so the alert gains ours: critical for a page, warning for a ticket; "+
			"check that routes expect it")
	}
	annotations := merged(p.Alerting.Annotations, in.Annotations)
	if annotations["title"] == "" {
		// Notification templates that are written for Sloth read this one.
		out.Annotations["title"] = "(" + tier +
			") {{ $labels.sloth_service }} {{ $labels.sloth_slo }} is spending its error budget too fast"
	}
	for name, text := range annotations {
		if strings.Contains(text, "$value") || strings.Contains(text, ".Value") {
			u.warn("annotations."+name,
				"prints the alert's value, which was the error ratio and is now the burn rate; reword it")
		}
	}

	period := u.duration("", u.SlothPeriod)
	burns, custom := u.slothBurns(tier, period)
	// Our default windows equal Sloth's, except that for a low target they lower a burn rate that
	// could never be reached. So windows are written out only where they would differ.
	if len(burns) > 0 && (custom || burns[0].factor*(100-*p.Target) > 90) {
		out.Windows = u.windows("", burns, *p.Target, period)
		out.Disabled = len(out.Windows) == 0
	}
	return out
}

type slothWindow struct {
	ErrorBudgetPercent float64 `yaml:"errorBudgetPercent"`
	ShortWindow        string  `yaml:"shortWindow"`
	LongWindow         string  `yaml:"longWindow"`
}

type slothWindows struct {
	Quick slothWindow `yaml:"quick"`
	Slow  slothWindow `yaml:"slow"`
}

// slothBurns gives a tier's conditions, and whether an AlertWindows set them.
func (u unitBuilder) slothBurns(tier string, period time.Duration) (burns []burn, custom bool) {
	windows := slothWindows{slothWindow{2, "5m", "1h"}, slothWindow{5, "30m", "6h"}}
	if tier == "ticket" {
		windows = slothWindows{slothWindow{10, "2h", "1d"}, slothWindow{10, "6h", "3d"}}
	}
	d, custom := u.useOne("", u.all("AlertWindows", func(d input.Doc) bool {
		own, err := model.ParseDuration(d.Text("spec.sloPeriod"))
		return err == nil && time.Duration(own) == period
	}))
	if custom {
		u, windows = u.from(d, "spec."+tier), slothWindows{}
		u.decode(&windows, input.Warning)
	} else if days := period.Hours() / 24; days != 28 && days != 30 {
		u.fail("", "Sloth has no alert windows of its own for a period of %s; add the AlertWindows file to the input",
			u.SlothPeriod)
	}
	for _, w := range []slothWindow{windows.Quick, windows.Slow} {
		short, long := u.duration("", w.ShortWindow), u.duration("", w.LongWindow)
		if u.failed {
			return nil, custom
		}
		burns = append(burns, burn{short, long, w.ErrorBudgetPercent / 100 * float64(period) / float64(long)})
	}
	return burns, custom
}
