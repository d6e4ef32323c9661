package mimir

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// firstLineBreak matches the line break that Cortex's older go-yaml does not print.
var firstLineBreak = regexp.MustCompile(`([ \x{2028}](?:expr|a|): \|[24][+-]?)\n(?:(\n)|(\x{2028}))`)

// printed gives a tenant as a ruler does. Cortex indents by 4, and newer Mimirs by 2.
func printed(t *testing.T, tenant map[string][]rules.Group, indent int) []byte {
	t.Helper()
	var text bytes.Buffer
	e := yaml.NewEncoder(&text)
	e.SetIndent(indent)
	if err := e.Encode(tenant); err != nil {
		t.Fatal(err)
	}
	return text.Bytes()
}

func TestAnyWhiteSpaceIsReadAndWrittenAsItIs(t *testing.T) {
	t.Parallel()
	words := []string{" ", "  ", "\n", "\n", "\t", "a", "b: |4-\n", "- c", "#", "\u2028", "\r"}
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 0))
		value := func() (s string) {
			for range 1 + r.IntN(5) {
				s += words[r.IntN(len(words))]
			}
			// Cortex prints the first of these without its line break, and the second wrongly.
			if strings.HasPrefix(s, "\n ") || strings.HasPrefix(s, "\t") {
				return "a" + s
			}
			return s
		}
		longKey := strings.Repeat("k", 130)
		want := rules.Group{Name: "g", Labels: map[string]string{"a": value()}, Rules: []rules.Rule{
			{Alert: "A", Expr: value(), Annotations: map[string]string{"a": value(), longKey: value()}},
			{Expr: value()},
		}}
		all := listing{dropsLineBreak: r.IntN(2) == 0}
		text := printed(t, map[string][]rules.Group{"n": {want}}, 2+2*r.IntN(2))
		if all.dropsLineBreak {
			text = firstLineBreak.ReplaceAll(text, []byte("$1$2$3"))
		}
		err := all.decode(bytes.NewReader(text))
		if diff := cmp.Diff(want, all.Documents[rules.Address{Namespace: "n", Group: "g"}]); err != nil || diff != "" {
			t.Fatalf("seed %d is read wrongly: %v %v %s\n%s", seed, err, all.Unreadable, diff, text)
		}

		var got rules.Group
		if text, err = encode(want); err == nil {
			err = yaml.Unmarshal(text, &got)
		}
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatalf("seed %d is written wrongly: %v %s\n%s", seed, err, diff, text)
		}
	}
}
