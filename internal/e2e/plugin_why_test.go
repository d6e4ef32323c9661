package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/fleet/backtest"
	"github.com/provider-slo/provider-slo/internal/fleet/why"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

func TestWhyNamesTheCause(t *testing.T) {
	e := setupTree(t, nil)
	hooks := testbed.NewWebhooks()
	t.Cleanup(hooks.Close)
	contact := func(name string) *v1alpha1.ContactPoint {
		c := e.contactPoint(name)
		c.ForProvider.Integrations[0] = webhook(hooks.URL + "/" + name)
		return c
	}
	nobody := e.contactPoint("nobody")
	nobody.ForProvider.Integrations = nil
	// A group with this interval is as good as never evaluated, and one with
	// this limit fails on two series.
	slow, limited := e.ruleGroup("slow"), e.ruleGroup("limited")
	slow.ForProvider.Interval, limited.ForProvider.Limit = "10y", 1
	root := e.policy("root", `
receiver: pager
routes:
  - {matchers: [team=muted], muteTimings: [always]}
  - {matchers: [team=taken], receiver: chat}
  - {matchers: [team=unheard], receiver: nobody}`)
	e.eu.install(contact("pager"), contact("chat"), nobody, e.muteTiming("always", v1alpha1.TimeInterval{}),
		slow, limited, root, e.branch("late", 1, `{matchers: [team=taken, severity=critical], receiver: pager}`))

	e.feed(slices.Concat(testbed.Requests("failing", "eu", 50, 50), testbed.Requests("healthy", "eu", 100, 0.01),
		testbed.Requests("far", "us", 50, 50))...)
	cases := []struct {
		name, job, cause, words string
		edit                    func(*v1alpha1.SLOParameters)
	}{
		{"fine", "failing", "", "The page gets through", nil},
		{"empty", "far", "NoData", `there are some without cluster="eu"`, nil},
		{"late", "failing", "GroupSettings", "has interval: 10y", func(p *v1alpha1.SLOParameters) {
			p.Group, p.Accuracy = "slow", "Exact"
		}},
		{"limited", "failing", "GroupSettings", "has limit: 1", func(p *v1alpha1.SLOParameters) {
			p.Group, p.GroupBy = "limited", []string{"code"}
		}},
		{"calm", "healthy", "BelowThreshold", "0.1 over 5m, where a page needs 14.4", nil},
		{"few", "failing", "BelowThreshold", "where minErrors is 1000000", func(p *v1alpha1.SLOParameters) {
			p.Alerting.MinErrors = 1_000_000
		}},
		{"silenced", "failing", "Silenced", `"planned work"`, nil},
		{"muted", "failing", "MuteTiming", `the mute timing "always"`, nil},
		{"taken", "failing", "EarlierRoute", `the route {team="taken"} (receiver "chat") takes the page before`, nil},
		{"unheard", "failing", "NoIntegration", `the receiver "nobody" has no integration`, nil},
	}
	start := time.Now()
	e.post("/alertmanager/api/v2/silences", map[string]any{
		"matchers": []map[string]any{{"name": "team", "value": "silenced", "isRegex": false}},
		"startsAt": start, "endsAt": start.Add(time.Hour), "createdBy": "test", "comment": "planned work",
	})
	for _, c := range cases {
		o := e.slo(c.job, ofTeam(c.name))
		if o.Name = c.name; c.edit != nil {
			c.edit(&o.ForProvider)
		}
		e.eu.create(o)
	}
	for _, c := range cases {
		e.eventually(func() error {
			a, code := answer[why.Answer](e.eu, "", "why", c.name)
			wantCode := 1
			if c.cause == "" || c.cause == "BelowThreshold" {
				wantCode = 0
			}
			if err := errors.Join(equal(a.Cause, c.cause), contains(a.Summary, c.words),
				equal(code, wantCode)); err != nil {
				time.Sleep(time.Second)
				return fmt.Errorf("%s: %w\n%s", c.name, err, a.Links)
			}
			return nil
		})
	}

	// The past is read from recorded series, and what is not recorded is named.
	now := " --at=" + time.Now().UTC().Format(time.RFC3339Nano)
	e.eu.says(1, "why "+e.name+"/silenced"+now, "The broken link is the silence", "What cannot be seen for a past time",
		"the routes of that time")
	e.eu.says(1, "why fine --at="+start.Add(-time.Minute).UTC().Format(time.RFC3339), "the object was created later")
	e.eu.says(2, "why fines", "did you mean fine?")
	e.eu.says(2, "why calm --alertmanager-url="+hooks.URL, "Unknown")
}

func TestBacktest(t *testing.T) {
	e := setup(t)
	e.feed(slices.Concat(testbed.Requests("failing", "eu", 50, 50), testbed.Requests("healthy", "eu", 100, 0),
		testbed.Requests("healthy", "us", 0, 100))...)
	svg := filepath.Join(t.TempDir(), "budget.svg")
	out, code := answer[map[string][]backtest.Report](e.eu, e.eu.manifests(e.slo("failing"), e.slo("healthy")),
		"backtest", "--since=20h", "--svg="+svg, "-")
	failing, healthy := out["slos"][0], out["slos"][1]
	e.must(equal([]int{code, len(failing.Pages), len(healthy.Pages)}, []int{0, 1, 0}))

	// Half the requests have failed for about ten minutes of a 30-day window.
	left := func(r backtest.Report) float64 { return r.Budget[len(r.Budget)-1].Remaining }
	if truth := 1 - 0.5*10/(30*24*60)/0.001; left(failing) < truth-0.05 || left(failing) > truth+0.05 ||
		left(healthy) != 1 {
		t.Errorf("the budgets end at %v and %v, want %v and 1", left(failing), left(healthy), truth)
	}
	picture, err := os.ReadFile(svg)
	e.must(errors.Join(err, contains(string(picture), "<polyline", "pages: 1"), equal(len(e.proxy.Writes()), 0)))

	stdout, _, code := e.us.plugin(e.us.manifests(e.slo("failing")), "backtest", "--since=1h", "-")
	e.must(errors.Join(equal(code, 1), contains(stdout, "selects no series")))
}
