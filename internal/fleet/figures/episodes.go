package figures

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// An Episode is one page, from the minute in which it fired to the one in which it ended.
type Episode struct {
	Span
	Labels map[string]string `json:"labels"`
}

// Pages are those of one copy.
type Pages struct {
	// Known is false if the ruler keeps no record of its alerts, or the rules are not known.
	Known    bool
	Episodes []Episode
	Err      error
}

// PastPages lists the pages that fired within a span of whole minutes. Drills are left out.
func PastPages(ctx context.Context, slos []SLO, within Span, progress func(string)) []Pages {
	out := make([]Pages, len(slos))
	minutes := make([]map[string]*firedAt, len(slos))
	b := batch{what: "the past pages", progress: progress}
	for source, indexes := range byBackend(slos) {
		indexes = slices.DeleteFunc(indexes, func(i int) bool {
			return source.can.NoAlertsSeries || slos[i].Rules == nil
		})
		for _, i := range indexes {
			out[i].Known, minutes[i] = true, map[string]*firedAt{}
		}
		index := source.indexOf(slos, indexes)
		for _, names := range sloMatchers(slos, indexes) {
			expr := firingAlerts(fmt.Sprintf(`alertname!~"%s|%s",%s`, slo.AbsentAlert, slo.ExhaustedAlert, names))
			// A week has fewer minutes than the 11,000 points that a store gives at once.
			for _, week := range within.Steps(7 * day) {
				r := run{
					first: int(week.From.Sub(within.From).Minutes()), count: int(week.Length().Minutes()),
					end: week.From.Add(time.Minute), length: time.Minute,
				}
				b.add(query{backend: source, expr: expr, run: r,
					take: func(m model.Metric, each func(func(int, float64))) {
						if i, ok := index.of(m); ok && slos[i].isPage(m) {
							f := cmp.Or(minutes[i][m.String()], &firedAt{labels: plain(model.LabelSet(m))})
							minutes[i][m.String()] = f
							each(func(minute int, _ float64) { f.minutes = append(f.minutes, minute) })
						}
					},
					fail: func(err error) {
						for _, i := range indexes {
							out[i].Known, out[i].Err = false, err
						}
					}})
			}
		}
	}
	b.run(ctx)
	for i, alerts := range minutes {
		for _, f := range alerts {
			out[i].Episodes = append(out[i].Episodes, f.episodes(within.From)...)
		}
		slices.SortFunc(out[i].Episodes, func(a, b Episode) int {
			return cmp.Or(a.From.Compare(b.From), cmp.Compare(GroupName(a.Labels), GroupName(b.Labels)))
		})
	}
	return out
}

// firedAt is the minutes of a span in which one alert fired.
type firedAt struct {
	labels  map[string]string
	minutes []int
}

func (f *firedAt) episodes(start time.Time) []Episode {
	delete(f.labels, "alertstate")
	slices.Sort(f.minutes)
	var out []Episode
	for i, minute := range f.minutes {
		at := start.Add(time.Duration(minute) * time.Minute)
		if i == 0 || minute > f.minutes[i-1]+1 {
			out = append(out, Episode{Span: Span{From: at}, Labels: f.labels})
		}
		out[len(out)-1].To = at.Add(time.Minute)
	}
	return out
}

// isPage looks only at the labels that tell the page from the ticket, since the others
// may have been edited since.
func (s SLO) isPage(m model.Metric) bool {
	page, ticket := s.Rules.BurnAlerts()
	if page == nil || string(m[model.AlertNameLabel]) != page.Alert {
		return false
	}
	own := s.source.alertLabels(s, *page)
	if ticket == nil {
		return string(m["severity"]) == own["severity"]
	}
	other := s.source.alertLabels(s, *ticket)
	for _, set := range []map[string]string{own, other} {
		for name := range set {
			if own[name] != other[name] && string(m[model.LabelName(name)]) != own[name] {
				return false
			}
		}
	}
	return true
}

// BurnRates gives the highest burn rate in each span, for each window of the alerts. It is the
// highest of all the copies, which must be of one SLO. A span without any has nil.
func BurnRates(
	ctx context.Context, slos []SLO, group map[string]string, windowLabel string, spans []Span,
) (map[string][]*float64, error) {
	out := map[string][]*float64{}
	var failure error
	b := batch{progress: func(string) {}}
	for source, indexes := range byBackend(slos) {
		index := source.indexOf(slos, indexes)
		matchers := labels.MustNewMatcher(labels.MatchEqual, rules.SLOLabel, slos[indexes[0]].Name).String()
		if cluster := slos[indexes[0]].Cluster; len(indexes) == 1 && cluster != "" {
			matchers += "," + labels.MustNewMatcher(labels.MatchEqual, source.label, cluster).String()
		}
		for name, value := range group {
			matchers += "," + labels.MustNewMatcher(labels.MatchEqual, name, value).String()
		}
		for _, r := range runsOf(spans, rawReach/2, func(int) bool { return true }) {
			expr := fmt.Sprintf("max by (%s, %s, %s) (max_over_time(%s{%s}[%s]))", rules.SLOLabel,
				slo.LabelName(source.label), slo.LabelName(windowLabel), slo.BurnRateSeries, matchers,
				model.Duration(r.length))
			b.add(query{backend: source, expr: expr, run: r, fail: func(err error) { failure = err },
				take: func(m model.Metric, each func(func(int, float64))) {
					if _, ok := index.of(m); !ok {
						return
					}
					window := string(m[model.LabelName(windowLabel)])
					if out[window] == nil {
						out[window] = make([]*float64, len(spans))
					}
					each(func(span int, v float64) { out[window][span] = new(max(v, *cmp.Or(out[window][span], &v))) })
				}})
		}
	}
	b.run(ctx)
	return out, failure
}
