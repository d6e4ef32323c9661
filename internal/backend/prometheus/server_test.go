package prometheus

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Package e2e runs the contract, on a real API server and real rulers.

// answering gives a ruler whose cluster and server both give this answer to every request.
func answering(t *testing.T, d backend.Driver[backend.Ruler], status int, body string) backend.Ruler {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if strings.HasPrefix(body, "{") {
			w.Header().Set("Content-Type", "application/json")
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return must(d.Open(backend.Server{
		Identity: backend.Identity{URL: server.URL},
		Storage:  backend.Storage{Namespace: "monitoring", Cluster: &rest.Config{Host: server.URL}},
	}))
}

func TestADoubtfulAnswerIsNotAnEmptyGroup(t *testing.T) {
	for body, status := range map[string]int{
		"<html>Sign in</html>": http.StatusOK, "": http.StatusOK, "{}": http.StatusOK,
		`{"kind":"PrometheusRule","spec":{"groups":[`: http.StatusOK,
		"404 page not found":                          http.StatusNotFound,
		`{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"NotFound","details":{},"code":404}`: 404,
	} {
		r := answering(t, Prometheus, status, body)
		_, readErr := r.Read(t.Context(), rules.Address{Namespace: "shop", Group: "g"})
		_, listErr := r.List(t.Context())
		if !errors.Is(readErr, problem.ErrUnavailable) || !errors.Is(listErr, problem.ErrUnavailable) {
			t.Errorf("%q gives %v and %v", body, readErr, listErr)
		}
	}
}

func TestRetention(t *testing.T) {
	const day, info = 24 * time.Hour, `{"data":{"storageRetention":%q}}`
	for _, c := range []struct {
		driver backend.Driver[backend.Ruler]
		body   string
		want   time.Duration
	}{
		{Prometheus, fmt.Sprintf(info, "1d"), day},
		{Prometheus, fmt.Sprintf(info, "2w or 50GiB"), 14 * day},
		{Prometheus, fmt.Sprintf(info, "50GiB"), 0},
		{Thanos, fmt.Sprintf(info, "1d"), 0},
		{VictoriaMetrics, "-retentionPeriod=\"7d\"\n", 7 * day},
		{VictoriaMetrics, "-a=\"b\"\n-retentionPeriod=\"2\"\n", 62 * day},
		{VictoriaMetrics, "-storageDataPath=\"/data\"\n", 31 * day},
		{VictoriaMetrics, "-storageNode=\"vmstorage:8401\"\n", 0},
	} {
		r, _ := answering(t, c.driver, http.StatusOK, c.body).(backend.Inspector)
		if got := r.Inspect(t.Context(), nil).Retention; got != c.want {
			t.Errorf("%s with %q: got %s, want %s", c.driver.Name, c.body, got, c.want)
		}
	}
}

func TestTheOperatorsRefusalIsPassedOn(t *testing.T) {
	r, _ := answering(t, Prometheus, http.StatusOK, `{"kind":"PrometheusRuleList","items":[{
		"metadata":{"name":"shop","generation":2},
		"status":{"bindings":[{"namespace":"monitoring","name":"main","conditions":[
			{"type":"Accepted","status":"False","observedGeneration":2,"message":"invalid rule"}]}]}}]}`,
	).(backend.Inspector)
	const want = "the operator refuses the PrometheusRule monitoring/shop for monitoring/main: invalid rule"
	if got := r.Inspect(t.Context(), nil).IfNotLoaded["shop"]; got != want {
		t.Errorf("got %q", got)
	}
}

func TestALoadedGroupIsFoundByItsFileOrItsRules(t *testing.T) {
	// One answer serves as the list of objects, and as the list of loaded groups.
	const answer = `{"kind":"PrometheusRuleList","items":[{"metadata":{"name":"shop","uid":"u"},"spec":{"groups":[
		{"name":"g","rules":[{"alert":"A","expr":"up == 0","labels":{"slo":"a","team":"shop"}}]}]}}],
		"status":"success","data":{"groups":[%s]}}`
	loaded := func(file, query, team string) string {
		return fmt.Sprintf(`{"file":%q,"name":"g","rules":[{"name":"A","query":%q,"health":"ok",
			"labels":{"slo":"a","team":%q,"added":"b"},"lastEvaluation":"2026-01-01T00:00:00Z"}]}`, file, query, team)
	}
	const first, second = "/rules-src-0/rules.yaml", "/rules-src-1/rules.yaml"
	for name, c := range map[string]struct {
		driver backend.Driver[backend.Ruler]
		groups string
		found  bool
	}{
		"the object's file":    {Prometheus, loaded("/0/monitoring-shop-u.yaml", "up == 0", "shop"), true},
		"an earlier object's":  {Prometheus, loaded("/0/monitoring-shop-v.yaml", "up == 0", "shop"), false},
		"a file made by hand":  {Prometheus, loaded(first, "up == 0", "shop"), false},
		"an older operator's":  {VictoriaMetrics, loaded("/0/monitoring-shop.yaml", "up == 0", "shop"), true},
		"another object's":     {VictoriaMetrics, loaded("/0/other-shop.yaml", "up == 0", "shop"), false},
		"packed, other labels": {VictoriaMetrics, loaded(first, "up == 0", "search"), false},
		"packed, other query":  {VictoriaMetrics, loaded(first, "up == 1", "shop"), false},
		"packed, after a namesake": {
			VictoriaMetrics, loaded(first, "up == 1", "shop") + "," + loaded(second, "up == 0", "shop"), true,
		},
	} {
		all := must(answering(t, c.driver, http.StatusOK, fmt.Sprintf(answer, c.groups)).Loaded(t.Context()))
		got := all[rules.Address{Namespace: "shop", Group: "g"}]
		if (len(got) == 1) != c.found ||
			c.found && (got[0].Query != "up == 0" || got[0].Health != "ok" || got[0].Labels.SLO != "a") {
			t.Errorf("%s gives %+v", name, all)
		}
	}
}

func TestVMAlertsErrorBeginsWithItsCause(t *testing.T) {
	var l runningRule
	l.LastError = `failed to execute query "up": unexpected response code 400 for /q. Response body too long query`
	if got := asLoaded([]runningRule{l})[0].LastError; got != "too long query" {
		t.Errorf("got %q", got)
	}
}

func TestWhatAServerCannotLoadIsRefused(t *testing.T) {
	annotated := func(text string) rules.Rule {
		return rules.Rule{Alert: "A", Expr: "up", Annotations: map[string]string{"a": text}}
	}
	for _, c := range []struct {
		driver backend.Driver[backend.Ruler]
		rule   rules.Rule
		// words is empty for a rule that is accepted.
		words string
	}{
		{Prometheus, rules.Rule{Expr: "histogram_count(a)"}, ""},
		{Prometheus, rules.Rule{Expr: "mad_over_time(a[1h])"}, "experimental"},
		{VictoriaMetrics, rules.Rule{Expr: "histogram_count(a)"}, "native histogram"},
		{VictoriaMetrics, rules.Rule{Expr: "double_exponential_smoothing(a[1h], 0.5, 0.5)"}, "MetricsQL"},
		{VictoriaMetrics, annotated("{{ $value | humanize }}% on {{ $labels.graphLink }}"), ""},
		{VictoriaMetrics, annotated(`{{ graphLink "up" }}`), "graphLink"},
		{VictoriaMetrics, annotated("%{HOME}"), "environment variable"},
	} {
		err := c.driver.CheckRule(c.rule)
		if (err == nil) != (c.words == "") || !strings.Contains(fmt.Sprint(err), c.words) {
			t.Errorf("%s, %+v: got %v, want %q", c.driver.Name, c.rule, err, c.words)
		}
	}
}

func TestAWriteMustNotBreakAGroupOfVMAlert(t *testing.T) {
	of := func(list ...rules.Rule) rules.Group { return rules.Group{Rules: list} }
	short, long := marked("a", "1", "x"), marked("a", strings.Repeat("1", longestQuery+1), "x")
	twin, other := rules.Rule{Record: "a", Expr: "1"}, rules.Rule{Record: "b", Expr: "1"}
	for name, c := range map[string]struct {
		stored, next rules.Group
		refused      bool
	}{
		"a rule twice":              {of(short), of(short, twin), true},
		"leaving a broken group":    {of(short, twin, other), of(short, twin), false},
		"a rule that grows too far": {of(short), of(long), true},
		"a new group's long rule":   {of(), of(long), false},
		"joining a long rule":       {of(long), of(long, other), false},
	} {
		if err := checkVMAlertGroup(c.stored, c.next); errors.Is(err, problem.ErrRejected) != c.refused {
			t.Errorf("%s gives %v", name, err)
		}
	}
}
