package grafana_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-slo/provider-slo/internal/backend/mimir"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/testbed/grafana"
)

const importAPI = "/api/convert/prometheus/config/v1/rules"

var (
	folderGroup = rules.Address{Namespace: "eu/west 1", Group: "a&b"}
	markedAlert = rules.Group{Name: folderGroup.Group, Rules: []rules.Rule{{Alert: "A", Expr: "up == 0\n# provider-slo:v1 key=RuleGroup~g live=x"}}}
)

// onGrafana gives a client of organisation 2, and a mux in which a test can
// replace any of the stand-in's answers.
func onGrafana(t *testing.T, o grafana.Options, dataSource string) (*mimir.Client, *grafana.Org, *http.ServeMux) {
	t.Helper()
	o.Anonymous = true
	s, mux := grafana.New(o), http.NewServeMux()
	mux.Handle("/", s)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	c, err := mimir.New(mimir.Options{URL: server.URL, Grafana: &mimir.GrafanaOptions{OrgID: 2, DataSource: dataSource}})
	if err != nil {
		t.Fatal(err)
	}
	return c, s.Org(2), mux
}

func failsAs(t *testing.T, err, class error, words string) {
	t.Helper()
	if !errors.Is(err, class) || err != nil && !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want %v with %q", err, class, words)
	}
}

func TestGrafanaGroupLifecycle(t *testing.T) {
	c, org, _ := onGrafana(t, grafana.Options{}, "mimir")
	_, err := c.Get(t.Context(), folderGroup)
	failsAs(t, err, problem.ErrAbsent, "")
	failsAs(t, c.Set(t.Context(), folderGroup.Namespace, markedAlert), nil, "")
	failsAs(t, c.Set(t.Context(), folderGroup.Namespace, markedAlert), nil, "")

	stored, _ := org.Group(folderGroup.Namespace, folderGroup.Group)
	if stored.DataSource != "mimir" || stored.Rules[0].Annotations[rules.HoldersAnnotation] != "live=x" {
		t.Errorf("Grafana has %+v", stored)
	}
	got, getErr := c.Get(t.Context(), folderGroup)
	all, listErr := c.List(t.Context())
	failsAs(t, errors.Join(getErr, listErr), nil, "")
	if diff := cmp.Diff([][]rules.Rule{markedAlert.Rules, markedAlert.Rules}, [][]rules.Rule{got.Rules, all[folderGroup].Rules}); diff != "" {
		t.Error(diff)
	}

	failsAs(t, c.Delete(t.Context(), folderGroup), nil, "")
	failsAs(t, c.Delete(t.Context(), folderGroup), nil, "")
	if _, there := org.Group(folderGroup.Namespace, folderGroup.Group); there {
		t.Error("the group is still there")
	}
}

func TestGrafanaStray404IsNotAbsent(t *testing.T) {
	c, _, mux := onGrafana(t, grafana.Options{}, "mimir")
	failsAs(t, c.Set(t.Context(), folderGroup.Namespace, markedAlert), nil, "")
	mux.HandleFunc(importAPI+"/{folder}/{group}", http.NotFound)
	if got, err := c.Get(t.Context(), folderGroup); err != nil || !got.Exists() {
		t.Errorf("got %v, %v", got, err)
	}
	failsAs(t, c.Delete(t.Context(), folderGroup), problem.ErrUnavailable, "404")

	for _, path := range []string{importAPI, "/api/prometheus/"} {
		mux.HandleFunc(path, http.NotFound)
		_, err := c.Get(t.Context(), folderGroup)
		failsAs(t, err, problem.ErrUnavailable, "404")
	}
}

func TestGrafanaKeepsAGroupMadeInItsUI(t *testing.T) {
	c, org, mux := onGrafana(t, grafana.Options{DefaultDataSource: "mimir"}, "")
	req := httptest.NewRequestWithContext(t.Context(), http.MethodPost, importAPI+"/eu", strings.NewReader("{name: a&b, rules: [{alert: ByHand, expr: up}]}"))
	req.Header = http.Header{"X-Disable-Provenance": {"true"}, "X-Grafana-Org-Id": {"2"}}
	mux.ServeHTTP(httptest.NewRecorder(), req)

	// It must read as absent, or an object that waits for it could never be deleted.
	_, err := c.Get(t.Context(), rules.Address{Namespace: "eu", Group: markedAlert.Name})
	failsAs(t, err, problem.ErrAbsent, "")
	failsAs(t, c.Set(t.Context(), "eu", markedAlert), problem.ErrRejected, "not imported")
	failsAs(t, c.Set(t.Context(), "us", markedAlert), nil, "")
	if stored, _ := org.Group("eu", markedAlert.Name); stored.Rules[0].Alert != "ByHand" {
		t.Errorf("Grafana has %+v", stored)
	}
}

func TestGrafanaFailuresNameTheFix(t *testing.T) {
	c, _, _ := onGrafana(t, grafana.Options{}, "")
	failsAs(t, c.Set(t.Context(), "eu", markedAlert), problem.ErrRejected, "spec.ruler.dataSourceUid")

	c, _, _ = onGrafana(t, grafana.Options{NoRecordingRules: true}, "mimir")
	failsAs(t, c.Set(t.Context(), "eu", rules.Group{Name: "g", Rules: []rules.Rule{{Record: "a", Expr: "up"}}}), problem.ErrRejected, "Feature not enabled")

	c, _, _ = onGrafana(t, grafana.Options{Mode: grafana.Old}, "mimir")
	_, err := c.Get(t.Context(), folderGroup)
	failsAs(t, err, problem.ErrUnavailable, "12.0 or newer")

	c, org, mux := onGrafana(t, grafana.Options{}, "mimir")
	mux.HandleFunc("/api/org", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"id":1}`) })
	failsAs(t, c.Set(t.Context(), "eu", markedAlert), problem.ErrUnauthorized, "organisation 1")
	if org.Writes() != 0 {
		t.Error("it wrote all the same")
	}
}

func TestGrafanaHealthAndFigures(t *testing.T) {
	c, _, mux := onGrafana(t, grafana.Options{}, "mimir")
	mux.HandleFunc("/api/prometheus/grafana/api/v1/rules", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"status":"success","data":{"groups":[{"name":"a&b","file":"eu\\/west 1","rules":[
			{"health":"ok","lastEvaluation":"0001-01-01T00:00:00Z"},{"health":"ok","lastEvaluation":"2026-01-01T00:00:00Z"},
			{"health":"nodata","lastEvaluation":"2026-01-01T00:00:00Z"},{"health":"error","lastEvaluation":"2026-01-01T00:00:00Z"}]}]}}`)
	})
	mux.HandleFunc("/api/datasources/proxy/uid/mimir/api/v1/query", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, `{"status":"success","data":{"result":[{"metric":{},"value":[0,"`+r.FormValue("query")+`"]}]}}`)
	})
	loaded, err := c.Loaded(t.Context())
	var health []string
	for _, r := range loaded[folderGroup] {
		health = append(health, r.Health)
	}
	if diff := cmp.Diff([]string{"unknown", "ok", "ok", "err"}, health); err != nil || diff != "" {
		t.Error(err, diff)
	}
	if vector, err := c.Query(t.Context(), "7"); err != nil || len(vector) != 1 || vector[0].Value != 7 {
		t.Errorf("got %v, %v", vector, err)
	}
}
