package backtest

import (
	"context"
	"encoding/xml"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

// history answers from a simulated Prometheus.
type history struct{ *sim.Sim }

func (h history) QueryRange(
	ctx context.Context, expr string, from, to time.Time, step time.Duration,
) (model.Matrix, error) {
	matrix, err := h.Range(ctx, expr, from, to, step)
	var out model.Matrix
	for _, s := range matrix {
		stream := &model.SampleStream{Metric: model.Metric{}}
		s.Metric.Range(func(l labels.Label) { stream.Metric[model.LabelName(l.Name)] = model.LabelValue(l.Value) })
		for _, p := range s.Floats {
			stream.Values = append(stream.Values, model.SamplePair{
				Timestamp: model.Time(p.T), Value: model.SampleValue(p.F),
			})
		}
		out = append(out, stream)
	}
	return out, err
}

func checkout(edit func(*slo.Spec)) slo.Spec {
	spec := slo.Spec{
		Name: "shop/<checkout>", Cluster: slo.Cluster{Name: "eu", Label: "cluster", Filter: true}, Target: 99.9,
		Window: "7d",
		Indicator: slo.Indicator{
			Ratio: &slo.Ratio{Errors: `http_requests_total{code="500"}`, Total: "http_requests_total"},
		},
	}
	edit(&spec)
	return spec
}

// run runs the SLO's real rules for some hours, and gives each minute at which
// they paged or ticketed, and their last budget.
func run(t *testing.T, spec slo.Spec, length time.Duration) (s *sim.Sim, firing map[string]bool, budget float64) {
	t.Helper()
	eu := func(handler string) map[string]string { return map[string]string{"cluster": "eu", "handler": handler} }
	pay := sim.Service{
		Pods: 1, Labels: eu("pay"), Rate: sim.Constant(50), Failing: sim.Between(20*time.Minute, 40*time.Minute, 0.3),
		LazyErrors: true,
	}
	list := sim.Service{
		Pods: 1, Labels: eu("list"), Rate: sim.Between(0, time.Hour, 20), Failing: sim.Constant(0), ScalesToZero: true,
	}
	other := sim.Service{
		Pods: 1, Labels: map[string]string{"cluster": "us"}, Rate: sim.Constant(50), Failing: sim.Constant(1),
	}
	s, err := sim.New(t.TempDir(), append(append(pay.Series(), list.Series()...), other.Series()...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	block, err := slo.Generate(spec)
	if err != nil {
		t.Fatal(err)
	}
	firing = map[string]bool{}
	for err = s.Load(rules.Group{Name: "g", Rules: block.Rules}); err == nil && s.Now < length; {
		err = s.Step(t.Context())
		for _, a := range s.Firing() {
			if a.Labels.Get("alertname") == slo.BurnAlert {
				firing[a.Labels.Get("severity")+a.Labels.Get("handler")+s.Time().Format(minute)] = true
			}
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	vector, err := s.Query(t.Context(), "min("+slo.BudgetSeries+")")
	if err != nil || len(vector) != 1 {
		t.Fatal(vector, err)
	}
	return s, firing, vector[0].F
}

func TestReplayMatchesTheRulesRunLive(t *testing.T) {
	const length = 100 * time.Minute
	for name, edit := range map[string]func(*slo.Spec){
		"recorded": func(*slo.Spec) {},
		"grouped":  func(s *slo.Spec) { s.GroupBy, s.Window = []string{"handler"}, "30d" },
		"exact":    func(s *slo.Spec) { s.Accuracy = slo.Exact },
		"a ticket that reads the totals": func(s *slo.Spec) {
			s.Alerting.Ticket.Windows = []slo.BurnWindow{{Short: "10m", Long: "7h", BudgetPercent: 30}}
		},
		"no page":   func(s *slo.Spec) { s.Alerting.Page.Disabled = true },
		"minErrors": func(s *slo.Spec) { s.Alerting.MinErrors = 9000 },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spec := checkout(edit)
			s, want, budget := run(t, spec, length)
			r, err := Surroundings{}.Run(t.Context(), history{s}, spec, s.Time().Add(-length), s.Time(),
				func(string) {})
			if err != nil {
				t.Fatal(err)
			}
			got := map[string]bool{}
			for severity, episodes := range map[string][]Episode{"critical": r.Pages, "warning": r.Tickets} {
				for _, e := range episodes {
					for at := e.Start; !at.After(e.End); at = at.Add(time.Minute) {
						got[severity+e.Group["handler"]+at.Format(minute)] = true
					}
				}
			}
			if diff := cmp.Diff(want, got); diff != "" || len(want) == 0 {
				t.Errorf("the minutes with alerts (-live +replayed):\n%s", diff)
			}
			if end := r.Budget[len(r.Budget)-1]; math.Abs(end.Remaining-budget) > 1e-4 || budget > 0.9 ||
				!end.Time.Equal(s.Time()) {
				t.Errorf("the replay ends with %v, and the rules with %v", end, budget)
			}
		})
	}
}

func TestErrorsLeaveTheReplayedWindow(t *testing.T) {
	t.Parallel()
	service := sim.Service{
		Pods: 1, Labels: map[string]string{"cluster": "eu"},
		Rate: sim.Constant(50), Failing: sim.Between(time.Hour, 2*time.Hour, 0.012),
	}
	s, err := sim.New(t.TempDir(), service.Series()...)
	if err != nil {
		t.Fatal(err)
	}
	start := s.Time()
	defer s.Close() //nolint:errcheck // Nothing is read after this.
	if err := s.Pause(27 * time.Hour); err != nil {
		t.Fatal(err)
	}
	spec := checkout(func(s *slo.Spec) { s.Window = "1d" })
	r, err := Surroundings{}.Run(t.Context(), history{s}, spec, start, s.Time(), func(string) {})
	if err != nil || len(r.Budget) < 200 {
		t.Fatal(len(r.Budget), err)
	}
	for _, p := range r.Budget {
		if now := p.Time.Sub(start); now >= 24*time.Hour {
			if truth := service.Budget(now, 24*time.Hour, spec.Target); math.Abs(p.Remaining-truth) > 0.01 {
				t.Errorf("at %s the budget is %v, want %v", now, p.Remaining, truth)
			}
		}
	}
}

func TestDrawing(t *testing.T) {
	start := time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)
	day := func(n int) time.Time { return start.AddDate(0, 0, n) }
	r := Report{
		SLO: "a<b", Target: 99.9, Window: "30d", From: start, To: day(30), DataFrom: start,
		Budget: []Point{{start, 1}, {day(10), 0.5}, {day(20), -0.2}, {day(30), 0.1}},
		Pages: []Episode{{Start: day(20), End: day(20).Add(59 * time.Minute), PeakBurnRate: 31.5,
			Group: map[string]string{"handler": "<pay>"}}},
	}
	text := r.Text()
	for _, want := range []string{
		"   100% ┤⠉⠉⠉", "     0% ┤", "   -25% ┤", "   page  " + strings.Repeat(" ", 45) + "█\n",
		"Budget left at the end: 10.0%. Lowest: -20.0%, at 2026-03-21 00:00.",
		`2026-03-21 00:00 for 1h, at a burn rate of up to 31.5 {handler="<pay>"}`, "Tickets: 0",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}

	var svg struct {
		Texts []string `xml:"g>text"`
		Line  struct {
			Points string `xml:"points,attr"`
		} `xml:"g>polyline"`
	}
	if err := xml.Unmarshal([]byte(SVG([]Report{r})), &svg); err != nil {
		t.Fatal(err)
	}
	if want := "70.0,64.0 336.7,166.4 603.3,309.8 870.0,248.3"; svg.Line.Points != want || svg.Texts[0] != r.Title() {
		t.Errorf("got %+v, want the points %s", svg, want)
	}
}
