package slo_test

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/rules"
)

var update = flag.Bool("update", false, "rewrite the rules in docs/slo-rules.md")

var documentedRule = regexp.MustCompile("(?s)```yaml\n- (record|alert): .*?\n```")

func TestTheManualShowsTheRules(t *testing.T) {
	t.Parallel()
	const path = "../../docs/slo-rules.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	left := generate(t, checkout()).Rules
	if n := len(documentedRule.FindAll(page, -1)); n != len(left) {
		t.Fatalf("the page shows %d rules of %d", n, len(left))
	}
	want := documentedRule.ReplaceAllStringFunc(string(page), func(string) string {
		var text strings.Builder
		encoder := yaml.NewEncoder(&text)
		encoder.SetIndent(2)
		if err := encoder.Encode([]rules.Rule{left[0]}); err != nil {
			t.Fatal(err)
		}
		left = left[1:]
		return "```yaml\n" + text.String() + "```"
	})
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(string(page), want); diff != "" {
		t.Errorf("run this test with -update, and check the explanations:\n%s", diff)
	}
}
