package slo_test

import (
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/slo"
)

// What one cluster reads from another's rules must be what that one's manifest said.
func TestStoredRulesGiveTheirSpecBack(t *testing.T) {
	for name, edit := range map[string]func(*slo.Spec){
		"the default":   func(*slo.Spec) {},
		"a day":         oneDay,
		"a year":        func(s *slo.Spec) { s.Window, s.Target = "366d", 99.9999 },
		"odd hours":     func(s *slo.Spec) { s.Window = "1d12h" },
		"exact":         func(s *slo.Spec) { s.Accuracy, s.Window = slo.Exact, "7d" },
		"grouped":       groupBy("handler", "window"),
		"fleet-wide":    func(s *slo.Spec) { s.Cluster.Name = "" },
		"other tenants": func(s *slo.Spec) { s.ReadsOtherTenants, s.Window = true, "28d" },
		"upgraded":      func(s *slo.Spec) { s.HasOlderRates = true },
		"described":     func(s *slo.Spec) { s.Description = "{{ not a template }}" },
	} {
		spec := checkout(edit)
		stored := slo.Stored(generate(t, spec).Rules)
		got := slo.Spec{
			Target: stored.Target(), Window: slo.FormatWindow(stored.Window()), Description: stored.Description(),
		}
		want := slo.Spec{Target: spec.Target, Window: spec.Window, Description: spec.Description}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: -want +got:\n%s", name, diff)
		}
	}
}

func TestStoredRulesOfTheFirstRelease(t *testing.T) {
	var released map[string]slo.Stored
	text, err := os.ReadFile("testdata/released.yaml")
	if err == nil {
		err = yaml.Unmarshal(text, &released)
	}
	if err != nil {
		t.Fatal(err)
	}
	day, month := released["1d"], released["30d"]
	if day.Target() != 97 || day.Window() != 24*time.Hour || month.Target() != 99.9 || month.Window() != 720*time.Hour {
		t.Errorf("they give %v over %v, and %v over %v", day.Target(), day.Window(), month.Target(), month.Window())
	}
}

func TestStoredBurnAlerts(t *testing.T) {
	page, ticket := slo.Stored(generate(t, checkout()).Rules).BurnAlerts()
	want := []slo.Pair{
		{Long: "1h", Short: "5m", WindowLabel: "window", BurnRate: 14.4},
		{Long: "6h", Short: "30m", WindowLabel: "window", BurnRate: 6},
		{Long: "1d", Short: "2h", WindowLabel: "window", BurnRate: 3},
		{Long: "3d", Short: "6h", WindowLabel: "window", BurnRate: 1},
	}
	if diff := cmp.Diff(want, append(slo.PairsOf(*page), slo.PairsOf(*ticket)...)); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}

	// A ticket without a page must not be taken for a page, whatever its severity.
	for _, labels := range []map[string]string{nil, {"severity": "own"}} {
		for _, pages := range []bool{true, false} {
			page, ticket := slo.Stored(generate(t, checkout(func(s *slo.Spec) {
				s.Alerting.Page.Tier = slo.Tier{Disabled: !pages, Labels: labels}
				s.Alerting.Ticket.Tier = slo.Tier{Disabled: pages, Labels: labels}
			})).Rules).BurnAlerts()
			if (page != nil) != pages || (ticket != nil) == pages {
				t.Errorf("with the labels %v and page=%v, it finds the page %v and the ticket %v",
					labels, pages, page, ticket)
			}
		}
	}
}
