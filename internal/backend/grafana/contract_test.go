package grafana_test

import (
	"net/http/httptest"
	"testing"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/backendtest"
	"github.com/provider-slo/provider-slo/internal/backend/grafana"
	"github.com/provider-slo/provider-slo/internal/routing"
	standin "github.com/provider-slo/provider-slo/internal/testbed/grafana"
)

// opener gives a function that opens an organisation of a new stand-in.
func opener[T any](d backend.Driver[T], mode standin.Mode) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		s := standin.New(standin.Options{Mode: mode, Anonymous: true})
		server := httptest.NewServer(s)
		t.Cleanup(server.Close)
		id := backend.Identity{URL: server.URL, OrgID: s.NewOrg().ID}
		opened, err := d.Open(backend.Server{Identity: id, DataSource: "mimir"})
		if err != nil {
			t.Fatal(err)
		}
		return opened
	}
}

func TestRulerContract(t *testing.T) {
	backendtest.Ruler{Open: opener(grafana.RulerDriver, standin.Current)}.Test(t)
}

func TestRouterContract(t *testing.T) {
	for name, mode := range map[string]standin.Mode{
		"routing tree API": standin.Current, "provisioning API": standin.Old,
	} {
		t.Run(name, backendtest.Router{
			Open: opener(grafana.RouterDriver, mode), Dialect: routing.Grafana, ConditionalWrite: mode != standin.Old,
			NoInhibition: mode == standin.Old,
		}.Test)
	}
}
