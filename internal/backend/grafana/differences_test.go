package grafana_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
	standin "github.com/provider-slo/provider-slo/internal/testbed/grafana"
)

func TestAnAlertWhoseQueryFailsIsNotHealthy(t *testing.T) {
	c, _, mux := onGrafana(t, standin.Options{}, "mimir")
	mux.HandleFunc("/api/prometheus/grafana/api/v1/rules", func(w http.ResponseWriter, r *http.Request) {
		rule := func(state string) string {
			if r.FormValue("limit_alerts") == "0" {
				state = ""
			}
			return `{"health":"ok","lastEvaluation":"2026-01-01T00:00:00Z","alerts":[{"state":"` + state + `"}]}`
		}
		_, _ = io.WriteString(w, `{"status":"success","data":{"groups":[{"name":"a&b","file":"eu","rules":[`+
			rule("Normal (Error)")+","+rule("Normal (NoData)")+`]}]}}`)
	})
	loaded, err := c.Loaded(t.Context())
	if got := loaded[inFolder("eu")]; err != nil || got[0].Health != "err" || got[1].Health != "ok" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestARenamedFoldersGroupsAreNotAbsent(t *testing.T) {
	c, org, _ := onGrafana(t, standin.Options{}, "mimir")
	ctx, a := t.Context(), inFolder("eu")
	failsAs(t, c.Write(ctx, a, markedAlert), nil, "")
	_, err := c.Loaded(ctx)
	failsAs(t, err, nil, "")

	org.RenameFolder("eu", "europe")
	const words = `"eu" has become "europe"`
	all, err := c.List(ctx)
	failsAs(t, err, nil, "")
	failsAs(t, all.Unreadable[a], problem.ErrRejected, words)
	_, err = c.Read(ctx, a)
	failsAs(t, err, problem.ErrRejected, words)
	failsAs(t, c.Write(ctx, a, rules.Group{}), problem.ErrRejected, words)
	failsAs(t, c.Write(ctx, rules.Address{Namespace: "eu", Group: "new"}, markedAlert), problem.ErrRejected, "renamed")

	org.RenameFolder("europe", "eu")
	failsAs(t, c.Write(ctx, a, rules.Group{}), nil, "")
	isAbsent(t, c, a)
}

func TestRefusalsWithStatus500AreRejected(t *testing.T) {
	c, _, _ := onGrafana(t, standin.Options{RuleQuota: 1}, "mimir")
	odd := markedAlert
	odd.Interval = model.Duration(15 * time.Second)
	failsAs(t, c.Write(t.Context(), inFolder("eu"), odd), problem.ErrRejected, "scheduler interval")
	failsAs(t, c.Write(t.Context(), inFolder("eu"), markedAlert), nil, "")
	failsAs(t, c.Write(t.Context(), inFolder("us"), markedAlert), problem.ErrRejected, "raise the organisation's quota")
}

func TestAQueryOffsetIsSentAndIsNoDrift(t *testing.T) {
	c, org, _ := onGrafana(t, standin.Options{}, "mimir")
	a := inFolder("eu")
	for _, offset := range []*model.Duration{new(model.Duration(10 * time.Second)), nil} {
		block := rules.Block{
			Rules: []rules.Rule{{Alert: "A", Expr: "up"}}, Settings: rules.Settings{QueryOffset: offset},
		}
		claim := rules.Claim{
			Holder: ownership.Holder{Cluster: "eu", UID: "u", Object: ownership.Object{Kind: "RuleGroup", Name: "g"}},
			Wants:  []rules.Want{rules.NewWant(ownership.Key{Kind: "RuleGroup", Name: "g"}, block, false)},
		}
		for _, wantsWrite := range []bool{true, false} {
			stored, err := c.Read(t.Context(), a)
			failsAs(t, err, nil, "")
			plan, err := rules.Read(stored).Apply(claim, rules.Limits{})
			if err != nil || plan.Changed != wantsWrite {
				t.Fatalf("with the offset %v, changed is %v: %v", offset, plan.Changed, err)
			}
			failsAs(t, c.Write(t.Context(), a, plan.Document.Group()), nil, "")
		}
		if got, _ := org.Group(a.Namespace, a.Group); (got.QueryOffset == nil) != (offset == nil) {
			t.Errorf("Grafana has the offset %v, want %v", got.QueryOffset, offset)
		}
	}
}

func TestActiveTimingsAreRefusedWhereTheyAreIgnored(t *testing.T) {
	eachMode(t, func(r *fixture) {
		root := *r.read().Root
		root.Routes = []routing.Route{{ActiveTimings: []string{"office"}}}
		err := r.try(routing.Change{PutTimings: []routing.Timing{{Name: "office"}}, Root: &root})
		if r.mode == standin.Old {
			r.is(err, problem.ErrRejected, "12.1")
		} else {
			r.is(err, nil)
		}
	})
}

func TestWhatAFileProvisionsIsLeftAlone(t *testing.T) {
	r := newFixture(t, standin.Options{})
	timings := []routing.Timing{{Name: "m"}}
	r.write(routing.Change{PutReceivers: []routing.Receiver{hook("a", "x")}, PutTimings: timings})
	r.through(rewriting(func(_ *http.Request, body string) string {
		return strings.ReplaceAll(body, `"provenance":"api"`, `"provenance":"file"`)
	}))
	before := r.org.Writes()
	for _, change := range []routing.Change{
		put(hook("a", "y")), {PutTimings: timings}, {DeleteReceivers: []string{"a"}}, {DeleteTimings: []string{"m"}},
	} {
		r.is(r.try(change), problem.ErrRejected, `provenance "file"`)
	}
	same(r, before, r.org.Writes())
}

func TestCompareAndSwapOutlivesTheTreesFirstName(t *testing.T) {
	r := newFixture(t, standin.Options{})
	r.through(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
		if strings.HasSuffix(req.URL.Path, "/user-defined") {
			http.NotFound(w, req)
			return
		}
		req.URL.Path = strings.Replace(req.URL.Path, "/routingtrees/default", "/routingtrees/user-defined", 1)
		server.ServeHTTP(w, req)
	})
	r.is(r.addRoute(), nil)
	same(r, true, r.client.Capabilities().ConditionalWrite)
}
