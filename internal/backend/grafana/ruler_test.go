package grafana_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/grafana"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
	standin "github.com/provider-slo/provider-slo/internal/testbed/grafana"
)

const importAPI = "/api/convert/prometheus/config/v1/rules"

var (
	folderGroup = rules.Address{Namespace: "eu west 1", Group: "a&b"}
	markedAlert = rules.Group{
		Name: folderGroup.Group, Rules: []rules.Rule{{
			Alert: "A", Expr: "up == 0\n# provider-slo:v1 key=RuleGroup~g live=x",
		}},
	}
)

// onGrafana gives a client of organisation 2, and a mux in which a test can
// replace any of the stand-in's answers.
func onGrafana(t *testing.T, o standin.Options, dataSource string) (backend.Ruler, *standin.Org, *http.ServeMux) {
	t.Helper()
	o.Anonymous = true
	s, mux := standin.New(o), http.NewServeMux()
	mux.Handle("/", s)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	id := backend.Identity{URL: server.URL, OrgID: 2}
	c, err := grafana.RulerDriver.Open(backend.Server{Identity: id, DataSource: dataSource})
	if err != nil {
		t.Fatal(err)
	}
	return c, s.Org(2), mux
}

func inFolder(name string) rules.Address {
	return rules.Address{Namespace: name, Group: markedAlert.Name}
}

func isAbsent(t *testing.T, c backend.Ruler, a rules.Address) {
	t.Helper()
	if g, err := c.Read(t.Context(), a); err != nil || g.Exists() {
		t.Fatalf("got %v, %v", g, err)
	}
}

func failsAs(t *testing.T, err, class error, words string) {
	t.Helper()
	if !errors.Is(err, class) || err != nil && !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want %v with %q", err, class, words)
	}
}

func TestGrafanaGroupLifecycle(t *testing.T) {
	c, org, _ := onGrafana(t, standin.Options{}, "mimir")
	isAbsent(t, c, folderGroup)
	failsAs(t, c.Write(t.Context(), folderGroup, markedAlert), nil, "")
	failsAs(t, c.Write(t.Context(), folderGroup, markedAlert), nil, "")

	stored, _ := org.Group(folderGroup.Namespace, folderGroup.Group)
	if stored.DataSource != "mimir" || stored.Rules[0].Annotations[rules.HoldersAnnotation] != "live=x" {
		t.Errorf("Grafana has %+v", stored)
	}
	got, getErr := c.Read(t.Context(), folderGroup)
	all, listErr := c.List(t.Context())
	failsAs(t, errors.Join(getErr, listErr), nil, "")
	if diff := cmp.Diff([][]rules.Rule{markedAlert.Rules, markedAlert.Rules},
		[][]rules.Rule{got.Rules, all.Documents[folderGroup].Rules}); diff != "" {
		t.Error(diff)
	}

	failsAs(t, c.Write(t.Context(), folderGroup, rules.Group{}), nil, "")
	failsAs(t, c.Write(t.Context(), folderGroup, rules.Group{}), nil, "")
	if _, there := org.Group(folderGroup.Namespace, folderGroup.Group); there {
		t.Error("the group is still there")
	}
}

func TestGrafanaStray404IsNotAbsent(t *testing.T) {
	c, _, mux := onGrafana(t, standin.Options{}, "mimir")
	failsAs(t, c.Write(t.Context(), folderGroup, markedAlert), nil, "")
	mux.HandleFunc(importAPI+"/{folder}/{group}", http.NotFound)
	if got, err := c.Read(t.Context(), folderGroup); err != nil || !got.Exists() {
		t.Errorf("got %v, %v", got, err)
	}
	failsAs(t, c.Write(t.Context(), folderGroup, rules.Group{}), problem.ErrUnavailable, "404")

	for _, path := range []string{importAPI, "/api/prometheus/"} {
		mux.HandleFunc(path, http.NotFound)
		_, err := c.Read(t.Context(), folderGroup)
		failsAs(t, err, problem.ErrUnavailable, "404")
	}
}

func TestGrafanaKeepsAGroupMadeInItsUI(t *testing.T) {
	c, org, mux := onGrafana(t, standin.Options{DefaultDataSource: "mimir"}, "")
	req := httptest.NewRequestWithContext(t.Context(), http.MethodPost, importAPI+"/eu",
		strings.NewReader("{name: a&b, rules: [{alert: ByHand, expr: up}]}"))
	req.Header = http.Header{"X-Disable-Provenance": {"true"}, "X-Grafana-Org-Id": {"2"}}
	mux.ServeHTTP(httptest.NewRecorder(), req)

	// It must read as absent, or an object that waits for it could never be deleted.
	isAbsent(t, c, inFolder("eu"))
	failsAs(t, c.Write(t.Context(), inFolder("eu"), markedAlert), problem.ErrRejected, "not imported")
	failsAs(t, c.Write(t.Context(), inFolder("us"), markedAlert), nil, "")
	if stored, _ := org.Group("eu", markedAlert.Name); stored.Rules[0].Alert != "ByHand" {
		t.Errorf("Grafana has %+v", stored)
	}
}

func TestGrafanaFailuresNameTheFix(t *testing.T) {
	c, _, _ := onGrafana(t, standin.Options{}, "")
	failsAs(t, c.Write(t.Context(), inFolder("eu"), markedAlert), problem.ErrRejected, "spec.ruler.dataSourceUid")

	c, _, _ = onGrafana(t, standin.Options{NoRecordingRules: true}, "mimir")
	failsAs(t, c.Write(t.Context(), inFolder("eu"), rules.Group{
		Name: "g", Rules: []rules.Rule{{Record: "a", Expr: "up"}},
	}), problem.ErrRejected, "Feature not enabled")

	c, _, _ = onGrafana(t, standin.Options{Mode: standin.Old}, "mimir")
	_, err := c.Read(t.Context(), folderGroup)
	failsAs(t, err, problem.ErrUnavailable, "12.0 or newer")

	c, org, mux := onGrafana(t, standin.Options{}, "mimir")
	mux.HandleFunc("/api/org", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"id":1}`) })
	failsAs(t, c.Write(t.Context(), inFolder("eu"), markedAlert), problem.ErrUnauthorized, "organisation 1")
	if org.Writes() != 0 {
		t.Error("it wrote all the same")
	}
}

func TestGrafanaHealthAndFigures(t *testing.T) {
	c, _, mux := onGrafana(t, standin.Options{}, "mimir")
	mux.HandleFunc("/api/prometheus/grafana/api/v1/rules", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"status":"success","data":{"groups":[{"name":"a&b","file":"eu\\/west","rules":[
			{"health":"ok","lastEvaluation":"0001-01-01T00:00:00Z"},
			{"health":"ok","lastEvaluation":"2026-01-01T00:00:00Z"},
			{"health":"nodata","lastEvaluation":"2026-01-01T00:00:00Z"},
			{"health":"error","lastEvaluation":"2026-01-01T00:00:00Z"}]}]}}`)
	})
	mux.HandleFunc("/api/datasources/proxy/uid/mimir/api/v1/query", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, `{"status":"success","data":{"resultType":"vector",`+
			`"result":[{"metric":{},"value":[0,"`+r.FormValue("query")+`"]}]}}`)
	})
	loaded, err := c.Loaded(t.Context())
	var health []string
	for _, r := range loaded[inFolder("eu/west")] {
		health = append(health, r.Health)
	}
	if diff := cmp.Diff([]string{"unknown", "ok", "ok", "err"}, health); err != nil || diff != "" {
		t.Error(err, diff)
	}
	if vector, err := c.Query(t.Context(), "7", time.Time{}); err != nil || len(vector) != 1 || vector[0].Value != 7 {
		t.Errorf("got %v, %v", vector, err)
	}
}
