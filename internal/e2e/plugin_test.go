package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
)

// plugin runs kubectl slo as a user does: through kubectl, outside the checkout.
func (s *testCluster) plugin(stdin string, args ...string) (stdout, stderr string, code int) {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), stack.Program("kubectl"),
		append([]string{"slo", "--context=" + s.Name, "--namespace=" + s.name}, args...)...)
	var out, errOut strings.Builder
	cmd.Env = append(os.Environ(), "KUBECONFIG="+stack.Kubeconfig, "PATH="+filepath.Join(stack.Root, "bin"))
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = os.TempDir(), strings.NewReader(stdin), &out, &errOut
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		s.must(err)
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
}

// says checks a command's exit code, and that its output has all of the words.
func (s *testCluster) says(code int, args string, words ...string) {
	s.t.Helper()
	stdout, stderr, got := s.plugin("", strings.Fields(args)...)
	if err := contains(stdout+stderr, words...); err != nil || got != code {
		s.t.Fatalf("%s exits with %d, want %d: %v\n%s%s", args, got, code, err, stdout, stderr)
	}
}

// answer runs a command for its JSON.
func answer[T any](s *testCluster, stdin string, args ...string) (out T, code int) {
	s.t.Helper()
	stdout, stderr, code := s.plugin(stdin, append(args, "-o=json")...)
	if err := json.Unmarshal([]byte(stdout), &out); err != nil {
		s.t.Fatalf("%v exits with %d: %v\n%s%s", args, code, err, stdout, stderr)
	}
	return out, code
}

// manifests writes objects that have not been read from a cluster.
func (s *testCluster) manifests(objects ...client.Object) string {
	s.t.Helper()
	var out strings.Builder
	for _, o := range objects {
		if r, ok := o.(v1alpha1.Resource); ok {
			r.GetObjectKind().SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(r.KindName()))
		}
		text, err := yaml.Marshal(o)
		s.must(err)
		fmt.Fprintf(&out, "---\n%s", text)
	}
	return out.String()
}

func TestValidateAgreesWithTheAPIServer(t *testing.T) {
	t.Parallel()
	e := bare(t)
	slo, route := e.eu.manifests(e.slo("a")),
		e.eu.manifests(e.branch("a", 1, `{matchers: [team=a], routes: [{groupInterval: 5m}]}`))
	for _, c := range []struct{ text, old, new string }{
		{slo, "", ""}, {slo, "99.9", "99"}, {slo, "99.9", "1e1"}, {slo, "99.9", `"99.9"`}, {slo, "99.9", "99,9"},
		{slo, "99.9", "101"}, {slo, "99.9", "~"},
		{slo, "target", "Target"}, {slo, "errors:", "good:"}, {slo, "total:", "good:"}, {slo, "name: a", "name: A"},
		{slo, "target:", "labels: {a: no}\n    target:"}, {slo, "target:", "labels: {a: 2026-01-01}\n    target:"},
		{slo, "target:", "adopt: yes\n    target:"},
		{slo, "target:", "window:\n    target:"}, {slo, "name: a", "name: a\n  labels: {a: 'b c'}"},
		{route, "", ""}, {route, "team=a", "team"}, {route, "5m", "0s"}, {route, "groupInterval", "group_interval"},
		{route, "priority: 1", "priority: 1.5"},
	} {
		text := strings.Replace(c.text, c.old, c.new, 1)
		_, err := e.eu.kubectl(text, "apply", "--dry-run=server", "-f", "-")
		if stdout, _, code := e.eu.plugin(text, "validate", "-"); (code == 0) != (err == nil) {
			t.Errorf("with %q: the API server says %v, and validate: %s", c.new, err, stdout)
		}
	}
}

// converted gives the manifests for a file, all in the test's namespace.
func (s *testCluster) converted(text string, args ...string) string {
	s.t.Helper()
	list, code := answer[unstructured.UnstructuredList](s, text, append([]string{"convert", "-"}, args...)...)
	s.must(equal(code, 0))
	var objects []client.Object
	for _, o := range list.Items {
		if o.SetNamespace(s.name); o.GetKind() != "Secret" {
			s.must(unstructured.SetNestedStringMap(o.Object,
				map[string]string{
					"kind": v1alpha1.ClusterProviderConfigKind, "name": s.name,
				}, "spec", "providerConfigRef"))
		}
		objects = append(objects, &o)
	}
	return s.manifests(objects...)
}

func TestTheAPIServerTakesConvertedFiles(t *testing.T) {
	t.Parallel()
	e := bare(t)
	files, err := filepath.Glob(filepath.Join(stack.Root, "internal", "convert", "testdata", "*.yaml"))
	e.must(errors.Join(err, equal(len(files) >= 7, true)))
	for _, file := range files {
		text, err := os.ReadFile(file)
		e.must(err)
		_, err = e.eu.kubectl(e.eu.converted(string(text)), "apply", "--dry-run=server", "-f", "-")
		e.must(err)
	}
}
