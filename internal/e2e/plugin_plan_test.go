package e2e

import (
	"errors"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
)

// Package scenario tests what a plan predicts. This tests the command's text and exit codes.
func TestThePlanCommand(t *testing.T) {
	e := setup(t, func(c *v1alpha1.ProviderConfigSpec) { c.Ruler.Limits.RulesPerGroup = new(3) })
	plans := func(o client.Object, flag string, code int, words ...string) {
		t.Helper()
		stdout, stderr, got := e.eu.plugin(e.eu.manifests(o), "plan", flag, "-")
		e.must(errors.Join(equal(got, code), contains(stdout+stderr, words...)))
	}
	group := func() *v1alpha1.RuleGroup { return e.ruleGroup("g", record("a", "1")) }
	plans(group(), "--exit-code", 3, "Create group g/g")
	e.must(equal(len(e.proxy.Writes()), 0))
	e.eu.install(group())
	plans(group(), "--exit-code", 0)
	plans(group(), "--delete", 0, "Delete group g/g")
	plans(e.ruleGroup("g", record("a", "1"), record("x", "1")), "--diff", 0,
		"Update group g/g (rules: 2, room for 1 more)", "+  - record: x")
	plans(e.slo("d", inGroup("g")), "--diff", 1, "/d: Rejected", "limit is 3 rules per group")
}
