package grafana_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/provider-slo/provider-slo/internal/testbed/grafana"
)

func TestOrganisationsAreApart(t *testing.T) {
	contract(t, func(g target) {
		g.hook("only-here")
		g.has(g.want(http.StatusOK, "GET", "/api/org", ""), "id", fmt.Sprint(g.org))
		g.has(g.want(http.StatusOK, "GET", "/api/frontend/settings", ""), "namespace", fmt.Sprintf(`"org-%d"`, g.org))
		g.org = 1
		g.has(g.want(http.StatusOK, "GET", contactPoints+"?name=only-here", ""), "", `[]`)
		g.want(http.StatusUnauthorized, "GET", policies, "", "Authorization: Bearer wrong")
	})
}

// The tests below need the stand-in's own controls.

func standIn(t *testing.T, o grafana.Options) (*grafana.Server, target) {
	t.Helper()
	s := grafana.New(o)
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	return s, open(t, server.URL, grafana.AdminUser, grafana.AdminUser)
}

func TestTokens(t *testing.T) {
	s, g := standIn(t, grafana.Options{Stack: 7})
	g.user = ""
	g.want(http.StatusUnauthorized, "GET", policies, "")
	viewer := "Authorization: Bearer " + s.Token(1, grafana.Viewer)
	g.has(g.want(http.StatusOK, "GET", "/api/frontend/settings", "", viewer), "namespace", `"stacks-7"`)
	g.want(http.StatusForbidden, "GET", g.trees()+"/user-defined", "", viewer)
	g.want(http.StatusForbidden, "DELETE", policies, "", viewer)
}

func TestCollisionsLoseTheWrite(t *testing.T) {
	for mode, status := range map[grafana.Mode]int{
		grafana.Current: http.StatusConflict, grafana.Old: http.StatusInternalServerError,
	} {
		s, g := standIn(t, grafana.Options{Mode: mode})
		org := s.Org(g.org)
		org.Collide(1)
		g.want(status, "POST", contactPoints, hook("a", "a", "secret"))
		g.want(http.StatusAccepted, "POST", contactPoints, hook("a", "a", "secret"))
		if got := org.Integrations("a"); len(got) != 1 || got[0].Settings.Text("password") != "secret" ||
			org.Writes() != 2 {
			t.Errorf("%s: got %v after %d writes", mode, got, org.Writes())
		}
	}
}

func TestRestartsCountMovedAndChangedAlerts(t *testing.T) {
	s, g := standIn(t, grafana.Options{})
	for _, step := range []struct {
		rules string
		want  int
	}{
		{`{alert: A, expr: up}`, 0},
		{`{alert: A, expr: up, annotations: {a: b}}, {record: r, expr: up}`, 0},
		{`{alert: A, expr: "up # comment"}, {record: r, expr: up}`, 1},
		{`{record: r, expr: up}, {alert: A, expr: "up # comment"}`, 2},
	} {
		g.post(http.StatusAccepted, "name: g\nrules: ["+step.rules+"]")
		if got, _ := s.Org(g.org).Group("eu", "g"); got.Restarts != step.want {
			t.Errorf("after %s: %d restarts, want %d", step.rules, got.Restarts, step.want)
		}
	}
}
