package packaged

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
)

// The examples' rules and routes get different tenants, so that no alert is ever
// sent to an example's address.
const examplesConfig = `apiVersion: slo.m.crossplane.io/v1alpha1
kind: ClusterProviderConfig
metadata: {name: default}
spec:
  cluster: {name: eu}
  ruler: {url: %q, flavor: Cortex, tenant: example-rules}
  alertmanager: {url: %[1]q, tenant: example-routes}
`

func (s site) examples(t *testing.T) {
	var live, dry string
	var charts []string
	must(t, fs.WalkDir(os.DirFS(s.Root), "examples", func(name string, _ fs.DirEntry, err error) error {
		switch text := func() string { return s.read(t, name) }; {
		case path.Base(name) == "Chart.yaml":
			charts = append(charts, path.Dir(name))
			return fs.SkipDir
		case name == "examples/tests", name == "examples/gate":
			// These are for kubectl slo test, and for other tools. They have tests of their own.
			return fs.SkipDir
		case path.Ext(name) != ".yaml", name == "examples/gitops/flux.yaml":
			// Flux is not installed; healthChecks runs its expressions.
		case strings.Contains(text(), "ProviderConfig"), strings.Contains(text(), "pkg.crossplane.io"):
			// These name servers that do not exist.
			dry += " -f " + name
		default:
			live += " -f " + name
		}
		return err
	}))

	kubectl(t, s.EU, "", "create namespace examples")
	// This comes first, since one example is also a config named default.
	kubectl(t, s.EU, "", "apply -n examples --dry-run=server"+dry)
	kubectl(t, s.EU, fmt.Sprintf(examplesConfig, s.RulerURL), "apply -f -")
	kubectl(t, s.EU, "", "apply -n examples"+live)
	for _, chart := range charts {
		_, err := s.Run(t.Context(), "", "helm", "--kube-context=eu", "install", path.Base(chart), chart,
			"--namespace=examples")
		must(t, err)
	}
	kubectl(t, s.EU, "", "wait -n examples --for=condition=Ready --timeout=3m servicelevelclaim,servicelevel --all")
	kubectl(t, s.EU, "", "wait -n examples --for=condition=Ready --timeout=3m managed --all")
	s.healthChecks(t)

	kubectl(t, s.EU, "", "delete --timeout=3m namespace/examples")
	kubectl(t, s.EU, "", "delete --timeout=3m clusterproviderconfig/default")
}
