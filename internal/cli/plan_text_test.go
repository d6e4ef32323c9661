package cli

import (
	"strings"
	"testing"

	"github.com/provider-slo/provider-slo/internal/fleet/plan"
)

func TestPlanBeginsWithWhatWouldBeHeldUp(t *testing.T) {
	text := planText(plan.Plan{
		Writes:  []plan.Write{{Backend: "ruler", Action: plan.Update, Owners: []string{"RuleGroup bank/g"}}},
		Objects: []plan.Outcome{{Object: "RuleGroup shop/g", State: "Invalid", Reason: "why"}},
	}, false)
	if !strings.HasPrefix(text, "Objects that would be held up\n  RuleGroup shop/g: Invalid: why\n") ||
		!strings.Contains(text, "Other owners that it affects: RuleGroup bank/g\n") {
		t.Errorf("got\n%s", text)
	}
}
