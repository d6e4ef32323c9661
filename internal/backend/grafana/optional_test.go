package grafana_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
	standin "github.com/provider-slo/provider-slo/internal/testbed/grafana"
)

func TestInhibitionNeedsItsToggleIn13_0(t *testing.T) {
	for settings, want := range map[string]string{
		`"buildInfo": {"version": "12.4.1"}`: "Grafana 13",
		`"buildInfo": {"version": "13.0.2"}`: "alertingMultiplePolicies",
		`"buildInfo": {"version": "13.0.2"}, "featureToggles": {"alertingMultiplePolicies": true}`: "",
		`"buildInfo": {"version": "13.1.0"}`: "",
	} {
		r := newFixture(t, standin.Options{})
		r.through(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
			if req.URL.Path != "/api/frontend/settings" {
				server.ServeHTTP(w, req)
				return
			}
			_, _ = io.WriteString(w, `{"namespace": "default", `+settings+"}")
		})
		c, err := r.client.Read(t.Context(), routing.Address{})
		if got := c.Unsupported[routing.InhibitionKind]; err != nil || !strings.Contains(got, want) ||
			(got == "") != (want == "") {
			t.Errorf("with %s: got %q, want %q: %v", settings, got, want, err)
		}
	}
}

// A token that was made for routes alone must go on working, until marks depend on what it cannot read.
func TestATokenNeedsNoRightsToKindsThatAreNotUsed(t *testing.T) {
	for path, want := range map[string]routing.Want{
		"/templates":       routing.WantTemplate(routing.Template{Name: "a", Text: "text"}),
		"/inhibitionrules": routing.WantInhibition(routing.Inhibition{Name: "shop/a"}),
	} {
		r := newFixture(t, standin.Options{})
		allowed, err := r.client.Read(t.Context(), routing.Address{})
		r.is(err, nil)
		r.through(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
			if strings.HasSuffix(req.URL.Path, path) {
				http.Error(w, `{"message": "no"}`, http.StatusForbidden)
				return
			}
			server.ServeHTTP(w, req)
		})
		var claim routing.Claim
		claim.Wants = []routing.Want{want}
		c, err := r.client.Read(t.Context(), routing.Address{})
		r.is(err, nil)
		if plan := routing.Read(c).Apply(claim); plan.Changed || !strings.Contains(plan.Verdict.Unsupported, "grant") {
			t.Errorf("without %s: got %+v", path, plan.Verdict)
		}

		r.is(r.client.Write(t.Context(), routing.Address{}, routing.Read(allowed).Apply(claim).Document.Change()), nil)
		_, err = r.client.Read(t.Context(), routing.Address{})
		r.is(err, problem.ErrUnauthorized)
	}
}
