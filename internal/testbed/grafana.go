package testbed

import (
	"net/http/httptest"

	"github.com/provider-slo/provider-slo/internal/testbed/grafana"
)

// startGrafana serves the stand-in from this process, on a loopback port. Like
// the stack's Cortex, it asks for no credentials.
func (s *Stack) startGrafana() {
	s.Grafana = grafana.New(grafana.Options{Anonymous: true, DefaultDataSource: "cortex"})
	s.grafanaServer = httptest.NewServer(s.Grafana)
	s.GrafanaURL = s.grafanaServer.URL
	s.say("The Grafana stand-in is up")
}
