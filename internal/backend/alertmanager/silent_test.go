package alertmanager

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/routing"
)

func TestAReceiverThatIsNeverSentDropsAlerts(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w,
			`alertmanager_config: "{route: {receiver: a}, receivers: [{name: a, jira_configs: [{project: A}]}]}"`)
	}))
	defer server.Close()
	for dropped, silent := range map[bool][]string{true: {"jira"}, false: nil} {
		c, err := Driver.Open(backend.Server{
			Identity: backend.Identity{URL: server.URL}, SilentIntegrations: silent,
		})
		if err != nil {
			t.Fatal(err)
		}
		config, err := c.Read(t.Context(), routing.Address{})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := routing.Read(config).Deliveries(nil); err != nil || got[0].Dropped != dropped {
			t.Errorf("with %v: got %+v, %v", silent, got, err)
		}
	}
}
