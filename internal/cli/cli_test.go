package cli

import (
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"
	kyaml "sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/internal/buildinfo"
)

type result struct {
	Code           int
	Stdout, Stderr string
}

// run runs a command line with no cluster in reach.
func run(t *testing.T, stdin string, args ...string) result {
	t.Helper()
	var stdout, stderr strings.Builder
	args = append([]string{"--kubeconfig=testdata/kubeconfig"}, args...)
	code := Run(t.Context(), args,
		genericiooptions.IOStreams{In: strings.NewReader(stdin), Out: &stdout, ErrOut: &stderr})
	return result{code, stdout.String(), stderr.String()}
}

const checkout = `apiVersion: slo.m.crossplane.io/v1alpha1
kind: ServiceLevelObjective
metadata:
  name: checkout
  namespace: shop
spec:
  forProvider:
    target: 99.9
    indicator:
      ratio:
        errors: http_requests_total{job="checkout",code=~"5.."}
        total: http_requests_total{job="checkout"}
`

func edit(text string, oldNew ...string) string { return strings.NewReplacer(oldNew...).Replace(text) }

func TestUsageErrorsExitWithTwo(t *testing.T) {
	for _, args := range [][]string{
		{"validate"}, {"nonsense"}, {"render", "--nonsense", "-"}, {"validate", "-o", "xml", "-"},
	} {
		if got := run(t, checkout, args...); got.Code != ExitFailed || got.Stdout != "" ||
			!strings.HasPrefix(got.Stderr, "error: ") {
			t.Errorf("%v: got %+v", args, got)
		}
	}
}

func TestCompletesContexts(t *testing.T) {
	if got := run(t, "", "__complete", "render", "--context", ""); !strings.HasPrefix(got.Stdout, "nowhere\nteam\n") {
		t.Errorf("got %+v", got)
	}
}

func TestVersion(t *testing.T) {
	if got := run(t, "", "--version"); got.Code != 0 || got.Stdout != "kubectl slo version "+buildinfo.Version()+"\n" {
		t.Errorf("got %+v", got)
	}
}

func TestYAMLOutputHasTheFieldsOfJSON(t *testing.T) {
	want, err := kyaml.JSONToYAML([]byte(run(t, checkout, "validate", "-o", "json", "-").Stdout))
	if got := run(t, checkout, "validate", "-o", "yaml", "-"); err != nil || got.Stdout != string(want) {
		t.Errorf("got %+v, want %s: %v", got, want, err)
	}
	if got, want := run(t, pyrra, "convert", "-o", "yaml", "-"), run(t, pyrra, "convert", "-"); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
