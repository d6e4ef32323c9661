package mimir

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// Whatever the names and the text, the pieces must say what the whole says.
func TestAListingInPieces(t *testing.T) {
	t.Parallel()
	words := []string{
		"a", "b:", "- name: x", "c d", "?", "<<", "#", "-", "'", `"`, "{}", "e:\nf:\n", "g\n\n    - name: y\n",
		strings.Repeat("long ", 30),
	}
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		word := func() string { return words[r.IntN(len(words))] }
		tenant, want := map[string][]rules.Group{}, map[rules.Address]rules.Group{}
		for range r.IntN(6) {
			namespace := word()
			for range 1 + r.IntN(3) {
				g := rules.Group{Name: word(), Rules: []rules.Rule{
					{Alert: word(), Expr: word(), Annotations: map[string]string{"k" + word(): word()}},
					{Record: word(), Expr: word()},
				}}
				tenant[namespace], want[rules.Address{
					Namespace: namespace, Group: g.Name,
				}] = append(tenant[namespace], g), g
			}
		}
		text, _ := yaml.Marshal(tenant)
		var got listing
		if err := got.decode(bytes.NewReader(text)); err != nil || !cmp.Equal(want, got.Documents) {
			t.Fatalf("seed %d: %v %s\n%s", seed, err, cmp.Diff(want, got.Documents), text)
		}
	}
}

func TestEachGroupIsAPiece(t *testing.T) {
	t.Parallel()
	const text = "a:\n    - name: x\n      rules:\n        - record: r\n    - name: y\n" +
		"b:\n- name: z\n? long\n:   - name: v\n    - name: w\n"
	var got []string
	for p := range pieces(strings.NewReader(text)) {
		got = append(got, string(p.key)+string(p.item))
	}
	want := []string{
		"a:\n    - name: x\n      rules:\n        - record: r\n", "a:\n    - name: y\n", "b:\n- name: z\n",
		"? long\n:\n    - name: v\n", "? long\n:\n    - name: w\n",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
