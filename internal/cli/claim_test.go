package cli

import (
	"os"
	"strings"
	"testing"
)

func claimWith(t *testing.T, oldNew ...string) string {
	t.Helper()
	text, err := os.ReadFile("../../examples/claim.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return edit(string(text), oldNew...)
}

func TestServiceLevelsAreExpanded(t *testing.T) {
	t.Parallel()
	got := run(t, "", "validate", "--strict", "../../examples/claim.yaml", "../../examples/composite.yaml")
	if got.Code != 0 || got.Stdout != "Valid: 15 objects.\n" {
		t.Errorf("got %+v", got)
	}
	got = run(t, claimWith(t), "render", "--cluster=eu", "-n=shop", "-")
	for _, want := range []string{
		"# ruler namespace: shop.checkout", "name: checkout.availability", "slo: shop/checkout/latency",
	} {
		if !strings.Contains(got.Stdout, want) {
			t.Errorf("want %q in %+v", want, got)
		}
	}
}

func TestAnErrorInAClaimHasItsOwnLine(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ old, replacement, want string }{
		// The API server finds these.
		{"target: 99.9", "target: 99,9", ":13: error: spec.slos[0].target: is \"99,9\""},
		{"threshold:", "treshold:", ":23: error: spec.slos[1].indicator.latency.treshold: is not a known field"},
		{"name: latency", "name: availability", ":18: error: spec.slos[1]: repeats an earlier entry"},
		{"kind: ServiceLevelClaim", "kind: ServiceLevelClam", ":4: error: kind: is not a known kind; did you mean"},
		{"platform.slo.crossplane.io", "slo.m.crossplane.io", ":3: error: apiVersion:"},
		// The controllers find these, in the composed objects.
		{"target: 99\n", "target: 100\n", ":19: error: spec.slos[1].target: is 100"},
		{`code=~"5.."}`, `code=~"5.."`, ":16: error: spec.slos[0].indicator.ratio.errors: is not valid PromQL"},
		{"  slos:", "  labels: {slo: other}\n  slos:", ":11: error: spec.labels.slo:"},
		{"    type: webhook\n", "    type: webhook\n    secretSettings: {url: {name: a, key: b}}\n",
			":10: error: spec.receiver.secretSettings"},
	} {
		got := run(t, claimWith(t, c.old, c.replacement), "validate", "-")
		if got.Code != ExitFound || !strings.Contains(got.Stdout, "<stdin>"+c.want) {
			t.Errorf("with %q, want %q in %+v", c.replacement, c.want, got)
		}
	}
	twice := claimWith(t) + "---\n" + claimWith(t)
	if got := run(t, twice, "validate", "-"); !strings.Contains(got.Stdout, "Not valid: 1 error") {
		t.Errorf("a claim that is given twice: %+v", got)
	}
}

func TestAClaimMayHaveCrossplanesFields(t *testing.T) {
	t.Parallel()
	claim := claimWith(t, "spec:\n", "spec:\n  compositeDeletePolicy: Foreground\n  compositionRef: {name: ours}\n")
	if got := run(t, claim, "validate", "-"); got.Code != 0 || !strings.Contains(got.Stdout, "its own Composition") {
		t.Errorf("got %+v", got)
	}
}

func TestAClaimOffersCalendarsSlicesAndComposites(t *testing.T) {
	t.Parallel()
	got := run(t, claimWith(t, "  slos:\n", `  slos:
    - {name: lag, target: 99, calendar: {period: Quarter}, indicator: {timeSlice: {query: max(lag), op: lt, value: 5}}}
    - {name: all, target: 98, indicator: {composite: {parts: [{name: lag}, {name: latency}]}}}
`), "render", "--cluster=eu", "-n=shop", "-")
	for _, want := range []string{
		"When the quarter starts and ends in UTC", ">= bool 5", `slo=~"shop/checkout/lag|shop/checkout/latency"`,
	} {
		if !strings.Contains(got.Stdout, want) {
			t.Errorf("want %q; the errors are %q", want, got.Stderr)
		}
	}
}
