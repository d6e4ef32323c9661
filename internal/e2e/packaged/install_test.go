package packaged

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"golang.org/x/sync/errgroup"

	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/testbed"
	"github.com/provider-slo/provider-slo/internal/xpkg"
)

// The provider in us has already served a RuleNamespace, its only active kind.
// Every later step there uses kinds that came while it was running.
func (s site) activation(t *testing.T) {
	if _, err := s.US.Kubectl(t.Context(), "", "get", "slo"); err == nil {
		t.Error("SLOs exist without being activated")
	}
	must(t, s.US.InstallConfiguration(t.Context()))
	for _, c := range s.Clusters() {
		kubectl(t, c, "", "wait --for=condition=Healthy --timeout=3m provider.pkg,configuration.pkg,function.pkg --all")
	}
	prints(t, s.EU, "get lease -n crossplane-system", "crossplane-leader-election-provider-slo")
	prints(t, s.EU, "explain servicelevelclaim.spec.slos.target", "percentage of events")
}

func (s site) usageRole(t *testing.T) {
	for _, c := range s.Clusters() {
		kubectl(t, c, "", "apply -f examples/rules/group.yaml")
		kubectl(t, c, "", "wait --for=condition=Ready --timeout=3m -f examples/rules/group.yaml")
	}
	g, err := s.tenant.Get(t.Context(), rules.Address{Namespace: "warehouse", Group: "stock"})
	must(t, err)
	must(t, contains(fmt.Sprint(rules.Read(g).Holders(ownership.Key{Kind: "SLO", Name: "default/stock-updates"})),
		"[eu us]"))
	prints(t, s.EU, "get usages.protection.crossplane.io", "stock-updates-rulegroup")
	prints(t, s.US, "get events", "CannotCreateUsage")
	prints(t, s.US, "get usages.protection.crossplane.io", "No resources found")
}

func (s site) upgrade(t *testing.T) {
	images, err := xpkg.Load(s.ProviderPackage())
	must(t, err)
	config, err := images[0].ConfigFile()
	must(t, err)
	config.Config.Labels["revision"] = "2"
	next, err := mutate.Config(images[0], config.Config)
	must(t, err)
	tag := s.Registry + "/provider-slo:v0.2.0"
	must(t, xpkg.Push(t.Context(), tag, next))

	s.polls(t)
	before := len(s.proxy.Writes())
	var upgrades errgroup.Group
	for _, c := range s.Clusters() {
		kubectl(t, c, "", `patch provider.pkg/provider-slo --type=merge --patch={"spec":{"package":"`+tag+`"}}`)
		upgrades.Go(func() error { return c.RunPackagedProvider(t.Context()) })
	}
	must(t, upgrades.Wait())
	s.polls(t)
	for _, c := range s.Clusters() {
		prints(t, c, "get providerrevisions", "v0.1.0 Inactive", "v0.2.0 Active")
		kubectl(t, c, "", "wait --for=condition=Ready --timeout=3m managed --all --all-namespaces")
	}
	if writes := s.proxy.Writes()[before:]; len(writes) > 0 {
		t.Errorf("the upgrade made %d writes; the first is %s %s", len(writes), writes[0].Method, writes[0].Path)
	}
}

// polls waits until rules and routing have each been read several more times.
func (s site) polls(t *testing.T) {
	t.Helper()
	for _, path := range []string{"/api/v1/rules", "/api/v1/alerts"} {
		want := s.proxy.Reads(path) + 4
		eventually(t, func() error {
			if s.proxy.Reads(path) < want {
				return errors.New("nobody reads " + path)
			}
			return nil
		})
	}
}

func TestProgramsWorkAnywhere(t *testing.T) {
	root, err := testbed.Root()
	must(t, err)
	for _, name := range []string{"provider", "kubectl-slo"} {
		cmd := exec.CommandContext(t.Context(), filepath.Join(root, "bin", name), "--version")
		cmd.Dir, cmd.Stderr = t.TempDir(), os.Stderr
		out, err := cmd.Output()
		info, infoErr := buildinfo.ReadFile(cmd.Path)
		must(t, errors.Join(err, infoErr))
		want := info.Main.Version
		if want == "(devel)" {
			want = "v0.1.0-devel"
		}
		must(t, contains(string(out), "version "+want))
	}
}
