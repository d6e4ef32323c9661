package admission

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/json"
	kyaml "sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

func TestValuesAreReadAsKubectlReadsThem(t *testing.T) {
	scalars := strings.Fields(`text 5m yes No on y "yes" 'off' true ~ null 1 -1 +1 1.0 1.10 1e3 0x1F 010 0o10 0b11 1_000
		09:00 190:20:30 2026-01-01 2026-01-01T10:00:00Z .5 .nan -.inf 9223372036854775807 18446744073709551615 = "1"`)
	for _, scalar := range append(scalars, "!!str 1", "!!binary aGk=", "!!float 1", "!other text", "[]", "{}") {
		for _, text := range []string{"a:\n- " + scalar + "\n- b: " + scalar, "a: 1\n" + scalar + ": b"} {
			docs, problems := input.Parse("f.yaml", []byte(text))
			var want map[string]any
			data, wantErr := kyaml.YAMLToJSON([]byte(text))
			if wantErr == nil {
				wantErr = json.Unmarshal(data, &want)
			}
			if problems.Failed() {
				if wantErr == nil {
					t.Errorf("%q is refused: %v", text, problems)
				}
				continue
			}
			got, err := mappingAsKubectlSends(docs[0].Node)
			if diff := cmp.Diff(want, got); (err == nil) != (wantErr == nil) || err == nil && diff != "" {
				t.Errorf("%q: have the error %v, want %v\n%s", text, err, wantErr, diff)
			}
		}
	}
}
